"""Serving over Streamable HTTP."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

import anyio
import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.types import Receive, Scope, Send

from customtools_mcp.process.event_loop import run_until_signalled
from customtools_mcp.server.handlers import Handlers
from customtools_mcp.server.http.batches import serve_maybe_batch
from customtools_mcp.server.http.replies import WholeReply
from customtools_mcp.server.messages import BATCHING_REVISION
from customtools_mcp.server.serve_options import Options
from customtools_mcp.server.service_pool import ServicePool
from customtools_mcp.server.session import Session
from customtools_mcp.server.stdio.wire import MAX_MESSAGE_BYTES, TOO_LARGE
from customtools_mcp.state.servers import StatusFile
from customtools_mcp.web.gate import Gate, refuse

PATH = "/mcp"
_MAX_SESSIONS = 1000


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # They are ours: uvicorn would wait for running calls, where we stop them.


def serve_http(options: Options, listener: socket.socket, url: str, token: str | None, hosts: list[str]) -> None:
    async def serve() -> None:
        async with (
            ServicePool.open(options.host, url) as services,
            Session.open(services, options, services.log.write) as session,
        ):
            session.service.publish_status()
            starting.withdraw()
            await _serve(session, listener, token, hosts)

    with StatusFile(options.host.folders) as starting:
        starting.publish_start()
        run_until_signalled(serve)


async def _serve(session: Session, listener: socket.socket, token: str | None, hosts: list[str]) -> None:
    handlers = Handlers(session, follows_roots=False)
    manager = StreamableHTTPSessionManager(
        handlers.server, max_request_body_size=MAX_MESSAGE_BYTES, max_sessions=_MAX_SESSIONS
    )

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        headers = dict(scope["headers"])
        # The header came with the revision after the one that has batches.
        revision = headers.get(b"mcp-protocol-version", b"").decode("latin-1") or BATCHING_REVISION
        if scope["path"].rstrip("/") != PATH:
            await refuse(send, 404, f"MCP is served at {PATH}")
        elif int(headers.get(b"content-length", 0)) > MAX_MESSAGE_BYTES:
            await refuse(send, 413, TOO_LARGE)
        elif scope["method"] != "POST" or revision not in HANDSHAKE_PROTOCOL_VERSIONS:
            await manager.handle_request(scope, receive, send)
        elif revision == BATCHING_REVISION:
            await serve_maybe_batch(manager.handle_request, scope, receive, send)
        else:
            await manager.handle_request(scope, receive, WholeReply(send))

    config = uvicorn.Config(
        Gate(route, token=token, other_hosts=hosts),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=1,
    )
    web = _Server(config)
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(handlers.announce_changes)
        try:
            async with manager.run():
                await web.serve([listener])
        finally:
            session.service.runner.stop_all()
            handlers.end_subscriptions()
            with anyio.CancelScope(shield=True):
                await session.service.runner.idle()
                if web.started:
                    await web.shutdown()
