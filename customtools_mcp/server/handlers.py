"""A session as an MCP server. Handlers return plain data, which the SDK validates and shapes for each revision."""

from contextvars import ContextVar
from typing import Any

import anyio
from mcp.server import Server
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.session import ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.shared.exceptions import MCPError
from mcp_types import (
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    CallToolRequestParams,
    NotificationParams,
    PaginatedRequestParams,
    ReadResourceRequestParams,
    RequestParams,
    SubscriptionsListenRequestParams,
    SubscriptionsListenResult,
)
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from customtools_mcp import NAME, __version__
from customtools_mcp.calls.handover import ResultToCome
from customtools_mcp.results.wording import mark_bare_json
from customtools_mcp.server import card
from customtools_mcp.server.dispatch import UnknownTool
from customtools_mcp.server.elicitation import InputRequired, McpCaller, OpenQuestions
from customtools_mcp.server.listing import NOT_CACHEABLE
from customtools_mcp.server.roots import Roots
from customtools_mcp.server.session import Session
from customtools_mcp.server.tasks import TaskParams, Tasks

Context = ServerRequestContext[Any]
Data = dict[str, Any]

_NOTIFY_SECONDS = 5
_REVISION_WITHOUT_AUDIO = "2024-11-05"

# The request's structured content, on its way around the SDK. That copies all that a handler
# returns, which for large JSON would hold up every call.
_structured: ContextVar[Data | None] = ContextVar("structured", default=None)


