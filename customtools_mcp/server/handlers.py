"""The service as an MCP server. Handlers return plain data, which the SDK validates and shapes for each revision."""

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
    PaginatedRequestParams,
    ReadResourceRequestParams,
    RequestParams,
    SubscriptionsListenRequestParams,
)
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from customtools_mcp import NAME, __version__
from customtools_mcp.server import card
from customtools_mcp.server.dispatch import Dispatcher, UnknownTool
from customtools_mcp.server.elicitation import InputRequired, McpCaller, OpenQuestions
from customtools_mcp.server.offer import NOT_CACHEABLE
from customtools_mcp.server.service import Service

Context = ServerRequestContext[Any]
Data = dict[str, Any]

_NOTIFY_SECONDS = 5


class Handlers:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._dispatcher = Dispatcher(service.connection)
        self._questions = OpenQuestions()
        self._bus = InMemorySubscriptionBus()
        self._listen = ListenHandler(self._bus)
        self._sessions: set[ServerSession] = set()  # Those of the handshake era, which hear of changes directly.
        # Without `get_tool_input_schema`, the SDK lists every tool on each HTTP call to look for header parameters.
        self.server: Server[Any] = Server(NAME, version=__version__, get_tool_input_schema=lambda _name: None)
        self.server.middleware = [self._around_initialize]
        self.server.add_request_handler("server/discover", RequestParams, self._discover)
        self.server.add_request_handler("tools/list", PaginatedRequestParams, self._list_tools)
        self.server.add_request_handler("tools/call", CallToolRequestParams, self._call_tool)
        self.server.add_request_handler("subscriptions/listen", SubscriptionsListenRequestParams, self._listen)
        self.server.add_request_handler("resources/list", PaginatedRequestParams, self._list_cards)
        self.server.add_request_handler("resources/templates/list", PaginatedRequestParams, self._list_templates)
        self.server.add_request_handler("resources/read", ReadResourceRequestParams, self._read_card)

    async def announce_changes(self) -> None:
        async for _ in self._service.list_changes():
            await self._bus.publish(ToolsListChanged())
            # A client that has stopped reading must not keep the others from hearing.
            with anyio.move_on_after(_NOTIFY_SECONDS):
                async with anyio.create_task_group() as sending:
                    for session in self._sessions:
                        sending.start_soon(session.send_tool_list_changed)

    def end_subscriptions(self) -> None:
        self._listen.close()

    async def _around_initialize(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        result = await call_next(ctx)
        if ctx.method != "initialize" or not isinstance(result, dict):
            return result
        self._sessions.add(ctx.session)
        # The SDK offers no public way to hear that a session has ended.
        ctx.session._connection.exit_stack.callback(self._sessions.discard, ctx.session)
        return result | self._service.offer.introduction((ctx.params or {})["capabilities"], is_modern=False)

    async def _discover(self, ctx: Context, _params: RequestParams) -> Data:
        introduction = self._service.offer.introduction(_capabilities(ctx), is_modern=True)
        return {"supportedVersions": list(MODERN_PROTOCOL_VERSIONS), **introduction, **NOT_CACHEABLE}

    async def _list_tools(self, ctx: Context, _params: PaginatedRequestParams) -> Data:
        return self._service.offer.tool_list(_capabilities(ctx)) | NOT_CACHEABLE

    async def _call_tool(self, ctx: Context, params: CallToolRequestParams) -> Data:
        self._questions.refuse_if_forged(params.request_state)
        caller = McpCaller(ctx, params, self._questions)
        try:
            result = await self._dispatcher.call(params.name, params.arguments or {}, caller)
        except UnknownTool as error:
            raise MCPError(INVALID_PARAMS, str(error)) from None
        except InputRequired as question:
            return question.result
        return result.as_json() | {"resultType": "complete"}

    async def _list_cards(self, ctx: Context, _params: PaginatedRequestParams) -> Data:
        return {"resources": list(map(card.resource, self._cards(ctx))), **NOT_CACHEABLE}

    async def _list_templates(self, ctx: Context, _params: PaginatedRequestParams) -> Data:
        self._cards(ctx)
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
        return [name for name in card.URIS if name in self._service.runner.snapshot.served]


def _capabilities(ctx: Context) -> Data:
    capabilities = ctx.session.client_capabilities
    return capabilities.model_dump(by_alias=True, exclude_none=True) if capabilities else {}
