"""One client's place at a service: its connection, its log, and the tools that it is offered right now."""

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager

import anyio

from customtools_mcp.calls.pipeline import Connection
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.catalog.watcher import POLL_SECONDS
from customtools_mcp.definitions.diagnostics import errors_among
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.server.dispatch import Dispatcher
from customtools_mcp.server.listing import Listing
from customtools_mcp.server.logs import Log, logging_to
from customtools_mcp.server.missing_programs import MissingPrograms, still_hold
from customtools_mcp.server.remembered import remember_listing
from customtools_mcp.server.serve_options import Options
from customtools_mcp.server.service import Service
from customtools_mcp.server.service_pool import ServicePool

_MOST_LOGGED_ERRORS = 20

log = logging.getLogger(__name__)


class Session:
    service: Service
    connection: Connection
    dispatcher: Dispatcher

    def __init__(self, services: ServicePool, options: Options, write_log: Callable[[str], None]) -> None:
        self.options = options
        self._services = services
        self._write_log = write_log
        self._log = Log(self._hide, self._write)
        self._place = ExitStack()
        self._scope = anyio.CancelScope()
        self._listing = Listing([], None)
        self._needs = MissingPrograms(frozenset(), {})
        self._list_changed = anyio.Event()
        self._remembers = False

    @classmethod
    @asynccontextmanager
    async def open(
        cls, services: ServicePool, options: Options, write_log: Callable[[str], None], *, told: Listing | None = None
    ) -> AsyncIterator["Session"]:
        """`told` is what the launch has answered with. The block is cancelled if the service fails."""
        session = cls(services, options, write_log)
        try:
            await session._join(options)
            session._start_from(told)
            with session._scope, logging_to(session._log):
                yield session
        finally:
            session._write_log = services.log.write  # For its jobs, which may go on.
            session._place.close()

    @property
    def listing(self) -> Listing:
        self._notice_programs()
        return self._listing

    async def move_to(self, workspace: Workspace) -> None:
        left = self.service
        await self._join(self.options._replace(workspace=workspace))
        if left.is_idle:
            left.close()

    async def list_changes(self) -> AsyncIterator[None]:
        """For one listener. Changes that come while it is busy count as one."""
        while True:
            with anyio.move_on_after(POLL_SECONDS):
                await self._list_changed.wait()
            self._notice_programs()
            if self._list_changed.is_set():
                self._list_changed = anyio.Event()
                yield

    async def _join(self, options: Options) -> None:
        service = await self._services.find(options)
        with ExitStack() as place:
            connection = place.enter_context(service.attend(options, self._write, self._scope.cancel))
            await service.catch_up()
            place.enter_context(service.runner.catalog.subscribe(self._adopt))
            self._place.close()
            self._place = place.pop_all()
        self.options, self.service, self.connection = options, service, connection
        self.dispatcher = Dispatcher(connection)
        self._adopt(service.runner.snapshot)

    def _start_from(self, told: Listing | None) -> None:
        self._remembers = told is not None
        if told is None or told.tools == self._listing.tools:
            self._list_changed = anyio.Event()
        else:
            self._list_changed.set()
        if told != self._listing:
            self._remember()

    def _adopt(self, snapshot: Snapshot) -> None:
        with logging_to(self._log):
            _log_errors(snapshot)
            self._make_listing()

    def _notice_programs(self) -> None:
        if not still_hold(self._needs.stamps):
            self._make_listing()

    def _make_listing(self) -> None:
        before = self._listing
        try:
            self._needs = MissingPrograms.of(self.service.runner.snapshot, self.options)
            self._listing = self.service.listing(self._needs.lacking)
            self._remember()
        except Exception:
            log.exception("an internal error; the tool list stays as it was")
        if before.tools != self._listing.tools:
            self._list_changed.set()

    def _remember(self) -> None:
        snapshot = self.service.runner.snapshot
        # With errors, the listing also depends on earlier versions.
        if self._remembers and not errors_among(snapshot.diagnostics):
            remember_listing(self._listing, self._needs.stamps, snapshot.contents, self.options)

    def _hide(self, text: str) -> str:
        return self.connection.secrets().hide(text)

    def _write(self, line: str) -> None:
        self._write_log(line)


def _log_errors(snapshot: Snapshot) -> None:
    errors = errors_among(snapshot.diagnostics)
    for error in errors[:_MOST_LOGGED_ERRORS]:
        log.warning("%s", error.headline())
    if len(errors) > _MOST_LOGGED_ERRORS:
        log.warning("`customtools-mcp check` shows %d more errors", len(errors) - _MOST_LOGGED_ERRORS)
