"""The page's HTTP surface: its own files, which hold no data, and the actions, which need the secret."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pydantic import ValidationError, validate_call
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from customtools_mcp.definitions.edits.saving import Stale
from customtools_mcp.failures import Refusal
from customtools_mcp.page.access import Access
from customtools_mcp.page.editor import Editor
from customtools_mcp.page.form import describe_form
from customtools_mcp.page.splitting import split
from customtools_mcp.page.transfer import list_toolkits, read_import
from customtools_mcp.web.gate import Gate

STATIC = Path(__file__).with_name("static")

# Windows takes media types from the registry, where .js is often text/plain.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def actions_of(editor: Editor) -> dict[str, Callable[..., Any]]:
    """All that the page can do. A request's JSON object holds the function's arguments."""
    return {
        "form": describe_form,
        "toolkits": list_toolkits,
        "import": read_import,
        "split": split,
        "open": editor.open,
        "review": editor.review,
        "export": editor.export,
        "save": editor.save,
        "carry-over": editor.carry_over,
        "preferences": editor.preferences,
        "discard": editor.discard,
        "pulse": editor.pulse,
    }


def application(editor: Editor, access: Access) -> ASGIApp:
    actions = {name: validate_call(action) for name, action in actions_of(editor).items()}
    files = [file for file in STATIC.rglob("*") if file.suffix in _MEDIA_TYPES]
    assets = {file.relative_to(STATIC).as_posix(): file for file in files}

    async def asset(request: Request) -> Response:
        file = assets.get(request.path_params["name"] or "index.html")
        if file is None:
            return _error(404, "there is no such file")
        return Response(file.read_bytes(), headers=_HEADERS, media_type=_MEDIA_TYPES[file.suffix])

    async def enter(request: Request) -> Response:
        secret = access.redeem(request.headers.get("authorization", ""))
        if secret is None:
            return _error(401, "this link is used up; run `customtools-mcp ui` again")
        return _json(secret)

    async def act(request: Request) -> Response:
        if not access.admits(request.headers.get("authorization", "")):
            return _error(401, "open the link that `customtools-mcp ui` prints")
        action = actions.get(request.path_params["name"])
        if action is None:
            return _error(404, "there is no such action")
        try:
            body = await request.body()
        except ClientDisconnect:
            return _error(400, "the request was cut short")
        # Actions run right here, one at a time: they serve one person, and so need no locks.
        return _perform(action, body)

    routes = [
        Route("/enter", enter, methods=["POST"]),
        Route("/api/{name}", act, methods=["POST"]),
        Route("/{name:path}", asset),
    ]
    return Gate(Starlette(routes=routes), token=None)


def _perform(action: Callable[..., Any], body: bytes) -> Response:
    try:
        arguments = dict(json.loads(body))
    except (ValueError, TypeError, RecursionError):
        return _error(400, "the body must be a JSON object")
    try:
        return _json(action(**arguments))
    except ValidationError as error:
        return _error(400, str(error))
    except Stale as error:
        return _error(409, str(error))
    except Refusal as error:
        return _error(422, str(error))


def _json(data: object, status: int = 200) -> Response:
    return Response(json.dumps(data), status, _HEADERS, "application/json")


def _error(status: int, message: str) -> Response:
    return _json({"error": message}, status)
