"""What the pipeline needs from whoever made a call."""

import time
from collections.abc import Awaitable, Callable
from typing import Protocol

import anyio

from customtools_mcp.state.approvals import Answer, Request

_REPORT_SECONDS = 0.5
_HEARTBEAT_SECONDS = 9


class Caller(Protocol):
    @property
    def client(self) -> str | None:
        """The name and version that the client gave for itself, if it gave any."""

    @property
    def can_ask(self) -> bool: ...

    @property
    def wants_progress(self) -> bool: ...

    @property
    def takes_tasks(self) -> bool:
        """Whether it waits for a job's end by itself, and then wakes its model."""

    async def ask(self, request: Request) -> Answer:
        """Put the request to a person. May raise Deferred or Unanswered."""

    async def progress(self, seconds: float, message: str) -> None: ...


class Deferred(Exception):
    """The question has gone out, and the same call will be made again with its answer."""


class Unanswered(Exception):
    """The client could not put the question to a person."""


class Waiter:
    """Waits on a caller's behalf, and keeps it informed."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self._began = self._reported_at = time.monotonic()
        self._reported = ""

    async def wait(self, event: Callable[[], Awaitable[object]], describe: Callable[[], str]) -> None:
        """`event` must bear being interrupted and awaited again."""
        if not self.caller.wants_progress:
            await event()
            return
        while True:
            with anyio.move_on_after(_REPORT_SECONDS):
                await event()
                return
            now, message = time.monotonic(), describe()
            if message != self._reported or now - self._reported_at > _HEARTBEAT_SECONDS:
                self._reported, self._reported_at = message, now
                await self.caller.progress(round(now - self._began, 1), message or "running")
