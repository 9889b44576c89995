"""Calls whose output can be read later: background jobs, detached calls, and results that were too long to show."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import anyio

from customtools_mcp.calls.caller import Waiter
from customtools_mcp.calls.running import Run
from customtools_mcp.failures import Code, Failure
from customtools_mcp.results import paging
from customtools_mcp.results.capture import Capture
from customtools_mcp.results.characters import decoded
from customtools_mcp.results.outcome import Outcome
from customtools_mcp.results.result import Result
from customtools_mcp.results.store import Store

MAX_FINISHED = 64
MAX_FINISHED_BYTES = 256_000_000
PAGE_BYTES = 30_000


@dataclass
class _Job:
    """While its program runs it holds the run, and afterwards only the outcome."""

    tool: str
    capture: Capture
    log: Store
    source: Run | Outcome
    cursor: int = 0

    @property
    def is_running(self) -> bool:
        return isinstance(self.source, Run)

    @property
    def outcome(self) -> Outcome:
        return self.source.outcome() if isinstance(self.source, Run) else self.source


class Jobs:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._jobs: dict[str, _Job] = {}  # In the order of their last change.
        self._on_change = on_change

    def add(self, run: Run) -> None:
        assert run.capture is not None
        self._jobs[run.call.id] = _Job(run.call.name, run.capture, run.capture.merge(), run)
        self._on_change()

    def keep(self, tool: str, outcome: Outcome) -> None:
        """Keep a finished call's output, and let the oldest finished ones go if they are over the budget."""
        assert outcome.capture is not None
        job = self._jobs.pop(outcome.job_id, None) or _Job(tool, outcome.capture, outcome.capture.merge(), outcome)
        job.source = outcome
        self._jobs[outcome.job_id] = job
        finished = [job for job in self._jobs.values() if not job.is_running]
        held = sum(job.log.footprint for job in finished)
        while len(finished) > 1 and (len(finished) > MAX_FINISHED or held > MAX_FINISHED_BYTES):
            oldest = finished.pop(0)
            held -= oldest.log.footprint
            oldest.capture.discard()
            del self._jobs[oldest.outcome.job_id]
        self._on_change()

    def close(self) -> None:
        while self._jobs:
            self._jobs.popitem()[1].capture.discard()

    def summaries(self) -> list[dict[str, Any]]:
        return [
            {
                "id": job_id,
                "tool": job.tool,
                "state": _state(job),
                "running": job.is_running,
                "durationMs": job.outcome.duration_ms,
                "outputBytes": job.log.size,
            }
            for job_id, job in self._jobs.items()
        ]

    async def wait(self, job_id: str, milliseconds: int, waiter: Waiter) -> None:
        job = self._job(job_id)
        if isinstance(job.source, Run):
            with anyio.move_on_after(milliseconds / 1000):
                await waiter.wait(job.source.call.wait_for_end, job.capture.latest_line)

    def read(self, job_id: str, offset: int | None = None, max_bytes: int = PAGE_BYTES) -> Result:
        job = self._job(job_id)
        capture, log = job.capture, job.log
        page = paging.read_page(log, job.cursor if offset is None else offset, max_bytes)
        job.cursor = page.end
        notes = [f"[bytes {page.start} to {page.end} of {log.size}]"]
        if page.end < log.size:
            notes.append(f"[{log.size - page.end} more bytes: call again, or give offset={page.end}]")
        elif line := capture.stdout.unfinished_line() + capture.stderr.unfinished_line():
            notes.append(f"[a line is still being written: {decoded(line)[-500:]}]")
        return _page_result(job, page, "(no new output)", notes, is_cut=page.end < log.size)

    async def search(self, job_id: str, text: str, offset: int | None, max_bytes: int) -> Result:
        job = self._job(job_id)
        size = job.log.size
        page = await paging.search(job.log, text, offset or 0, max_bytes)
        notes = [f"[searched bytes {page.start} to {page.end} of {size}; each line follows its offset]"]
        if page.end < size:
            notes.append(f"[there are more matches: search again with offset={page.end}]")
        return _page_result(job, page, "(no line contains that)", notes, is_cut=page.end < size)

    async def kill(self, job_id: str) -> Result:
        job = self._job(job_id)
        if isinstance(job.source, Run):
            call = job.source.call
            call.stop(Failure(Code.ABORTED, f"{call.name} was stopped by job_kill"))
            await call.wait_for_end()
        return _about(job, Result.of_text(_heading(job)))

    def _job(self, job_id: str) -> _Job:
        if job_id not in self._jobs:
            hint = f"Jobs end with the server, and only the last {MAX_FINISHED} finished ones are kept."
            raise Failure(Code.INVALID_ARGUMENT, "there is no job with that id", hint)
        return self._jobs[job_id]


def _state(job: _Job) -> str:
    if job.is_running:
        return "running"
    failure = job.outcome.failure
    if failure is None:
        return f"finished with exit code {job.outcome.exit_code}"
    return f"ended with {failure.code}: {job.outcome.secrets.hide(failure.message)}"


def _heading(job: _Job) -> str:
    return f"[job {job.outcome.job_id} ({job.tool}, {job.outcome.duration_ms / 1000:.1f} s): {_state(job)}]"


def _page_result(job: _Job, page: paging.Page, if_empty: str, notes: list[str], *, is_cut: bool) -> Result:
    if page.skipped:
        notes.append(f"[{page.skipped} bytes were dropped: they are no longer kept, or began inside a character]")
    result = Result.of_text(page.text or if_empty, "\n".join([_heading(job), *notes, *job.outcome.notices]))
    result.truncated = is_cut
    return _about(job, result)


def _about(job: _Job, result: Result) -> Result:
    outcome = job.outcome
    result.job_id, result.duration_ms = outcome.job_id, job.outcome.duration_ms
    if not job.is_running:
        result.exit_code, result.signal = outcome.exit_code, outcome.signal
        result.code = outcome.code
    return result
