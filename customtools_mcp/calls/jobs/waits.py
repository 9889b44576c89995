"""Waiting for a job to end, to print a match, or to go quiet. Each gives up after `seconds`."""

import math
from collections.abc import Awaitable, Callable

import anyio

from customtools_mcp.calls.caller import Waiter
from customtools_mcp.calls.jobs.job import Job
from customtools_mcp.results.searching import Finder, Lookout

REPLY_SECONDS = 3

# How long a silence must last to be the end of a reply.
_AFTER_A_PROMPT = 0.02
_AFTER_A_LINE = 0.05  # From a program that shows no prompts.
_MIDWAY = 1.0  # From one that does, and hasn't shown the next.

_ECHO_BYTES = 1 << 18


async def for_end(job: Job, seconds: float, waiter: Waiter) -> None:
    if job.run:
        await _wait(job, job.run.call.wait_for_end, seconds, waiter)


async def for_match(job: Job, finder: Finder, offset: int, seconds: float, waiter: Waiter) -> str | None:
    """The first matching line from `offset` on. None if the job or the time ends without one."""
    lookout = Lookout(job.log, finder, offset)
    streams = (job.capture.stdout, job.capture.stderr)
    match = None

    async def watch() -> None:
        nonlocal match
        while True:
            run = job.run
            heard = run.activity.count if run else 0
            match = await lookout.look(*(stream.unfinished_line() for stream in streams))
            if match is not None or run is None:
                return
            await run.activity.after(heard)

    await _wait(job, watch, seconds, waiter)
    return match


class Reply:
    """What an interactive job prints from now on, in answer to `typed`, or as its greeting."""

    def __init__(self, job: Job, typed: str | None = None) -> None:
        self._job = job
        self._start = job.log.size
        self._prompt = b"" if typed is None else job.unfinished_line()
        self._shows_prompts = typed is None or bool(self._prompt)
        # Ctrl+C is echoed too, though it holds no line break.
        self._echoed_lines = 0 if typed is None else max(1, typed.count("\n"))
        self._heard = -1
        self._quiet_at = math.inf

    async def until_quiet(self, seconds: float, waiter: Waiter) -> bool:
        return await _wait(self._job, self._listen, seconds, waiter)

    async def _listen(self) -> None:
        while self._job.run:
            activity = self._job.run.activity
            if activity.count != self._heard:
                self._heard = activity.count
                self._quiet_at = anyio.current_time() + self._patience()
            with anyio.CancelScope(deadline=self._quiet_at):
                await activity.after(self._heard)
            if activity.count == self._heard:
                return

    def _patience(self) -> float:
        _, printed = self._job.log.read(self._start, _ECHO_BYTES)
        beyond_the_echo = printed.count(b"\n") - self._echoed_lines
        line = self._job.unfinished_line()
        if line and beyond_the_echo >= 0:
            return _AFTER_A_PROMPT
        if beyond_the_echo > 0:
            return _MIDWAY if self._shows_prompts else _AFTER_A_LINE
        if line and line != self._prompt:
            return _MIDWAY
        return math.inf  # It has not begun to answer.


async def _wait(job: Job, event: Callable[[], Awaitable[None]], seconds: float, waiter: Waiter) -> bool:
    with anyio.move_on_after(seconds):
        await waiter.wait(event, job.capture.latest_line)
        return True
    return False
