"""What the calls of one workspace and one catalog share, whichever connection makes them."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing

import anyio
from anyio.abc import TaskGroup

from customtools_mcp.calls.call import Call, Phase
from customtools_mcp.calls.handover import Handover
from customtools_mcp.calls.jobs import Jobs
from customtools_mcp.calls.private_files import remove_abandoned
from customtools_mcp.calls.recording import Recorder
from customtools_mcp.calls.refused_hosts import RefusedHosts
from customtools_mcp.calls.turns import Turns
from customtools_mcp.catalog.acceptance import Acceptance
from customtools_mcp.catalog.catalog import Catalog
from customtools_mcp.catalog.changes import is_breaking
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.failures import Code, Failure
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.results.outcome import Outcome
from customtools_mcp.results.redaction.redactor import Secrets
from customtools_mcp.sandbox.backend import Sandbox
from customtools_mcp.state.host import Host


class Runner:
    def __init__(self, catalog: Catalog, workspace: Workspace, host: Host, tasks: TaskGroup | None) -> None:
        self.catalog = catalog
        self.workspace = workspace
        self.on_change: Callable[[], None] = lambda: None  # The snapshot or a job changed.
        self.jobs = Jobs(self.report_change)
        self.turns = Turns(catalog.snapshot.settings.max_concurrent, workspace, host.folders)
        self.sandbox = Sandbox()
        self.handover = Handover(tasks, self.jobs, self.turns) if tasks else None
        self.acceptance = Acceptance.in_workspace(catalog.snapshot, workspace, host.folders)
        self.refused_hosts = RefusedHosts(workspace.path, host.folders)
        self.asking_once = anyio.Lock()  # Held while a question is open whose yes is stored.
        self._host = host
        self._adopted = catalog.snapshot
        self._recorder = Recorder(workspace, host.folders)
        self._live: set[Call] = set()

    @classmethod
    @asynccontextmanager
    async def open(
        cls, catalog: Catalog, workspace: Workspace, host: Host, *, is_serving: bool = True
    ) -> AsyncIterator["Runner"]:
        """No job outlives the block.

        Unless it `is_serving`, it accepts no definitions, and a call that would be a job is waited for like any other.
        """
        remove_abandoned(host.folders)
        tasks = anyio.create_task_group()
        runner = cls(catalog, workspace, host, tasks if is_serving else None)
        if is_serving:
            runner.acceptance.accept_if_first_served()
        with catalog.subscribe(runner._adopt), closing(runner):
            async with tasks:
                yield runner
                tasks.cancel_scope.cancel()

    @property
    def snapshot(self) -> Snapshot:
        return self.catalog.snapshot

    @property
    def has_company(self) -> bool:
        return len(self._live) > 1

    def report_change(self) -> None:
        self.on_change()

    def begin(self, call: Call) -> None:
        self._live.add(call)

    def starting(self, call: Call, secrets: Secrets) -> None:
        if self.snapshot.settings.history:
            self._recorder.starting(call, secrets)

    def end(self, call: Call, outcome: Outcome | None) -> None:
        """Without an outcome, the call is to be made again, and isn't recorded."""
        self._live.discard(call)
        self.turns.release(call)
        call.enter(Phase.ENDED)
        if outcome:
            self._recorder.ended(call, outcome, is_wanted=self.snapshot.settings.history)

    def stop_all(self) -> None:
        for call in self._live:
            call.stop(Failure(Code.ABORTED, f"{call.name} was stopped because the server is shutting down"))

    async def idle(self) -> None:
        while self._live:
            await next(iter(self._live)).wait_for_end()

    def close(self) -> None:
        self._recorder.close()
        self.jobs.close()
        self.sandbox.close()

    def _adopt(self, snapshot: Snapshot) -> None:
        if self._live:
            self._stop_calls_broken_by(snapshot)
        self._adopted = snapshot
        self.acceptance = Acceptance.in_workspace(snapshot, self.workspace, self._host.folders)
        self.turns.set_limit(snapshot.settings.max_concurrent)
        self.report_change()

    def _stop_calls_broken_by(self, snapshot: Snapshot) -> None:
        before = self._adopted.planner(self.workspace, self._host).policies
        after = snapshot.planner(self.workspace, self._host).policies
        for call in self._live:
            definition = call.definition
            has_other_sandbox = before.inherited_by(definition) != after.inherited_by(definition)
            if has_other_sandbox or is_breaking(definition, snapshot.served.get(call.name)):
                message = f"{call.name} was stopped because its definition changed"
                call.stop(Failure(Code.TOOL_RELOADING, message))
