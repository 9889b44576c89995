"""Running a program in a task that can outlive its caller, so that the call can become a job."""

from collections.abc import Callable

import anyio
from anyio.abc import TaskGroup

from customtools_mcp.calls.call import Phase
from customtools_mcp.calls.caller import Waiter
from customtools_mcp.calls.jobs import Jobs
from customtools_mcp.calls.running import Run
from customtools_mcp.calls.turns import Turns
from customtools_mcp.failures import failure_from
from customtools_mcp.results.result import Result


class Handover:
    def __init__(self, tasks: TaskGroup, jobs: Jobs, turns: Turns) -> None:
        self._tasks = tasks
        self._jobs = jobs
        self._turns = turns

    def is_for(self, run: Run) -> bool:
        return run.plan.background or run.plan.tool.detach_after_ms is not None

    async def run(self, run: Run, waiter: Waiter, end_job: Callable[[Run], None]) -> Result | None:
        """What to say of the job that the call has become, or None if its program ended first."""
        call, started, done = run.call, anyio.Event(), anyio.Event()

        async def see_through() -> None:
            try:
                await run.to_end(None, has_timeout=not run.plan.background, has_company=True, started=started)
            except Exception as error:  # It must not take the server's other jobs with it.
                call.stop(failure_from(error))
            finally:
                started.set()
                done.set()
                if call.phase is Phase.JOB:
                    end_job(run)

        self._tasks.start_soon(see_through)
        try:
            await started.wait()
            if not await self._becomes_job(run, done, waiter):
                return None
        except BaseException:
            call.cancel()
            with anyio.CancelScope(shield=True):
                await done.wait()
            raise
        call.enter(Phase.JOB)
        self._jobs.add(run)
        return self._notice(run)

    async def _becomes_job(self, run: Run, done: anyio.Event, waiter: Waiter) -> bool:
        if run.capture is None:
            return False
        if run.plan.background:
            return not done.is_set()
        with anyio.move_on_after((run.plan.tool.detach_after_ms or 0) / 1000):
            await waiter.wait(done.wait, run.capture.latest_line)
        if not done.is_set() and run.call.failure is None and self._turns.detach(run.call):
            return True
        await waiter.wait(done.wait, run.capture.latest_line)
        return False

    def _notice(self, run: Run) -> Result:
        job_id = run.call.id
        advice = f'job_output(job_id="{job_id}") reads it, and with wait_ms waits for its end; job_kill stops it.'
        if run.plan.background:
            result = Result.of_text("\n".join([f"Started job {job_id}. {advice}", *run.notices]))
            result.job_id = job_id
            return result
        result = self._jobs.read(job_id, max_bytes=run.plan.tool.output_limit)
        result.content[-1]["text"] += f"\n{advice}"
        return result
