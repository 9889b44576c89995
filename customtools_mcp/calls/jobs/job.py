"""One job: its log, its state, and how far each connection has read it."""

import time
from collections.abc import Hashable
from typing import Any, TypeAlias

from customtools_mcp.calls.run import Run
from customtools_mcp.failures import Code, Failure
from customtools_mcp.results.outcome import Outcome
from customtools_mcp.results.paging import PAGE_BYTES

Reader: TypeAlias = Hashable  # Stands for a connection.


class Job:
    """While its program runs it holds the run. Afterwards it is only the outcome and the log."""

    def __init__(self, tool: str, outcome: Outcome, *, run: Run | None = None, owner: Reader | None = None) -> None:
        assert outcome.capture is not None
        self.id = outcome.job_id
        self.tool = tool
        self.started_at = time.time() - outcome.duration_ms / 1000
        self.output_limit = run.plan.tool.output_limit if run else PAGE_BYTES
        self.capture = outcome.capture
        self.log = outcome.capture.merge()
        self.run = run
        self.owner = owner  # None if it is shared.
        self.is_cut_result = run is None
        self.cursors: dict[Reader, int] = {}
        self.end_was_read = False
        self._outcome = outcome

    @property
    def outcome(self) -> Outcome:
        return self.run.outcome() if self.run else self._outcome

    @property
    def state(self) -> str:
        if self.run:
            return "running"
        outcome = self._outcome
        if outcome.failure is None:
            return f"finished with exit code {outcome.exit_code}"
        return f"ended with {outcome.failure.code}: {outcome.secrets.hide(outcome.failure.message)}"

    def is_for(self, reader: Reader | None) -> bool:
        return self.owner is None or self.owner is reader

    def unfinished_line(self) -> bytes:
        return self.capture.stdout.unfinished_line() + self.capture.stderr.unfinished_line()

    def summary(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "tool": self.tool,
            "state": self.state,
            "running": self.run is not None,
            "startedAt": self.started_at,
            "durationMs": self.outcome.duration_ms,
            "outputBytes": self.log.size,
        }

    def finish(self, outcome: Outcome) -> None:
        assert self.run is not None
        self.run.activity.tell()
        self.run = None
        self._outcome = outcome

    def stop(self, reason: str) -> None:
        if self.run:
            self.run.call.stop(Failure(Code.ABORTED, f"{self.tool} was {reason}"))

    async def kill(self, reason: str) -> None:
        """Stop the job, and wait until it has ended."""
        self.stop(reason)
        if self.run:
            await self.run.call.wait_for_end()
