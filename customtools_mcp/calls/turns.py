"""Deciding which calls may run now.

Calls start in the order that they came, as far as their tools and `maxConcurrent` allow. A call
gets its turn in this runner first. If it must run alone, it then takes the same turn among the
other servers.
"""

import logging
from dataclasses import dataclass

import anyio

from customtools_mcp.calls.call import Call, Phase
from customtools_mcp.calls.caller import Waiter
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.plan import Plan
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.shared_turns import SharedTurn

MAX_WAITING = 256
MAX_JOBS = 16
_POLL_SECONDS = 0.01  # No system announces that a file's lock is free.

log = logging.getLogger(__name__)


@dataclass(eq=False, slots=True)
class _Turn:
    call: Call
    lock: str | None  # Calls with the same one run one at a time.
    is_job: bool
    granted: anyio.Event | None = None  # Only for one that has to wait.
    shared: SharedTurn | None = None

    def excludes(self, other: "_Turn") -> bool:
        if self.call.name != other.call.name:
            return self.lock is not None and self.lock == other.lock
        failure = self.call.failure
        is_draining = failure is not None and failure.code is Code.TOOL_RELOADING
        return is_draining or self.lock is not None or other.lock is not None


class Turns:
    def __init__(self, max_concurrent: int, workspace: Workspace, folders: Folders) -> None:
        self._max_concurrent = max_concurrent
        self._workspace = workspace
        self._folders = folders
        self._line: dict[Call, _Turn] = {}  # In the order of arrival.
        self._held: dict[Call, _Turn] = {}
        self._jobs = 0  # Among those that are held.

    def set_limit(self, max_concurrent: int) -> None:
        self._max_concurrent = max_concurrent
        self.advance()

    def join(self, call: Call, plan: Plan | None = None) -> None:
        """Keep a place in line for the call while it is cleared. `release` must follow.

        A call that joins again, once it has its plan, keeps its place.
        """
        tool = plan.tool if plan else call.definition.tool
        lock = None
        if tool.lock is not None:
            lock = f"lock {tool.lock}"
        elif tool.concurrency == "exclusive":
            lock = f"tool {tool.name}"
        self._line[call] = _Turn(call, lock, is_job=plan is not None and plan.background)

    async def take(self, call: Call, waiter: Waiter) -> bool:
        """Wait until the call may start. Return True if it had to wait."""
        turn = self._line[call]
        if self._try_here(turn) and self._try_elsewhere(turn):
            return False
        waiting = sum(each.granted is not None for each in self._line.values())
        if call in self._line and waiting >= MAX_WAITING:
            obstacle = self._obstacle(turn)
            message = f"{MAX_WAITING} calls are already waiting, this one for {obstacle}"
            raise Failure(Code.BUSY, message)

        timeout_ms = call.definition.tool.timeout_ms
        with call.stoppable(timeout_ms / 1000):
            await waiter.wait(lambda: self._wait(turn), lambda: f"waiting for {self._obstacle(turn)}")
            return True
        call.raise_if_stopped()
        raise Failure(Code.BUSY, f"waited {timeout_ms} ms for {self._obstacle(turn)}")

    def detach(self, call: Call) -> bool:
        """Count a running call as a job from now on, if there is room for one."""
        if self._jobs >= MAX_JOBS:
            return False
        turn = self._held[call]
        turn.is_job = True
        self._jobs += 1
        if turn.shared:
            turn.shared.mark_as_job(_label(call))
        self.advance()
        return True

    def release(self, call: Call) -> None:
        """Give up the call's turn, or its place in line."""
        self._line.pop(call, None)
        turn = self._held.pop(call, None)
        if turn and turn.is_job:
            self._jobs -= 1
        if turn and turn.shared:
            turn.shared.close()
        self.advance()

    def advance(self) -> None:
        """Grant the turns that have come free."""
        for turn in list(self._line.values()):
            try:
                if turn.granted and turn.call.failure is None and self._try_here(turn):
                    turn.granted.set()
            except Failure as busy:
                turn.call.stop(busy)

    async def _wait(self, turn: _Turn) -> None:
        if turn.call in self._line:
            turn.granted = turn.granted or anyio.Event()
            await turn.granted.wait()
        while not self._try_elsewhere(turn):
            await anyio.sleep(_POLL_SECONDS)

    def _try_here(self, turn: _Turn) -> bool:
        """Grant the turn if it is free. Fail if a job is in the way, as that may never end."""
        ahead = self._ahead_of(turn)
        if ahead:
            if ahead.is_job and ahead.call in self._held and ahead.call.failure is None:
                raise _behind_a_job(turn.call, ahead.call)
            return False
        if turn.is_job:
            if self._jobs >= MAX_JOBS:
                message = f"{MAX_JOBS} jobs are running, which is the most"
                raise Failure(Code.BUSY, message, "End one with job_kill.")
            self._jobs += 1
        elif len(self._held) - self._jobs >= self._max_concurrent:
            return False
        self._held[turn.call] = self._line.pop(turn.call)
        return True

    def _try_elsewhere(self, turn: _Turn) -> bool:
        if turn.lock is None:
            return True
        try:
            if turn.shared is None:
                turn.shared = SharedTurn(self._workspace.path, turn.lock, self._folders)
            if turn.shared.try_take():
                if turn.is_job:
                    turn.shared.mark_as_job(_label(turn.call))
                return True
            job = turn.shared.job_in_the_way()
        except OSError as error:  # A full or read-only disk must not fail every call.
            log.warning("%s takes turns in this server only: %s", turn.call.name, error)
            return True
        if job:
            raise _behind_a_job_elsewhere(turn.call, job)
        return False

    def _ahead_of(self, turn: _Turn) -> _Turn | None:
        for holder in self._held.values():
            if holder.excludes(turn):
                return holder
        for earlier in self._line.values():
            if earlier is turn:
                break
            is_ready = earlier.call.phase is not Phase.ASKING and earlier.call.failure is None
            if is_ready and earlier.excludes(turn):
                return earlier
        return None

    def _obstacle(self, turn: _Turn) -> str:
        if turn.call in self._held:
            return f"a call in another server, since {turn.call.name} runs one call at a time"
        ahead = self._ahead_of(turn)
        if ahead is None:
            return f"one of the {self._max_concurrent} places that `maxConcurrent` allows"
        if ahead.call.name == turn.call.name:
            return f"an earlier call of {turn.call.name}, which runs one call at a time"
        return f"a call of {ahead.call.name}, which has the same {turn.lock}"


def _label(job: Call) -> str:
    """Return what other servers are told of a job that holds a turn."""
    return f"{job.name} {job.id}"


def _behind_a_job_elsewhere(call: Call, label: str) -> Failure:
    tool, _, job_id = label.partition(" ")  # A server of 0.2.0 gives no id.
    rule = f"{call.name} runs one call at a time"
    message = f"{rule}, and a job of {tool} is running in another server"
    hint = (
        "Nothing ran. The user can see that job with `customtools-mcp jobs`, "
        f"and end it with `customtools-mcp jobs kill {job_id or 'ID'}`."
    )
    return Failure(Code.BUSY, message, hint)


def _behind_a_job(call: Call, job: Call) -> Failure:
    rule = "runs one call at a time" if job.name == call.name else f"takes turns with {job.name}"
    hint = f'Wait with job_output(job_id="{job.id}", wait_ms=30000), or end it with job_kill.'
    return Failure(Code.BUSY, f"{call.name} {rule}, and job {job.id} is running", hint)
