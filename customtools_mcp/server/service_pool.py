"""The services of one process. A daemon has one for each set of definitions that it is given."""

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

import anyio
from anyio.abc import TaskGroup, TaskStatus

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.server.log_writer import LogWriter
from customtools_mcp.server.logs import Log, start_logging
from customtools_mcp.server.serve_options import Options
from customtools_mcp.server.service import Service
from customtools_mcp.state.host import Host

Key = tuple[Sources, Workspace]
Loader = Callable[[], Snapshot]

log = logging.getLogger(__name__)


class ServicePool:
    def __init__(self, host: Host, transport: str, tasks: TaskGroup) -> None:
        self._stderr = LogWriter(2)
        self.log = Log(self._hide, self._stderr.write)
        self._host = host
        self._transport = transport
        self._tasks = tasks
        self._open: dict[Key, Service] = {}
        self._opening: dict[Key, anyio.Event] = {}

    @classmethod
    @asynccontextmanager
    async def open(cls, host: Host, transport: str) -> AsyncIterator["ServicePool"]:
        """No service outlives the block."""
        tasks = anyio.create_task_group()
        services = cls(host, transport, tasks)
        start_logging(services.log)
        try:
            async with tasks:
                yield services
                tasks.cancel_scope.cancel()
        finally:
            services._stderr.flush()

    @property
    def running_jobs(self) -> int:
        return sum(service.running_jobs for service in self._open.values())

    async def find(self, options: Options, load: Loader | None = None) -> Service:
        """The service for these options, which is opened if need be."""
        key = options.sources, options.workspace
        load = load or partial(Snapshot.load, options.sources)
        if key in self._open and self._open[key].is_better_replaced():
            self._open.pop(key).close()
        while key not in self._open:
            if key not in self._opening:
                self._opening[key] = anyio.Event()
                await self._tasks.start(self._run, key, load)
            else:
                await self._opening[key].wait()
        return self._open[key]

    async def _run(self, key: Key, load: Loader, *, task_status: TaskStatus[None]) -> None:
        sources, workspace = key
        opened, service = self._opening[key], None
        try:
            snapshot = await anyio.to_thread.run_sync(_first_snapshot, load, sources, abandon_on_cancel=True)
            async with Service.open(snapshot, workspace, self._host, self._transport) as service:
                self._open[key] = service
                self._opening.pop(key).set()
                task_status.started()
                await service.run()
        except Exception:
            if service is None:
                raise  # To whoever asked for it.
            log.exception("serving %s has failed", workspace.path)
        finally:
            if not opened.is_set():
                self._opening.pop(key).set()
            if service and self._open.get(key) is service:
                del self._open[key]

    def _hide(self, text: str) -> str:
        for service in list(self._open.values()):
            text = service.hide(text)
        return text


def _first_snapshot(load: Loader, sources: Sources) -> Snapshot:
    try:
        return load()
    except Exception:  # The watcher meets it again and reports it, once there are secrets to hide.
        return Snapshot(sources)
