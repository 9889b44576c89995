"""Calls whose output can be read later: background jobs, detached calls, and results that were too long to show."""

from dataclasses import dataclass
from typing import Any

import anyio

from customtools_mcp.calls.call import Call
from customtools_mcp.calls.caller import Waiter
from customtools_mcp.failures import Code, Failure
from customtools_mcp.results import paging
from customtools_mcp.results.characters import decoded
from customtools_mcp.results.result import Result
from customtools_mcp.results.store import Store

MAX_FINISHED = 64
MAX_FINISHED_BYTES = 256_000_000
PAGE_BYTES = 30_000


@dataclass
class _Job:
    call: Call
    log: Store
    cursor: int = 0


class Jobs:
    def __init__(self) -> None:
        self._jobs: dict[str, _Job] = {}  # In the order of their last change.

    def keep(self, call: Call) -> None:
        """Start or go on keeping a call, and let the oldest finished ones go if they are over the budget."""
        job_id = call.outcome.job_id
        self._jobs[job_id] = self._jobs.pop(job_id) if job_id in self._jobs else _Job(call, call.capture.merge())
        finished = [job for job in self._jobs.values() if job.call.ended.is_set()]
        held = sum(job.log.footprint for job in finished)
        while len(finished) > 1 and (len(finished) > MAX_FINISHED or held > MAX_FINISHED_BYTES):
            oldest = finished.pop(0)
            held -= oldest.log.footprint
            oldest.call.capture.discard()
            del self._jobs[oldest.call.outcome.job_id]

    def clear(self) -> None:
        while self._jobs:
            self._jobs.popitem()[1].call.capture.discard()

    def summaries(self) -> list[dict[str, Any]]:
        return [
            {
                "id": job_id,
                "tool": job.call.name,
                "state": _state(job.call),
                "running": not job.call.ended.is_set(),
                "durationMs": job.call.elapsed_ms,
                "outputBytes": job.log.size,
            }
            for job_id, job in self._jobs.items()
        ]

    async def wait(self, job_id: str, milliseconds: int, waiter: Waiter) -> None:
        call = self._job(job_id).call
        with anyio.move_on_after(milliseconds / 1000):
            await waiter.wait(call.ended.wait, call.capture.latest_line)

    def read(self, job_id: str, offset: int | None = None, max_bytes: int = PAGE_BYTES) -> Result:
        job = self._job(job_id)
        capture, log = job.call.capture, job.log
        page = paging.read_page(log, job.cursor if offset is None else offset, max_bytes)
        job.cursor = page.end
        notes = [f"[bytes {page.start} to {page.end} of {log.size}]"]
        if page.end < log.size:
            notes.append(f"[{log.size - page.end} more bytes: call again, or give offset={page.end}]")
        elif line := capture.stdout.unfinished_line() + capture.stderr.unfinished_line():
            notes.append(f"[a line is still being written: {decoded(line)[-500:]}]")
        return _page_result(job.call, page, "(no new output)", notes, is_cut=page.end < log.size)

    async def search(self, job_id: str, text: str, offset: int | None, max_bytes: int) -> Result:
        job = self._job(job_id)
        size = job.log.size
        page = await paging.search(job.log, text, offset or 0, max_bytes)
        notes = [f"[searched bytes {page.start} to {page.end} of {size}; each line follows its offset]"]
        if page.end < size:
            notes.append(f"[there are more matches: search again with offset={page.end}]")
        return _page_result(job.call, page, "(no line contains that)", notes, is_cut=page.end < size)

    async def kill(self, job_id: str) -> Result:
        call = self._job(job_id).call
        call.stop(Failure(Code.ABORTED, f"{call.name} was stopped by job_kill"))
        await call.ended.wait()
        return _about(call, Result.of_text(_heading(call)))

    def _job(self, job_id: str) -> _Job:
        if job_id not in self._jobs:
            hint = f"Jobs end with the server, and only the last {MAX_FINISHED} finished ones are kept."
            raise Failure(Code.INVALID_ARGUMENT, "there is no job with that id", hint)
        return self._jobs[job_id]


def _state(call: Call) -> str:
    if not call.ended.is_set():
        return "running"
    failure = call.outcome.failure
    if failure is None:
        return f"finished with exit code {call.outcome.exit_code}"
    return f"ended with {failure.code}: {call.outcome.secrets.hide(failure.message)}"


def _heading(call: Call) -> str:
    return f"[job {call.outcome.job_id} ({call.name}, {call.elapsed_ms / 1000:.1f} s): {_state(call)}]"


def _page_result(call: Call, page: paging.Page, if_empty: str, notes: list[str], *, is_cut: bool) -> Result:
    if page.skipped:
        notes.append(f"[{page.skipped} bytes were dropped: they are no longer kept, or began inside a character]")
    result = Result.of_text(page.text or if_empty, "\n".join([_heading(call), *notes, *call.outcome.notices]))
    result.truncated = is_cut
    return _about(call, result)


def _about(call: Call, result: Result) -> Result:
    outcome = call.outcome
    result.job_id, result.duration_ms = outcome.job_id, call.elapsed_ms
    if call.ended.is_set():
        result.exit_code, result.signal = outcome.exit_code, outcome.signal
        result.code = outcome.code
    return result
