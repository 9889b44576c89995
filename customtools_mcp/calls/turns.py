"""Who may run now. Calls start in the order that they came, as far as their tools and `maxConcurrent` allow."""

from dataclasses import dataclass

import anyio

from customtools_mcp.calls.call import Call
from customtools_mcp.calls.caller import Waiter
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.plan import Plan

MAX_WAITING = 256
MAX_JOBS = 16


@dataclass(eq=False)
class _Turn:
    call: Call
    is_exclusive: bool
    is_job: bool
    granted: anyio.Event | None = None  # Only for one that has to wait.


class Turns:
    def __init__(self, max_concurrent: int) -> None:
        self._max_concurrent = max_concurrent
        self._waiting: list[_Turn] = []
        self._held: dict[Call, _Turn] = {}

    def set_limit(self, max_concurrent: int) -> None:
        self._max_concurrent = max_concurrent
        self._advance()

    async def take(self, call: Call, plan: Plan, waiter: Waiter) -> bool:
        """Return once the call may start, or is stopped. True if it had to wait."""
        turn = _Turn(call, plan.tool.concurrency == "exclusive", plan.background)
        if self._try(turn):
            return False
        if len(self._waiting) >= MAX_WAITING:
            raise Failure(Code.BUSY, f"{MAX_WAITING} calls are already waiting, this one for {self._obstacle(turn)}")
        turn.granted = anyio.Event()
        self._waiting.append(turn)
        try:
            with call.stoppable(plan.tool.timeout_ms / 1000):
                await waiter.wait(turn.granted.wait, lambda: f"waiting for {self._obstacle(turn)}")
        finally:
            if call not in self._held:
                self._waiting.remove(turn)
        if call not in self._held:
            call.stop(Failure(Code.BUSY, f"waited {plan.tool.timeout_ms} ms for {self._obstacle(turn)}"))
        return True

    def detach(self, call: Call) -> bool:
        """Count a running call as a job from now on, if there is room for one."""
        if self._job_count() >= MAX_JOBS:
            return False
        self._held[call].is_job = True
        self._advance()
        return True

    def release(self, call: Call) -> None:
        if self._held.pop(call, None):
            self._advance()

    def _advance(self) -> None:
        for turn in list(self._waiting):
            try:
                if turn.granted and turn.call.failure is None and self._try(turn):
                    self._waiting.remove(turn)
                    turn.granted.set()
            except Failure as busy:
                turn.call.stop(busy)

    def _try(self, turn: _Turn) -> bool:
        """Grant the turn if it is free. Fail if a job is in the way, since that could take for ever."""
        holder = self._holder_against(turn)
        if holder:
            if holder.is_job and holder.call.failure is None:
                job_id = holder.call.id
                hint = f'Wait with job_output(job_id="{job_id}", wait_ms=30000), or end it with job_kill.'
                raise Failure(Code.BUSY, f"{turn.call.name} runs one call at a time, and job {job_id} is running", hint)
            return False
        jobs = self._job_count()
        if turn.is_job and jobs >= MAX_JOBS:
            raise Failure(Code.BUSY, f"{MAX_JOBS} jobs are running, which is the most", "End one with job_kill.")
        if not turn.is_job and len(self._held) - jobs >= self._max_concurrent:
            return False
        self._held[turn.call] = turn
        return True

    def _job_count(self) -> int:
        return sum(turn.is_job for turn in self._held.values())

    def _holder_against(self, turn: _Turn) -> _Turn | None:
        for holder in self._held.values():
            if holder.call.name == turn.call.name:
                is_draining = holder.call.failure is not None and holder.call.failure.code is Code.TOOL_RELOADING
                if is_draining or turn.is_exclusive or holder.is_exclusive:
                    return holder
        return None

    def _obstacle(self, turn: _Turn) -> str:
        if self._holder_against(turn):
            return f"an earlier call of {turn.call.name}, which runs one call at a time"
        return f"one of the {self._max_concurrent} places that `maxConcurrent` allows"
