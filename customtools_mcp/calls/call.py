"""One call, and the phases that it goes through.

    CLEARING ──▶ QUEUED ──▶ RUNNING ──▶ JOB
      │  ▲
      ▼  │                 and from any of them ──▶ ENDED
     ASKING

CLEARING   It is planned, and its credentials and fence are fetched. It has its place in line.
ASKING     A person is being asked. Later calls may pass it.
QUEUED     It waits for its turn, or has just got it.
RUNNING    Its program runs, and its caller waits.
JOB        Its program runs, and nobody waits.
ENDED      Its program is gone, and its turn is given back.

Being stopped is not a phase. `stop` notes the reason and interrupts whatever the call waits for, and the call then
makes its own way to ENDED.
"""

import math
import os
import time
from collections.abc import Callable, Mapping
from enum import Enum, auto

import anyio

from customtools_mcp.calls.prepared_call import PreparedCall
from customtools_mcp.definitions.documents import Definition
from customtools_mcp.failures import Code, Failure
from customtools_mcp.state.history import Approval


class Phase(Enum):
    CLEARING = auto()
    ASKING = auto()
    QUEUED = auto()
    RUNNING = auto()
    JOB = auto()
    ENDED = auto()


_NEXT = {
    Phase.CLEARING: (Phase.QUEUED, Phase.ASKING, Phase.ENDED),
    Phase.ASKING: (Phase.CLEARING, Phase.ENDED),
    Phase.QUEUED: (Phase.RUNNING, Phase.ENDED),
    Phase.RUNNING: (Phase.ENDED, Phase.JOB),
    Phase.JOB: (Phase.ENDED,),
    Phase.ENDED: (),
}


class Call:
    def __init__(self, definition: Definition, arguments: Mapping[str, object], client: str | None = None) -> None:
        self.id = os.urandom(10).hex()  # Its job id, if its output comes to be kept.
        self.definition = definition
        self.name = definition.tool.name
        self.arguments = arguments
        self.client = client
        self.approval = Approval.NOT_ASKED  # What became of its last question.
        self.prepared: PreparedCall | None = None  # Once it is admitted.
        self.hosts: list[str] = []  # Those that it has reached through the proxy.
        self.on_new_host: Callable[[Call], None] | None = None
        self.phase = Phase.CLEARING
        self.failure: Failure | None = None
        self._began = time.monotonic()
        self._scope: anyio.CancelScope | None = None
        self._ended: anyio.Event | None = None  # Made for the first who waits. For most calls nobody does.

    @property
    def elapsed_ms(self) -> int:
        return round((time.monotonic() - self._began) * 1000)

    def note_stored_yes(self) -> None:
        """Note that an earlier yes spared it a question. A question that was put counts for more."""
        if self.approval is Approval.NOT_ASKED:
            self.approval = Approval.STORED

    def note_host(self, host: str) -> None:
        if host not in self.hosts:
            self.hosts.append(host)
            if self.on_new_host:
                self.on_new_host(self)

    def enter(self, phase: Phase) -> None:
        assert phase in _NEXT[self.phase], f"a call can't go from {self.phase.name} to {phase.name}"
        self.phase = phase
        if phase is Phase.ENDED and self._ended:
            self._ended.set()

    async def wait_for_end(self) -> None:
        if self.phase is not Phase.ENDED:
            self._ended = self._ended or anyio.Event()
            await self._ended.wait()

    def stop(self, reason: Failure) -> None:
        """End it, wherever it is. The first reason stands."""
        if self.failure is None and self.phase is not Phase.ENDED:
            self.failure = reason
            if self._scope:
                self._scope.cancel()

    def cancel(self) -> None:
        self.stop(Failure(Code.ABORTED, f"{self.name} was cancelled"))

    def stoppable(self, seconds: float = math.inf) -> anyio.CancelScope:
        """A scope that `stop` cancels."""
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + seconds)
        if self.failure:
            self._scope.cancel()
        return self._scope

    def raise_if_stopped(self) -> None:
        if self.failure:
            raise self.failure
