"""Calls whose output can be read later: jobs, and results that were too long to show."""

from collections.abc import Callable
from typing import Any

from customtools_mcp.calls.jobs.job import Job, Reader
from customtools_mcp.calls.run import Run
from customtools_mcp.failures import Code, Failure
from customtools_mcp.results.outcome import Outcome

MAX_FINISHED = 64  # Of jobs, and as many again of cut results.
MAX_FINISHED_BYTES = 256_000_000


class Jobs:
    """One runner's. Its connections share the jobs, but a cut result is only its own caller's."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self._jobs: dict[str, Job] = {}  # In the order of their last change.
        self._on_change = on_change

    def add(self, run: Run) -> Job:
        job = Job(run.call.name, run.outcome(), run=run)
        self._jobs[job.id] = job
        self._on_change()
        return job

    def keep(self, tool: str, outcome: Outcome, reader: Reader) -> None:
        """Note that a job has finished, or keep a call's cut result for its `reader`."""
        job = self._jobs.pop(outcome.job_id, None)
        if job:
            job.finish(outcome)
        else:
            job = Job(tool, outcome, owner=reader)
        self._jobs[job.id] = job
        self._make_room(newest=job)
        self._on_change()

    def find(self, job_id: str, reader: Reader) -> Job:
        job = self._jobs.get(job_id)
        if job is None or not job.is_for(reader):
            hint = f"Jobs end with the server, and only the last {MAX_FINISHED} finished ones are kept."
            raise Failure(Code.INVALID_ARGUMENT, "there is no job with that id", hint)
        return job

    def shared(self, job_id: str) -> Job | None:
        """Return the job with this id, unless it is one connection's cut result."""
        job = self._jobs.get(job_id)
        return job if job and job.is_for(None) else None

    def summaries(self, reader: Reader | None = None) -> list[dict[str, Any]]:
        return [job.summary() for job in self._jobs.values() if job.is_for(reader)]

    def forget(self, reader: Reader) -> None:
        """Let go of all that was kept for a connection that has closed."""
        for job in list(self._jobs.values()):
            job.cursors.pop(reader, None)
            if job.owner is reader:
                self._discard(job)

    def close(self) -> None:
        for job in list(self._jobs.values()):
            self._discard(job)

    def _make_room(self, newest: Job) -> None:
        """Cut results go first, then jobs whose end has been read, and the oldest of each first."""
        older = [job for job in self._jobs.values() if job.run is None and job is not newest]
        older.sort(key=lambda job: (not job.is_cut_result, not job.end_was_read))
        of_its_kind = [job for job in older if job.is_cut_result == newest.is_cut_result]
        if len(of_its_kind) >= MAX_FINISHED:
            older.remove(of_its_kind[0])
            self._discard(of_its_kind[0])
        held = sum(job.log.footprint for job in [*older, newest])
        for job in older:
            if held <= MAX_FINISHED_BYTES:
                break
            held -= job.log.footprint
            self._discard(job)

    def _discard(self, job: Job) -> None:
        job.log.close()
        del self._jobs[job.id]