class Handlers:
    def __init__(self, session: Session, *, follows_roots: bool) -> None:
        """Only a session that has a single client can follow its roots."""
        self._session = session
        self._roots = Roots(session) if follows_roots else None
        self._questions = OpenQuestions()
        self._tasks = Tasks(session)
        self._bus = InMemorySubscriptionBus()
        self._subscriptions = ListenHandler(self._bus)
        self._greeted: set[ServerSession] = set()  # Clients of the handshake era, which hear of changes directly.
        self._has_listener = anyio.Event()
        # Without `get_tool_input_schema`, the SDK lists every tool on each HTTP call to look for header parameters.
        self.server: Server[Any] = Server(NAME, version=__version__, get_tool_input_schema=lambda _name: None)
        self.server.middleware = [self._around]
        answer = self.server.add_request_handler
        answer("server/discover", RequestParams, self._discover)
        answer("tools/list", PaginatedRequestParams, self._list_tools)
        answer("tools/call", CallToolRequestParams, self._call_tool)
        answer("tasks/get", TaskParams, self._tasks.get)
        answer("tasks/update", TaskParams, self._tasks.update)
        answer("tasks/cancel", TaskParams, self._tasks.cancel)
        answer("subscriptions/listen", SubscriptionsListenRequestParams, self._listen)
        answer("resources/list", PaginatedRequestParams, self._list_cards)
        answer("resources/templates/list", PaginatedRequestParams, self._list_templates)
        answer("resources/read", ReadResourceRequestParams, self._read_card)
        hear = self.server.add_notification_handler
        hear("notifications/roots/list_changed", NotificationParams, self._roots_changed)

    async def announce_changes(self) -> None:
        await self._has_listener.wait()  # Or a save during the launch would be announced to nobody.
        async for _ in self._session.list_changes():
            await self._bus.publish(ToolsListChanged())
            # A client that has stopped reading must not keep the others from hearing.
            with anyio.move_on_after(_NOTIFY_SECONDS):
                async with anyio.create_task_group() as sending:
                    for client in self._greeted:
                        sending.start_soon(client.send_tool_list_changed)

    def end_subscriptions(self) -> None:
        self._subscriptions.close()

    async def _around(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        """Add to a result what can't go through the SDK."""
        _structured.set(None)
        result = await call_next(ctx)
        if not isinstance(result, dict):
            return result
        if ctx.method == "initialize":
            return result | self._greet(ctx)
        structured = _structured.get()
        if structured is not None:
            result["structuredContent"] = structured
        return result

    def _greet(self, ctx: Context) -> Data:
        self._greeted.add(ctx.session)
        self._has_listener.set()
        # The SDK offers no public way to hear that a session has ended.
        ctx.session._connection.exit_stack.callback(self._greeted.discard, ctx.session)
        capabilities = (ctx.params or {})["capabilities"]
        return self._session.listing.introduction(capabilities, is_modern=False)

    async def _discover(self, ctx: Context, _params: RequestParams) -> Data:
        introduction = self._session.listing.introduction(_capabilities(ctx), is_modern=True)
        return {"supportedVersions": list(MODERN_PROTOCOL_VERSIONS), **introduction, **NOT_CACHEABLE}

    async def _listen(self, ctx: Context, params: SubscriptionsListenRequestParams) -> SubscriptionsListenResult:
        self._has_listener.set()
        return await self._subscriptions(ctx, params)

    async def _roots_changed(self, _ctx: Context, _params: NotificationParams) -> None:
        if self._roots:
            self._roots.note_change()

    async def _list_tools(self, ctx: Context, params: PaginatedRequestParams) -> Data:
        _refuse_cursor(params)
        return self._session.listing.tool_list(_capabilities(ctx)) | NOT_CACHEABLE

    async def _call_tool(self, ctx: Context, params: CallToolRequestParams) -> Data:
        self._questions.refuse_if_forged(params.request_state)
        caller = McpCaller(ctx, params, self._questions)
        try:
            if self._roots and self._roots.are_wanted:
                await self._roots.settle(ctx, params)
            result = await self._session.dispatcher.call(params.name, params.arguments or {}, caller)
        except UnknownTool as error:
            raise MCPError(INVALID_PARAMS, str(error)) from None
        except InputRequired as question:
            return question.result
        if isinstance(result, ResultToCome) and result.job_id:
            return self._tasks.created(result.job_id)
        if _misreads_bare_json(ctx):
            mark_bare_json(result)
        reply: Data = result.as_json() | {"resultType": "complete"}
        if ctx.protocol_version == _REVISION_WITHOUT_AUDIO:
            reply["content"] = [_without_audio(block, params.name) for block in reply["content"]]
        _structured.set(reply.pop("structuredContent", None))
        return reply

    async def _list_cards(self, ctx: Context, params: PaginatedRequestParams) -> Data:
        resources = [card.resource(name) for name in self._cards(ctx)]
        _refuse_cursor(params)
        return {"resources": resources, **NOT_CACHEABLE}

    async def _list_templates(self, ctx: Context, params: PaginatedRequestParams) -> Data:
        self._cards(ctx)
        _refuse_cursor(params)
        return {"resourceTemplates": [], **NOT_CACHEABLE}

    async def _read_card(self, ctx: Context, params: ReadResourceRequestParams) -> Data:
        for name in self._cards(ctx):
            if card.URIS[name] == str(params.uri):
                return {"contents": [card.contents(name)], **NOT_CACHEABLE}
        raise MCPError(INVALID_PARAMS, "Resource not found")

    def _cards(self, ctx: Context) -> list[str]:
        """The shells in service. To a client without Apps, this server has no resources at all."""
        if not card.is_shown_by(_capabilities(ctx)):
            raise MCPError(METHOD_NOT_FOUND, "Method not found", ctx.method)
        served = self._session.service.runner.snapshot.served
        return [name for name in card.URIS if name in served]


def _refuse_cursor(params: PaginatedRequestParams) -> None:
    if params.cursor:
        raise MCPError(INVALID_PARAMS, "Invalid cursor: every list here comes whole, so ask without one")


def _misreads_bare_json(ctx: Context) -> bool:
    client = ctx.session.client_params
    name = client.client_info.name.lower() if client else ""
    return "gemini" in name or "qwen" in name  # Qwen Code is a fork of Gemini CLI.


def _without_audio(block: Data, tool: str) -> Data:
    if block["type"] != "audio":
        return block
    uri = f"customtools://output/{tool}"
    resource = {"uri": uri, "mimeType": block["mimeType"], "blob": block["data"]}
    return {"type": "resource", "resource": resource}


def _capabilities(ctx: Context) -> Data:
    capabilities = ctx.session.client_capabilities
    return capabilities.model_dump(by_alias=True, exclude_none=True) if capabilities else {}
