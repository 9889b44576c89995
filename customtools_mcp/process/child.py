"""A running program, whatever the system.

Output reaches the sinks through callbacks on the event loop. A task for each pipe would cost more than a spawn does.
"""

import asyncio
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import anyio

Sink = Callable[[bytes], None]

# After a kill, how long the pipes may take to give up what is in them.
LAST_OUTPUT_SECONDS = 0.25


class Command(NamedTuple):
    argv: Sequence[str]
    cwd: str
    env: Mapping[str, str]
    stdin: bytes | None = None
    quoting: Callable[[Sequence[str]], str] | None = None  # Windows: from argv to a command line.
    yields: bool = False  # Nobody is waiting for its output, so reading it must not slow other calls.

    def windows_line(self) -> str:
        return (self.quoting or subprocess.list2cmdline)(self.argv)


class Child(ABC):
    """Made on the event loop, started on any thread, and then attended on the loop."""

    def __init__(self, command: Command) -> None:
        self._command = command
        self._loop = asyncio.get_running_loop()
        self.returncode: int | None = None  # Negative for a signal.
        self.exited = asyncio.Event()
        self.drained = asyncio.Event()  # Both output pipes have ended.

    async def settle(self, grace: float) -> bool:
        """After an exit, give the rest of the group `grace` seconds, then stop it. True if it came to that."""
        if self.drained.is_set() and not self.group_lives():
            return False
        with anyio.move_on_after(grace):
            await until(lambda: not self.group_lives())
            await self.drained.wait()
        if not self.group_lives():
            return False
        await self.stop(grace, daemons_too=False)
        return True

    async def stop(self, grace: float, *, daemons_too: bool = True) -> None:
        """Ask the tree to end, kill it after `grace` seconds, and return once it is gone. Can't be cancelled."""
        with anyio.CancelScope(shield=True):
            await self.end_tree(grace, daemons_too=daemons_too)
            with anyio.move_on_after(LAST_OUTPUT_SECONDS):
                await self.exited.wait()
                await self.drained.wait()

    @abstractmethod
    def start(self) -> None:
        """Blocks until the program has been loaded."""

    @abstractmethod
    def attend(self, stdout: Sink, stderr: Sink) -> None:
        """Begin to feed it, read it and watch for its exit."""

    @abstractmethod
    def group_lives(self) -> bool:
        """Whether anything is left that didn't make itself a daemon."""

    @abstractmethod
    async def end_tree(self, grace: float, *, daemons_too: bool) -> None: ...

    @abstractmethod
    async def release(self) -> None:
        """Take the last output and let go. Whatever still runs lives on, and can still write."""


async def until(condition: Callable[[], bool]) -> None:
    """Poll, for what no system announces."""
    pause = 0.0005
    while not condition():
        await anyio.sleep(pause)
        pause = min(pause * 2, 0.05)
