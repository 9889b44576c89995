"""The pipeline: admit a call, run it or hand it over as a job, word its result, and record it."""

import asyncio
import logging
import traceback
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager

import anyio
from anyio.abc import TaskGroup

from customtools_mcp.calls.admission import Admission
from customtools_mcp.calls.call import Call
from customtools_mcp.calls.caller import Caller, Deferred, Waiter
from customtools_mcp.calls.jobs import Jobs
from customtools_mcp.calls.recording import history_entry
from customtools_mcp.catalog.changes import is_breaking
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.results.redaction import Secrets
from customtools_mcp.results.result import Result
from customtools_mcp.results.wording import refused, result_of
from customtools_mcp.state.history import History

log = logging.getLogger(__name__)


class Runner:
    def __init__(self, snapshot: Snapshot, workspace: Workspace, tasks: TaskGroup | None) -> None:
        self.snapshot = snapshot
        self.workspace = workspace
        self.jobs = Jobs()
        self.on_change: Callable[[], None] = lambda: None  # The snapshot or a job changed.
        self._admission = Admission(snapshot, workspace)
        self._history = History()
        self._tasks = tasks
        self._live: set[Call] = set()

    @classmethod
    @asynccontextmanager
    async def open(cls, snapshot: Snapshot, workspace: Workspace, *, detaches: bool = True) -> AsyncIterator["Runner"]:
        """No job outlives the block. Unless it `detaches`, a call that would be a job is waited for like any other."""
        async with anyio.create_task_group() as tasks:
            runner = cls(snapshot, workspace, tasks if detaches else None)
            yield runner
            tasks.cancel_scope.cancel()
        runner.jobs.clear()

    def adopt(self, snapshot: Snapshot) -> None:
        for call in self._live:
            if is_breaking(call.definition, snapshot.served.get(call.name)):
                call.stop(Failure(Code.TOOL_RELOADING, f"{call.name} was stopped because its definition changed"))
        self.snapshot = snapshot
        self._admission.adopt(snapshot)
        self.on_change()

    def stop_unguarded(self) -> None:
        for call in self._live:
            if call.is_unguarded():
                message = f"{call.name} was stopped because a file that its sandbox protects was replaced"
                call.stop(Failure(Code.TOOL_RELOADING, message, "Call again."))

    def secrets(self) -> Secrets:
        """What to hide in anything that doesn't belong to one call."""
        return self._admission.vault.secrets()

    def stop_all(self) -> None:
        for call in self._live:
            call.stop(Failure(Code.ABORTED, f"{call.name} was stopped because the server is shutting down"))

    async def idle(self) -> None:
        while self._live:
            await next(iter(self._live)).ended.wait()

    async def call(self, name: str, arguments: Mapping[str, object], caller: Caller) -> Result:
        """`name` must be in the snapshot. Raises nothing but Deferred and cancellation."""
        entry = self.snapshot.entries[name]
        try:
            call = Call(entry.usable(name), arguments)
        except Failure as failure:
            return refused(failure, self.secrets())
        if entry.errors:
            why = entry.errors[0].headline()
            call.outcome.notices.append(f"[this is the last good version of {name}; its file has an error: {why}]")
        self._live.add(call)
        waiter = Waiter(caller)
        try:
            await self._admission.admit(call, caller, waiter)
            if call.outcome.failure is None:
                await call.start(self._admission.sandbox, has_company=len(self._live) > 1)
                if not (self._tasks and (call.plan.background or call.plan.tool.detach_after_ms is not None)):
                    await call.supervise(waiter, has_timeout=True)
                elif await self._hand_over(call, waiter, self._tasks):
                    return self._job_notice(call)
        except Deferred:
            self._live.discard(call)
            call.end()
            raise
        except Failure as failure:
            call.stop(failure)
        except Exception as error:
            log.error("%s", call.outcome.secrets.hide(traceback.format_exc()))
            call.stop(Failure(Code.CUSTOM_TOOL_INTERNAL, f"{type(error).__name__}: {error}"))
        except BaseException:
            call.cancel()
            self._finish(call, is_wanted=False)
            raise
        return self._finish(call)

    async def _hand_over(self, call: Call, waiter: Waiter, tasks: TaskGroup) -> bool:
        """Run the call in a task that can outlive this one. True if it became a job, false if it ended first."""
        done = anyio.Event()

        async def supervise() -> None:
            try:
                await call.supervise(None, has_timeout=not call.plan.background)
            except Exception:  # It must not take the server's other jobs with it.
                log.error("%s", call.outcome.secrets.hide(traceback.format_exc()))
            finally:
                done.set()
                if call.is_job:
                    self._finish(call)

        tasks.start_soon(supervise)
        try:
            if not call.plan.background:
                with anyio.move_on_after((call.plan.tool.detach_after_ms or 0) / 1000):
                    await waiter.wait(done.wait, call.capture.latest_line)
                if done.is_set() or call.outcome.failure or not self._admission.turns.detach(call):
                    await waiter.wait(done.wait, call.capture.latest_line)
                    return False
        except BaseException:
            call.cancel()
            with anyio.CancelScope(shield=True):
                await done.wait()
            raise
        call.is_job = True
        self.jobs.keep(call)
        self.on_change()
        return True

    def _job_notice(self, call: Call) -> Result:
        job_id = call.outcome.job_id
        advice = f'job_output(job_id="{job_id}") reads it, and with wait_ms waits for its end; job_kill stops it.'
        if call.plan.background:
            result = Result.of_text("\n".join([f"Started job {job_id}. {advice}", *call.outcome.notices]))
            result.job_id = job_id
            return result
        result = self.jobs.read(job_id, max_bytes=call.plan.tool.output_limit)
        result.content[-1]["text"] += f"\n{advice}"
        return result

    def _finish(self, call: Call, *, is_wanted: bool = True) -> Result:
        self._live.discard(call)
        self._admission.turns.release(call)
        call.end()
        # A job's two streams are mixed, so there is nothing to parse.
        result = result_of(call.outcome, call.definition.tool) if is_wanted and not call.is_job else Result([])
        if call.is_job or result.job_id:
            self.jobs.keep(call)
            self.on_change()
        elif call.outcome.capture:
            call.capture.discard()
        asyncio.get_running_loop().call_soon(self._record, call)  # Once the reply has gone out.
        return result

    def _record(self, call: Call) -> None:
        if self.snapshot.settings.history:
            self._history.record(history_entry(call, self.workspace))
        call.forget_input()
