"""A child in a session of its own, so that it has no terminal and its group can be signalled as one."""

import fcntl
import itertools
import os
import subprocess
import sys
import threading
from contextlib import suppress
from functools import cache

from customtools_mcp.process import tree
from customtools_mcp.process.child import Child, Command, Sink
from customtools_mcp.process.guardian import guardian

assert sys.platform != "win32"

_READ_BYTES = 1 << 16
_FLOOD_READ_BYTES = 1 << 18  # Larger reads leave the processor's cache, and cost memory to clean.
_FLOOD_PIPE_BYTES = 1 << 20
_YIELD_SECONDS = 0.001

_markers = (f"{os.getpid()}.{os.urandom(4).hex()}.{number}" for number in itertools.count())


class PosixChild(Child):
    def __init__(self, command: Command) -> None:
        super().__init__(command)
        self._marker = next(_markers)
        self._outputs: list[int] = []
        self._stdin: int | None = None
        guardian.start()

    def start(self) -> None:
        command = self._command
        theirs: list[int] = []
        try:
            for _ in ("stdout", "stderr"):
                reading, writing = os.pipe()
                self._outputs.append(reading)
                theirs.append(writing)
            if command.stdin is not None:
                reading, self._stdin = os.pipe()
                theirs.append(reading)
            self._popen = subprocess.Popen(
                command.argv,
                cwd=command.cwd,
                env={**command.env, "PWD": command.cwd, tree.MARKER_VARIABLE: self._marker},
                stdin=_null_device() if command.stdin is None else theirs[2],
                stdout=theirs[0],
                stderr=theirs[1],
                start_new_session=True,
            )
        except BaseException:
            theirs += self._outputs + ([] if self._stdin is None else [self._stdin])
            raise
        finally:
            for descriptor in theirs:
                os.close(descriptor)
        guardian.watch(self._popen.pid)

    def attend(self, stdout: Sink, stderr: Sink) -> None:
        self._sinks = dict(zip(self._outputs, (stdout, stderr), strict=True))
        for descriptor in self._sinks:
            os.set_blocking(descriptor, False)
            self._listen(descriptor, _READ_BYTES)
        if self._stdin is not None:
            os.set_blocking(self._stdin, False)
            self._unsent = memoryview(self._command.stdin or b"")
            self._loop.add_writer(self._stdin, self._feed, self._stdin)
        self._watch_for_exit()

    def _listen(self, descriptor: int, size: int) -> None:
        if descriptor in self._sinks:
            self._loop.add_reader(descriptor, self._read, descriptor, size)

    def _read(self, descriptor: int, size: int) -> None:
        try:
            data = os.read(descriptor, size)
        except BlockingIOError:
            return
        if not data:
            self._close_pipe(descriptor)
            return
        self._sinks[descriptor](data)
        if len(data) >= _READ_BYTES // 2:
            self._meet_flood(descriptor, size)

    def _meet_flood(self, descriptor: int, size: int) -> None:
        if self._command.yields:
            self._loop.remove_reader(descriptor)
            self._loop.call_later(_YIELD_SECONDS, self._listen, descriptor, size)
        elif size < _FLOOD_READ_BYTES and sys.platform == "linux":
            with suppress(OSError):  # The system may be out of pipe memory.
                fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _FLOOD_PIPE_BYTES)
            self._listen(descriptor, _FLOOD_READ_BYTES)

    def _close_pipe(self, descriptor: int) -> None:
        self._loop.remove_reader(descriptor)
        os.close(descriptor)
        del self._sinks[descriptor]
        if not self._sinks:
            self.drained.set()

    def _feed(self, descriptor: int) -> None:
        try:
            self._unsent = self._unsent[os.write(descriptor, self._unsent) :]
        except BlockingIOError:
            return
        except OSError:  # A program needn't read all of its input.
            self._unsent = self._unsent[:0]
        if not self._unsent:
            self._close_stdin()

    def _close_stdin(self) -> None:
        if self._stdin is not None:
            self._loop.remove_writer(self._stdin)
            os.close(self._stdin)
            self._stdin = None

    def _watch_for_exit(self) -> None:
        if sys.platform == "linux" and hasattr(os, "pidfd_open"):
            with suppress(OSError):  # Old kernels and some containers refuse.
                pidfd = os.pidfd_open(self._popen.pid)
                self._loop.add_reader(pidfd, self._reap, pidfd)
                return
        threading.Thread(target=self._wait_in_thread, daemon=True).start()

    def _wait_in_thread(self) -> None:
        self._popen.wait()
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._reap, None)

    def _reap(self, pidfd: int | None) -> None:
        if pidfd is not None:
            self._loop.remove_reader(pidfd)
            os.close(pidfd)
        self.returncode = self._popen.wait()
        self.exited.set()

    def group_lives(self) -> bool:
        return tree.group_lives(self._popen.pid)

    async def end_tree(self, grace: float, *, daemons_too: bool) -> None:
        await tree.end(self._popen.pid, self._marker if daemons_too else None, grace)

    async def release(self) -> None:
        self._close_stdin()
        guardian.forget(self._popen.pid)
        for descriptor in list(self._sinks):
            with suppress(OSError):
                if data := os.read(descriptor, _FLOOD_PIPE_BYTES):
                    self._sinks[descriptor](data)
            if _has_writer(descriptor):
                _discard_for_ever(descriptor)
            self._close_pipe(descriptor)


@cache
def _null_device() -> int:
    return os.open(os.devnull, os.O_RDONLY)


def _has_writer(descriptor: int) -> bool:
    try:
        return bool(os.read(descriptor, 1))
    except BlockingIOError:
        return True


def _discard_for_ever(descriptor: int) -> None:
    """Give the pipe a reader that outlives this server, or its writer would die of SIGPIPE."""
    os.set_blocking(descriptor, True)
    with suppress(OSError):
        subprocess.run(
            ["/bin/sh", "-c", "exec 3<&0; cat <&3 &"],
            stdin=descriptor,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={},
            start_new_session=True,
        )
