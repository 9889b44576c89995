"""Serving over Streamable HTTP."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager

import anyio
import uvicorn
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Receive, Scope, Send

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.process.event_loop import run_until_signalled
from customtools_mcp.server.handlers import Handlers
from customtools_mcp.server.service import Service
from customtools_mcp.server.wire import MAX_MESSAGE_BYTES, TOO_LARGE
from customtools_mcp.state.host import Host
from customtools_mcp.state.servers import StatusFile
from customtools_mcp.web.gate import Gate, refuse

PATH = "/mcp"
_MAX_SESSIONS = 1000


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # They are ours: uvicorn would wait for running calls, where we stop them.


def serve_http(
    sources: Sources,
    workspace: Workspace,
    host: Host,
    listener: socket.socket,
    url: str,
    token: str | None,
    hosts: list[str],
) -> None:
    snapshot = Snapshot.load(sources)

    async def serve() -> None:
        async with Service.open(snapshot, workspace, host, status, url) as service, anyio.create_task_group() as tasks:
            handlers = Handlers(service)
            tasks.start_soon(handlers.announce_changes)
            sessions = StreamableHTTPSessionManager(
                handlers.server, max_request_body_size=MAX_MESSAGE_BYTES, max_sessions=_MAX_SESSIONS
            )

            async def route(scope: Scope, receive: Receive, send: Send) -> None:
                if scope["path"].rstrip("/") != PATH:
                    await refuse(send, 404, f"MCP is served at {PATH}")
                elif int(dict(scope["headers"]).get(b"content-length", 0)) > MAX_MESSAGE_BYTES:
                    await refuse(send, 413, TOO_LARGE)
                else:
                    await sessions.handle_request(scope, receive, send)

            app = Gate(route, token=token, other_hosts=hosts)
            config = uvicorn.Config(
                app,
                lifespan="off",
                ws="none",
                log_config=None,
                access_log=False,
                proxy_headers=False,
                server_header=False,
                timeout_graceful_shutdown=1,
            )
            web = _Server(config)
            try:
                async with sessions.run():
                    await web.serve([listener])
            finally:
                service.runner.stop_all()
                handlers.end_subscriptions()
                with anyio.CancelScope(shield=True):
                    await service.runner.idle()
                    if web.started:
                        await web.shutdown()

    with StatusFile(host.folders) as status:
        run_until_signalled(serve)
