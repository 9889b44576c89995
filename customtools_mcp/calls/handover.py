"""Running a program in a task that can outlive its caller, so that the call can become a job."""

from collections.abc import Callable

import anyio
from anyio.abc import TaskGroup

from customtools_mcp.calls.call import Phase
from customtools_mcp.calls.caller import Waiter
from customtools_mcp.calls.jobs import Jobs, pages, waits
from customtools_mcp.calls.jobs.job import Job, Reader
from customtools_mcp.calls.run import Run
from customtools_mcp.calls.turns import Turns
from customtools_mcp.failures import Code, Failure, failure_from
from customtools_mcp.results.cleaning import plain_line
from customtools_mcp.results.result import Result
from customtools_mcp.results.searching import Regex
from customtools_mcp.results.wording import MAX_FAILURE_CHARACTERS

_FAILURE_OUTPUT_BYTES = MAX_FAILURE_CHARACTERS * 2 // 3


class ResultToCome(Result):
    """Stands for the result of a job whose caller will fetch it, as a task's."""


class Handover:
    def __init__(self, tasks: TaskGroup, jobs: Jobs, turns: Turns) -> None:
        self._tasks = tasks
        self._jobs = jobs
        self._turns = turns

    def is_for(self, run: Run) -> bool:
        return run.plan.background or run.plan.tool.detach_after_ms is not None

    async def run(self, run: Run, waiter: Waiter, end_job: Callable[[Run], None], reader: Reader) -> Result | None:
        """What to say of the job that the call has become, or None if its program ended first."""
        call = run.call
        started = anyio.Event()
        done = anyio.Event()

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
        run.share_ports()
        return await _introduction(self._jobs.add(run), run, waiter, reader)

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


def failed(job: Job, reader: Reader, failure: Failure) -> Result:
    """Word a job's end as the failure of the call that started it."""
    return pages.failed_start(job, reader, failure, min(job.output_limit, _FAILURE_OUTPUT_BYTES))


async def _introduction(job: Job, run: Run, waiter: Waiter, reader: Reader) -> Result:
    tool = run.plan.tool
    only_its_end_matters = tool.ready_when is None and not tool.interactive
    if only_its_end_matters and waiter.caller.takes_tasks:
        return ResultToCome([], job_id=job.id)
    if tool.interactive:
        advice = f'job_input(job_id="{job.id}", text=…) types into it; job_kill stops it.'
    else:
        advice = f'job_output(job_id="{job.id}") reads it, and with wait_ms waits for its end; job_kill stops it.'
    if not run.plan.background:
        return pages.read(job, reader, max_bytes=tool.output_limit, notes=[advice])
    if only_its_end_matters:
        result = Result.of_text("\n".join([f"Started job {job.id}. {advice}", *run.notices]))
        result.job_id = job.id
        return result

    try:
        notes = await _until_ready(job, run, waiter)
    except anyio.get_cancelled_exc_class():  # Nobody has been told its id.
        with anyio.CancelScope(shield=True):
            await job.kill("cancelled")
        raise
    except Failure as failure:
        return failed(job, reader, failure)
    if job.run:
        notes.append(advice)
    return pages.latest(job, reader, notes, tool.output_limit)


async def _until_ready(job: Job, run: Run, waiter: Waiter) -> list[str]:
    """What to say about its readiness. Raises the failure of a program that ended instead."""
    tool = run.plan.tool
    patience_ms = tool.timeout_ms if tool.detach_after_ms is None else tool.detach_after_ms
    line = None
    if tool.ready_when is None:
        await waits.Reply(job).until_quiet(waits.REPLY_SECONDS, waiter)
    else:
        line = await waits.for_match(job, Regex(tool.ready_when), 0, patience_ms / 1000, waiter)

    failure = job.outcome.failure
    if failure and job.run is None:
        raise failure
    if line is not None:
        return [f"[ready: {plain_line(line)}]"]
    if tool.ready_when is None:
        return []
    if job.run is None:
        message = f"{tool.name} ended before any line matched its `readyWhen`"
        raise Failure(Code.INVALID_OUTPUT, message, "It is not running. Its output may say why.")
    return [f"[not ready after {patience_ms} ms: no line has matched `readyWhen` yet, and it runs on]"]
