"""MCP with one client over a wire, in a server of its own or in the daemon."""

from collections.abc import Collection

import anyio
from mcp.server.runner import serve_dual_era_loop, serve_loop

from customtools_mcp.process.event_loop import run_until_signalled
from customtools_mcp.server.handlers import Handlers
from customtools_mcp.server.serve_options import Options
from customtools_mcp.server.service_pool import ServicePool
from customtools_mcp.server.session import Session
from customtools_mcp.server.stdio.early import EarlyAnswers
from customtools_mcp.server.stdio.streams import open_streams
from customtools_mcp.server.stdio.wire import Wire
from customtools_mcp.state.servers import StatusFile


async def converse(wire: Wire, session: Session, answered_early: Collection[object] = ()) -> None:
    """Until the input ends. Closes the wire."""
    async with open_streams(wire, answered_early) as (incoming, outgoing), anyio.create_task_group() as tasks:
        handlers = Handlers(session, follows_roots=True)
        tasks.start_soon(handlers.announce_changes)
        # With the era known, each message can skip the relay through which the SDK finds it out.
        loop = serve_loop if await incoming.opens_with_a_handshake() else serve_dual_era_loop
        await loop(handlers.server, incoming, outgoing, lifespan_state=None)
        tasks.cancel_scope.cancel()


def converse_alone(wire: Wire, options: Options, early: EarlyAnswers, starting: StatusFile) -> None:
    async def serve() -> None:
        async with ServicePool.open(options.host, "stdio") as services:
            await services.find(options, early.snapshot)
            async with Session.open(services, options, services.log.write, told=early.listing) as session:
                session.service.publish_status()
                starting.withdraw()
                early.hand_over()
                await converse(wire, session, early.answered)

    run_until_signalled(serve)
