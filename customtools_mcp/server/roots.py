"""Taking the client's first root as the workspace, where ours is only implied and too wide to confine anything."""

import os
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError
from mcp_types import CallToolRequestParams, ListRootsRequest, ListRootsResult
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.server.elicitation import InputRequired
from customtools_mcp.server.session import Session

_QUESTION = "roots"
_ANSWER_SECONDS = 10


class Roots:
    """The client is asked at its first call. A workspace that was found stays, since jobs may be running in it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._asking = anyio.Lock()
        self.are_wanted = not session.options.workspace.is_boundary

    def note_change(self) -> None:
        self.are_wanted = not self._session.options.workspace.is_boundary

    async def settle(self, context: ServerRequestContext[Any], params: CallToolRequestParams) -> None:
        """May raise InputRequired."""
        capabilities = context.session.client_capabilities
        if capabilities is None or capabilities.roots is None:
            return
        async with self._asking:
            if not self.are_wanted:
                return
            answer = await _ask(context, params)
            folder = _first_folder(answer) if isinstance(answer, ListRootsResult) else None
            if folder:
                workspace = Workspace.choose(None, self._session.options.host._replace(cwd=folder))
                if workspace.is_boundary:
                    await self._session.move_to(workspace)
            self.are_wanted = False


async def _ask(context: ServerRequestContext[Any], params: CallToolRequestParams) -> object:
    if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
        with anyio.move_on_after(_ANSWER_SECONDS), suppress(MCPError, ValidationError):
            return await context.session.send_request(ListRootsRequest(), ListRootsResult)
        return None
    if params.input_responses is None:
        raise InputRequired(_QUESTION, {"method": "roots/list"})
    return params.input_responses.get(_QUESTION)


def _first_folder(answer: ListRootsResult) -> str | None:
    for root in answer.roots:
        url = urlsplit(str(root.uri))
        path = url2pathname(url.path.replace("%3A", ":"))  # VS Code escapes a drive's colon.
        if url.netloc in ("", "localhost") and os.path.isdir(path):
            return path
    return None
