"""The one MCP connection of a stdio server."""

import anyio

from customtools_mcp.calls.lifetime import run_until_signalled
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.server.early import EarlyAnswers, remember
from customtools_mcp.server.handlers import Handlers
from customtools_mcp.server.service import Service
from customtools_mcp.server.streams import Incoming, Outgoing
from customtools_mcp.server.wire import Wire
from customtools_mcp.state.servers import StatusFile


def serve_session(wire: Wire, early: EarlyAnswers, workspace: Workspace, status: StatusFile) -> None:
    snapshot = early.hand_over()

    async def serve() -> None:
        async with Service.open(snapshot, workspace, status, "stdio") as service, anyio.create_task_group() as tasks:
            handlers = Handlers(service)
            tasks.start_soon(handlers.announce_changes)
            tasks.start_soon(catch_up, service)
            outgoing = Outgoing(wire, early.answered_id)
            options = handlers.server.create_initialization_options()
            await handlers.server.run(Incoming(wire, outgoing), outgoing, options)
            tasks.cancel_scope.cancel()

    async def catch_up(service: Service) -> None:
        offer = service.offer
        await anyio.sleep(0.05)  # By now the SDK has seen the handshake and any subscription.
        if early.listed and early.listed.tools != offer.tools:
            service.announce_change()
        remember(snapshot.contents, offer)

    run_until_signalled(serve)
