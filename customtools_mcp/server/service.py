"""One set of definitions at work in one workspace: a runner, the watcher that feeds it, and its clients."""

import logging
import traceback
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import NamedTuple

import anyio

from customtools_mcp import __version__
from customtools_mcp.calls.pipeline import Connection
from customtools_mcp.calls.runner import Runner
from customtools_mcp.catalog.catalog import Catalog
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.catalog.watcher import POLL_SECONDS, Watcher
from customtools_mcp.definitions.diagnostics import errors_among
from customtools_mcp.definitions.shells import CmdShell
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.process.scratch import remove_abandoned
from customtools_mcp.server.listing import Listing
from customtools_mcp.server.listing_maker import listing_of
from customtools_mcp.server.logs import Log, logging_to
from customtools_mcp.server.serve_options import Options
from customtools_mcp.server.service_status import status_of
from customtools_mcp.server.tool_listing import listed
from customtools_mcp.state.folders import TEMP
from customtools_mcp.state.host import Host
from customtools_mcp.state.servers import StatusFile

_STATUS_REST_SECONDS = 0.05

log = logging.getLogger(__name__)


class Client(NamedTuple):
    connection: Connection
    trusts_edits: bool
    write_log: Callable[[str], None]
    dismiss: Callable[[], None]


class Service:
    def __init__(self, runner: Runner, host: Host, status: StatusFile, transport: str) -> None:
        self.runner = runner
        self._host = host
        self._status = status
        self._transport = transport
        self._watcher = Watcher(runner.catalog)
        self._clients: list[Client] = []
        self._latest: Connection | None = None  # Its secrets stay hidden when no client is left.
        self._offers: dict[frozenset[str], Listing] = {}
        self._log = Log(self.hide, self._write_log)
        self._last_fault = ""
        self._status_changed = anyio.Event()
        self._had_a_job = anyio.Event()
        self._running = anyio.CancelScope()

    @classmethod
    @asynccontextmanager
    async def open(
        cls, snapshot: Snapshot, workspace: Workspace, host: Host, transport: str
    ) -> AsyncIterator["Service"]:
        with StatusFile(host.folders) as status:
            async with Runner.open(Catalog(snapshot), workspace, host) as runner:
                service = cls(runner, host, status, transport)
                runner.on_change = service._note_change
                try:
                    with runner.catalog.subscribe(service._adopt):
                        yield service
                finally:
                    for client in service._clients:
                        client.dismiss()

    async def run(self) -> None:
        """Until it is closed."""
        with self._running, logging_to(self._log):
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._watch)
                tasks.start_soon(self._keep_status)
                tasks.start_soon(self._answer_job_requests)
                tasks.start_soon(self._remove_abandoned_folders)

    def close(self) -> None:
        self._running.cancel()

    @contextmanager
    def attend(
        self, options: Options, write_log: Callable[[str], None], dismiss: Callable[[], None]
    ) -> Iterator[Connection]:
        """`dismiss` is called if the service ends first."""
        with Connection.open(
            self.runner,
            options.host,
            trust_edits=options.trust_edits,
            without_sandbox="allow" if options.allow_unconfined else "ask",
        ) as connection:
            client = Client(connection, options.trust_edits, write_log, dismiss)
            self._clients.append(client)
            self._latest = connection
            self._last_fault = ""  # This client has yet to hear of it.
            self._note_change()
            try:
                yield connection
            finally:
                self._clients.remove(client)
                self._note_change()

    @property
    def running_jobs(self) -> int:
        return sum(1 for job in self.runner.jobs.summaries() if job["running"])

    @property
    def is_idle(self) -> bool:
        """One that has just been opened is about to get its client."""
        return self._latest is not None and not self._clients and not self.running_jobs

    def is_better_replaced(self) -> bool:
        """With nothing to hand on, it shouldn't give a new client versions that are no longer in the files."""
        if not self.is_idle or self.runner.jobs.summaries():
            return False
        snapshot = self.runner.snapshot
        is_behind = snapshot.contents != snapshot.sources.read()
        return is_behind or bool(errors_among(snapshot.diagnostics))

    async def catch_up(self) -> None:
        """Take in a save that the watcher hasn't heard of yet."""
        with self._reporting_faults():
            await self._watcher.look()

    def listing(self, lacking: frozenset[str]) -> Listing:
        if lacking not in self._offers:
            snapshot = self.runner.snapshot
            try:
                self._offers[lacking] = listing_of(snapshot, lacking)
            except Exception:
                self._offers[lacking] = listing_of(snapshot, lacking.union(_unlistable(snapshot)))
        return self._offers[lacking]

    def hide(self, text: str) -> str:
        for connection in {self._latest, *(client.connection for client in self._clients)}:
            if connection:
                text = connection.secrets().hide(text)
        return text

    def publish_status(self) -> None:
        with self._reporting_faults():
            if not (self._clients or self.runner.jobs.summaries()):
                self._status.withdraw()
                return
            about = {
                "version": __version__,
                "transport": self._transport,
                "clients": len(self._clients),
                "answersJobRequests": True,
                "trustsEdits": all(client.trusts_edits for client in self._clients),
            }
            self._status.publish(about | status_of(self.runner, self.hide))

    def _adopt(self, _snapshot: Snapshot) -> None:
        self._offers.clear()
        self._last_fault = ""

    def _note_change(self) -> None:
        self._status_changed.set()

    def _write_log(self, line: str) -> None:
        for client in list(self._clients):
            client.write_log(line)

    async def _keep_status(self) -> None:
        while True:
            await self._status_changed.wait()
            self._status_changed = anyio.Event()
            self.publish_status()
            if self.runner.jobs.summaries():
                self._had_a_job.set()
            await anyio.sleep(_STATUS_REST_SECONDS)  # A burst of jobs makes one write.

    async def _answer_job_requests(self) -> None:
        await self._had_a_job.wait()  # Most servers never have one, and so pay nothing.
        from customtools_mcp.calls.jobs.person import answer_requests

        await answer_requests(self.runner.jobs, self._host.folders)

    async def _watch(self) -> None:
        while True:
            with self._reporting_faults():
                await self._watcher.run()
            await anyio.sleep(POLL_SECONDS)  # The same files would fail again at once.

    async def _remove_abandoned_folders(self) -> None:
        with self._reporting_faults():
            await anyio.to_thread.run_sync(_remove_abandoned_folders, self.runner.snapshot, self._host)

    @contextmanager
    def _reporting_faults(self) -> Iterator[None]:
        """A bug of ours that some file brings out must not end the server. The tools stay as they were."""
        try:
            yield
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            fault = "".join(traceback.format_exception_only(error))
            if fault != self._last_fault:
                with logging_to(self._log):
                    log.error("an internal error; the tools stay as they were", exc_info=error)
            self._last_fault = fault


def _unlistable(snapshot: Snapshot) -> Iterator[str]:
    for name, definition in snapshot.served.items():
        try:
            listed(definition.tool)
        except Exception:
            log.exception("%s is left out of the list, because of an internal error", name)
            yield name


def _remove_abandoned_folders(snapshot: Snapshot, host: Host) -> None:
    remove_abandoned(host.folders.state / TEMP)
    with suppress(OSError):  # No folder can be written, which `serve` reports.
        remove_abandoned(host.temp_folder())
    cmd = snapshot.served.get("cmd")
    if cmd and isinstance(cmd.shell, CmdShell) and cmd.shell.script_dir:
        remove_abandoned(cmd.beside_file(cmd.shell.script_dir))
