"""A running program, whatever the system.

    async with process.child_for(command, ...) as child:
        child.read_into(stdout, stderr)
        await child.exited.wait()
        await child.settle()

However the block is left, by an error or a cancellation too, the program's whole tree has ended by
then, and its descriptors are closed. The one exception is what `settle` or `spare` lets live.

Output reaches the sinks through callbacks on the event loop: a task for each pipe would cost more
than the spawn.
"""

import asyncio
import errno
import subprocess
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Self

import anyio

from customtools_mcp.failures import Code, Failure

Sink = Callable[[bytes], None]

CTRL_C = "\x03"
CTRL_D = "\x04"

# After a kill, how long the pipes may take to give up what is in them.
LAST_OUTPUT_SECONDS = 0.25

_COMMAND_LINE_TOO_LONG = 206  # Windows
_OUT_OF_RESOURCES = (errno.EAGAIN, errno.EMFILE, errno.ENFILE, errno.ENOMEM)

_starters = ThreadPoolExecutor(4)


class Command(NamedTuple):
    argv: Sequence[str]
    cwd: str
    env: Mapping[str, str]
    stdin: bytes | None = None
    quoting: Callable[[Sequence[str]], str] | None = None  # Windows: from argv to a command line.
    yields: bool = False  # Nobody waits for its output, so reading it must not slow other calls.
    umask: int = -1  # -1 is this process's own.
    terminal: bool = False  # Set by `on_terminal`.
    shown: tuple[str, ...] = ()  # Private folders that a sandbox must let this program read.
    descriptors: tuple[int, ...] = ()  # POSIX: it inherits these too. The caller closes them.
    grace: float = 0  # The seconds that a sandbox gives what the program leaves running.
    spawned: Any = None  # POSIX: its `Spawned`, if that was started ahead of the call.

    def windows_line(self) -> str:
        return (self.quoting or subprocess.list2cmdline)(self.argv)


class Child(ABC):
    def __init__(self, command: Command, grace: float, has_company: bool) -> None:
        self._grace = grace  # Seconds between asking the tree to end and killing it.
        self.pid = 0  # POSIX, once it has started. It leads a session.
        self.returncode: int | None = None  # Negative for a signal.
        self.exited = asyncio.Event()
        self._drained = asyncio.Event()  # Its output has ended.
        self._command = command
        self._has_company = has_company
        self._loop = asyncio.get_running_loop()
        self._must_be_stopped = True

    async def __aenter__(self) -> Self:
        """Can't be cancelled. With other calls under way, a thread waits for the program to load."""
        try:
            if self._has_company and not self._command.spawned:
                await self._start_on_a_thread()
            else:
                self._start()
        except (OSError, UnicodeError, RuntimeError) as error:
            raise _failure_to_start(self._command, error) from None
        return self

    async def __aexit__(self, *_error: object) -> None:
        try:
            if self._must_be_stopped:
                await self._stop(daemons_too=True)
        finally:
            await self._release()

    def left_nothing(self) -> bool:
        """After an exit: whether its output has ended, and its group with it."""
        return self._drained.is_set() and not self._group_lives()

    async def settle(self) -> bool:
        """After an exit, give the rest of the group its grace, then stop it. True if it came to that."""
        with anyio.move_on_after(self._grace):
            await self._drained.wait()  # First, since it is announced, and the rest is polled.
            await until(lambda: not self._group_lives())
        lingers = self._group_lives()
        if lingers:
            await self._stop(daemons_too=False)
        self.spare()
        return lingers

    def spare(self) -> None:
        """After an exit, let whatever it left running live on."""
        self._must_be_stopped = False

    def type(self, text: str) -> None:
        """As on a keyboard. Raises Failure if the text wouldn't arrive whole."""
        raise NotImplementedError("only a child on a terminal takes input")

    async def _start_on_a_thread(self) -> None:
        claim, done = threading.Lock(), asyncio.Event()
        errors: list[BaseException] = []

        def start() -> None:
            if claim.acquire(blocking=False):
                try:
                    self._start()
                except BaseException as error:
                    errors.append(error)
                self._loop.call_soon_threadsafe(done.set)

        try:
            _starters.submit(start)
        except RuntimeError:
            # Out of threads. The pool has queued the work all the same, and must not run it unwatched.
            if claim.acquire(blocking=False):
                raise
        with anyio.CancelScope(shield=True):
            await done.wait()
        if errors:
            raise errors.pop()

    async def _stop(self, *, daemons_too: bool) -> None:
        with anyio.CancelScope(shield=True):
            await self._end_tree(daemons_too=daemons_too)
            with anyio.move_on_after(LAST_OUTPUT_SECONDS):
                await self.exited.wait()
                await self._drained.wait()

    @abstractmethod
    def read_into(self, stdout: Sink, stderr: Sink) -> None:
        """Begin to feed it, read it and watch for its exit."""

    @abstractmethod
    def has_exited(self) -> bool:
        """Asks the system, which may know before `exited` is set."""

    @abstractmethod
    def _start(self) -> None:
        """Blocks until the program has been loaded. Runs on any thread."""

    @abstractmethod
    def _group_lives(self) -> bool:
        """Whether anything is left that didn't make itself a daemon."""

    @abstractmethod
    async def _end_tree(self, *, daemons_too: bool) -> None: ...

    @abstractmethod
    async def _release(self) -> None:
        """Take the last output and let go. Whatever still runs lives on, and can still write."""


async def until(condition: Callable[[], bool]) -> None:
    """Poll, for what no system announces."""
    pause = 0.0005
    while not condition():
        await anyio.sleep(pause)
        pause = min(pause * 2, 0.05)


def unread_input() -> Failure:
    message = "the program has not read the last input yet, so nothing was typed"
    return Failure(Code.BUSY, message, "Wait with job_output, or end it with job_kill.")


def _failure_to_start(command: Command, error: Exception) -> Failure:
    if isinstance(error, UnicodeError):
        message = "a value holds characters that the server's locale can't pass to a program"
        return Failure(Code.INVALID_ARGUMENT, message, "Ask the user to start the server in a UTF-8 locale.")
    if not isinstance(error, OSError):
        error = OSError(errno.EAGAIN, str(error))
    if error.errno == errno.E2BIG or getattr(error, "winerror", None) == _COMMAND_LINE_TOO_LONG:
        message = "the arguments are over this system's limit on argv and the environment"
        hint = "Pass fewer or shorter values. A tool can take a large one on stdin."
        return Failure(Code.INVALID_ARGUMENT, message, hint)
    message = f"{command.argv[0]} could not be started: {error.strerror}"
    if error.errno in _OUT_OF_RESOURCES:
        hint = "The server is at a limit on open files, processes or memory. Call again when other work has ended."
        return Failure(Code.SPAWN_FAILED, message, hint)
    return Failure(Code.SPAWN_FAILED, message)
