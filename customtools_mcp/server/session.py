"""The one MCP connection of a stdio server."""

import anyio
from mcp.server.runner import serve_dual_era_loop, serve_loop

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.process.event_loop import run_until_signalled
from customtools_mcp.server.handlers import Handlers
from customtools_mcp.server.service import Service
from customtools_mcp.server.streams import Incoming, Outgoing
from customtools_mcp.server.wire import Wire
from customtools_mcp.state.host import Host
from customtools_mcp.state.servers import StatusFile

# For the SDK to work through what came while it was loading: a handshake or a subscription, say.
_CATCH_UP_SECONDS = 0.05


def serve_session(
    wire: Wire, snapshot: Snapshot, answered_id: object, workspace: Workspace, host: Host, status: StatusFile
) -> None:
    async def serve() -> None:
        async with (
            Service.open(snapshot, workspace, host, status, "stdio") as service,
            anyio.create_task_group() as tasks,
        ):
            handlers = Handlers(service)
            tasks.start_soon(announce_changes, handlers)
            outgoing = Outgoing(wire, answered_id)
            # Once the era is known, each message can skip the relay through which the SDK finds it out.
            loop = serve_dual_era_loop if answered_id is None else serve_loop
            await loop(handlers.server, Incoming(wire, outgoing), outgoing, lifespan_state=None)
            tasks.cancel_scope.cancel()

    async def announce_changes(handlers: Handlers) -> None:
        await anyio.sleep(_CATCH_UP_SECONDS)  # Or a save during the launch would be announced to nobody.
        await handlers.announce_changes()

    run_until_signalled(serve)
