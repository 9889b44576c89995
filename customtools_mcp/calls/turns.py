"""Who may run now. Calls start in the order that they came, as far as their tools and `maxConcurrent` allow."""

from customtools_mcp.calls.call import Call
from customtools_mcp.calls.caller import Waiter
from customtools_mcp.failures import Code, Failure

MAX_WAITING = 256
MAX_JOBS = 16


class Turns:
    def __init__(self) -> None:
        self.max_concurrent = 1
        self._waiting: list[Call] = []
        self._holders: dict[str, list[Call]] = {}  # By tool.
        self._foreground: set[Call] = set()
        self._jobs: set[Call] = set()

    async def take(self, call: Call, waiter: Waiter) -> bool:
        """Return once the call may start, or is stopped. True if it had to wait."""
        if self._try(call):
            return False
        if len(self._waiting) >= MAX_WAITING:
            raise Failure(Code.BUSY, f"{MAX_WAITING} calls are already waiting, this one for {self._obstacle(call)}")
        self._waiting.append(call)
        try:
            with call.stoppable(call.plan.tool.timeout_ms / 1000):
                await waiter.wait(call.granted.wait, lambda: f"waiting for {self._obstacle(call)}")
        finally:
            if not call.granted.is_set():
                self._waiting.remove(call)
        if not call.granted.is_set():
            call.stop(Failure(Code.BUSY, f"waited {call.plan.tool.timeout_ms} ms for {self._obstacle(call)}"))
        return True

    def detach(self, call: Call) -> bool:
        """Count a running call as a job from now on, if there is room for one."""
        if len(self._jobs) >= MAX_JOBS:
            return False
        self._foreground.discard(call)
        self._jobs.add(call)
        self.advance()
        return True

    def release(self, call: Call) -> None:
        if call.granted.is_set():
            self._foreground.discard(call)
            self._jobs.discard(call)
            self._holders[call.name].remove(call)
            if not self._holders[call.name]:
                del self._holders[call.name]
            self.advance()

    def advance(self) -> None:
        for call in list(self._waiting):
            try:
                if call.outcome.failure is None and self._try(call):
                    self._waiting.remove(call)
            except Failure as busy:
                call.stop(busy)

    def _try(self, call: Call) -> bool:
        """Grant the turn if it is free. Fail if a job is in the way, since that could take for ever."""
        if holder := self._holder_against(call):
            if holder in self._jobs and holder.outcome.failure is None:
                job_id = holder.outcome.job_id
                hint = f'Wait with job_output(job_id="{job_id}", wait_ms=30000), or end it with job_kill.'
                raise Failure(Code.BUSY, f"{call.name} runs one call at a time, and job {job_id} is running", hint)
            return False
        if call.plan.background and len(self._jobs) >= MAX_JOBS:
            raise Failure(Code.BUSY, f"{MAX_JOBS} jobs are running, which is the most", "End one with job_kill.")
        if not call.plan.background and len(self._foreground) >= self.max_concurrent:
            return False
        (self._jobs if call.plan.background else self._foreground).add(call)
        self._holders.setdefault(call.name, []).append(call)
        call.granted.set()
        return True

    def _holder_against(self, call: Call) -> Call | None:
        for holder in self._holders.get(call.name, ()):
            is_draining = holder.outcome.code is Code.TOOL_RELOADING
            if is_draining or "exclusive" in (call.plan.tool.concurrency, holder.plan.tool.concurrency):
                return holder
        return None

    def _obstacle(self, call: Call) -> str:
        if self._holder_against(call):
            return f"an earlier call of {call.name}, which runs one call at a time"
        return f"one of the {self.max_concurrent} places that `maxConcurrent` allows"
