"""The running server, whatever the transport: a runner, the watcher that feeds it, and what it offers right now."""

import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import anyio

from customtools_mcp.calls.connection import Connection
from customtools_mcp.calls.runner import Runner
from customtools_mcp.catalog.catalog import Catalog
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.catalog.watcher import Watcher
from customtools_mcp.definitions.diagnostics import errors_among
from customtools_mcp.definitions.shells import CmdShell
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.process.scratch import prune_abandoned
from customtools_mcp.server.listing import offer_of
from customtools_mcp.server.status import report_status
from customtools_mcp.state import listings
from customtools_mcp.state.host import Host
from customtools_mcp.state.servers import StatusFile

_MOST_LOGGED_ERRORS = 20

log = logging.getLogger(__name__)


class Service:
    def __init__(self, runner: Runner, connection: Connection) -> None:
        self.runner = runner
        self.connection = connection
        self.offer = offer_of(runner.snapshot)
        self._list_changed = anyio.Event()

    @classmethod
    @asynccontextmanager
    async def open(
        cls, snapshot: Snapshot, workspace: Workspace, host: Host, status: StatusFile, transport: str
    ) -> AsyncIterator["Service"]:
        catalog = Catalog(snapshot)
        async with AsyncExitStack() as stack:
            runner = await stack.enter_async_context(Runner.open(catalog, workspace, host))
            connection = stack.enter_context(runner.connect(host))
            service = cls(runner, connection)
            stack.enter_context(catalog.subscribe(service._adopt))
            tasks = await stack.enter_async_context(anyio.create_task_group())
            service._log_errors()
            watcher = Watcher(catalog)
            await watcher.look()  # For a save since the snapshot was taken.
            tasks.start_soon(watcher.run)
            tasks.start_soon(report_status, connection, status, transport)
            tasks.start_soon(anyio.to_thread.run_sync, _prune_scratch_folders, snapshot)
            yield service
            tasks.cancel_scope.cancel()

    async def list_changes(self) -> AsyncIterator[None]:
        """For one listener. Changes that come while it is busy count as one."""
        while True:
            await self._list_changed.wait()
            self._list_changed = anyio.Event()
            yield

    def _adopt(self, snapshot: Snapshot) -> None:
        before, self.offer = self.offer, offer_of(snapshot)
        if before.tools != self.offer.tools:
            self._list_changed.set()
        if not errors_among(snapshot.diagnostics):  # Otherwise the offer also depends on earlier versions.
            listings.remember(snapshot.contents.values(), self.offer, self.connection.host.folders)
        self._log_errors()

    def _log_errors(self) -> None:
        errors = errors_among(self.runner.snapshot.diagnostics)
        for error in errors[:_MOST_LOGGED_ERRORS]:
            log.warning("%s", self.connection.secrets().hide(error.headline()))
        if len(errors) > _MOST_LOGGED_ERRORS:
            log.warning("`customtools-mcp check` shows %d more errors", len(errors) - _MOST_LOGGED_ERRORS)


def _prune_scratch_folders(snapshot: Snapshot) -> None:
    prune_abandoned()
    if (cmd := snapshot.served.get("cmd")) and isinstance(cmd.shell, CmdShell) and cmd.shell.script_dir:
        prune_abandoned(cmd.beside_file(cmd.shell.script_dir))
