"""A child in a session of its own, so that it lacks our terminal and its group can be signalled as one."""

import asyncio
import fcntl
import itertools
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cache

from customtools_mcp.pacing import rest_after
from customtools_mcp.process import drain, family, guardian, stopping, tripwire
from customtools_mcp.process.child import Child, Command, Sink

assert sys.platform != "win32"

_READ_BYTES = 1 << 16
_FLOOD_READ_BYTES = 1 << 18  # Larger reads leave the processor's cache, and cost memory to clean.
_FLOOD_PIPE_BYTES = 1 << 20
_YIELD_SECONDS = 0.001
_POLL_SECONDS = 0.02
_BRIEF_SECONDS = 0.02  # A call that ends sooner is spared the cost of a tripwire.
_MARKER_PREFIX = f"{os.getpid()}.{os.urandom(4).hex()}"

_numbers = itertools.count()


class Spawned:
    """A process that has been started, and the server's ends of its streams."""

    def __init__(self, command: Command) -> None:
        self.marker = f"{_MARKER_PREFIX}.{next(_numbers)}"
        self.outputs: list[int] = []
        self.stdin: int | None = None
        guardian.expect(self.marker)
        theirs: list[int] = []
        try:
            stdin, stdout, stderr = self._open_streams(command, theirs)
            self.popen = subprocess.Popen(
                command.argv,
                cwd=command.cwd,
                env={**command.env, "PWD": command.cwd, family.MARKER_VARIABLE: self.marker},
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                pass_fds=command.descriptors,
                umask=command.umask,
                start_new_session=True,
            )
        except BaseException:
            self._let_go()
            raise
        finally:
            for descriptor in theirs:
                os.close(descriptor)
        guardian.watch(self.marker, self.popen.pid)

    def abandon(self) -> None:
        """Let go of one that no child took over, and that is about to exit by itself."""
        self._let_go()
        with suppress(RuntimeError):  # Out of threads. The next Popen then reaps it.
            threading.Thread(target=self.popen.wait, daemon=True).start()

    def _open_streams(self, command: Command, theirs: list[int]) -> tuple[int, int, int]:
        """Return the program's three streams. What to close once it has them is put in `theirs`."""
        for _ in ("stdout", "stderr"):
            reading, writing = os.pipe()
            self.outputs.append(reading)
            theirs.append(writing)
        stdout, stderr = theirs
        if command.stdin is None:
            return _null_device(), stdout, stderr
        stdin, self.stdin = os.pipe()
        theirs.append(stdin)
        return stdin, stdout, stderr

    def _let_go(self) -> None:
        guardian.forget(self.marker)
        for descriptor in self.outputs:
            os.close(descriptor)
        if self.stdin is not None:
            os.close(self.stdin)


class PosixChild(Child):
    _spawner = Spawned

    def __init__(self, command: Command, grace: float, has_company: bool) -> None:
        super().__init__(command, grace, has_company)
        self._sinks: dict[int, Sink] = {}
        self._tripwire = tripwire.Tripwire()
        self._laying: asyncio.TimerHandle | None = None
        self._unsent = memoryview(command.stdin or b"")

    def _start(self) -> None:
        spawned: Spawned = self._command.spawned or self._spawner(self._command)
        self._popen = spawned.popen
        self._marker = spawned.marker
        self.pid = spawned.popen.pid
        self._outputs = spawned.outputs
        self._stdin = spawned.stdin

    def read_into(self, stdout: Sink, stderr: Sink) -> None:
        self._sinks = dict(zip(self._outputs, (stdout, stderr), strict=False))
        for descriptor in self._sinks:
            os.set_blocking(descriptor, False)
            self._listen(descriptor, _READ_BYTES)
        if self._stdin is not None:
            os.set_blocking(self._stdin, False)
            self._loop.add_writer(self._stdin, self._feed, self._stdin)
        self._watch_for_exit()
        self._laying = self._loop.call_later(_BRIEF_SECONDS, self._tripwire.lay, self._popen.pid)

    def _listen(self, descriptor: int, size: int) -> None:
        if descriptor in self._sinks:
            self._loop.add_reader(descriptor, self._read, descriptor, size)

    def _read(self, descriptor: int, size: int) -> None:
        # In a job's one log, an error must not come before the output that was left waiting.
        stdout = self._outputs[0]
        if self._command.yields and descriptor != stdout:
            self._read(stdout, _READ_BYTES)
        try:
            data = os.read(descriptor, size)
        except BlockingIOError:
            return
        except OSError:  # How a terminal ends on Linux.
            data = b""
        if not data:
            self._close_output(descriptor)
            return
        began = time.thread_time()
        self._sinks[descriptor](data)
        rest = rest_after(time.thread_time() - began)
        if rest:  # Its output is slow to clean or to redact.
            self._loop.remove_reader(descriptor)
            self._loop.call_later(rest, self._listen, descriptor, _READ_BYTES)
        elif len(data) >= _READ_BYTES // 2:
            self._meet_flood(descriptor, size)

    def _meet_flood(self, descriptor: int, size: int) -> None:
        if self._command.yields:
            self._loop.remove_reader(descriptor)
            self._loop.call_later(_YIELD_SECONDS, self._listen, descriptor, size)
        elif size < _FLOOD_READ_BYTES and sys.platform == "linux":
            with suppress(OSError):  # The system may be out of pipe memory.
                fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _FLOOD_PIPE_BYTES)
            self._listen(descriptor, _FLOOD_READ_BYTES)

    def _close_output(self, descriptor: int) -> None:
        self._loop.remove_reader(descriptor)
        os.close(descriptor)
        self._outputs.remove(descriptor)
        self._sinks.pop(descriptor, None)
        if not self._outputs:
            self._drained.set()

    def _feed(self, descriptor: int) -> None:
        try:
            written = os.write(descriptor, self._unsent)
        except BlockingIOError:
            return
        except OSError:  # A program needn't read all of its input.
            written = len(self._unsent)
        self._unsent = self._unsent[written:]
        if not self._unsent:
            self._loop.remove_writer(descriptor)
            if not self._command.terminal:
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
                self._loop.add_reader(pidfd, self._reap_by_pidfd, pidfd)
                return
        try:
            threading.Thread(target=self._wait_in_thread, daemon=True).start()
        except RuntimeError:  # Out of threads.
            self._poll()

    def _reap_by_pidfd(self, pidfd: int) -> None:
        self._loop.remove_reader(pidfd)
        os.close(pidfd)
        self._reap()

    def _wait_in_thread(self) -> None:
        self._popen.wait()
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._reap)

    def _poll(self) -> None:
        if not self.has_exited():
            self._loop.call_later(_POLL_SECONDS, self._poll)

    def _reap(self) -> None:
        self.returncode = self._popen.wait()
        # Its output has mostly ended too, and seeing that now spares the call a wait for it.
        for descriptor in list(self._sinks):
            self._read(descriptor, _READ_BYTES)
        self.exited.set()

    def has_exited(self) -> bool:
        if self.returncode is None and self._popen.poll() is not None:
            self._reap()
        return self.exited.is_set()

    def _group_lives(self) -> bool:
        return stopping.group_lives(self._popen.pid)

    async def _end_tree(self, *, daemons_too: bool) -> None:
        await stopping.end(self._popen.pid, self._marker if daemons_too else None, self._grace)

    async def _release(self) -> None:
        self._close_stdin()
        if self._laying:
            self._laying.cancel()
        self._tripwire.remove()
        guardian.forget(self._marker)
        for descriptor in list(self._outputs):
            if descriptor in self._sinks:
                self._take_last_output(descriptor)
            self._close_output(descriptor)

    def _take_last_output(self, descriptor: int) -> None:
        with suppress(OSError):
            data = os.read(descriptor, _FLOOD_PIPE_BYTES)
            if data:
                self._sinks[descriptor](data)
        if not self._command.terminal and _has_writer(descriptor):
            drain.discard_for_ever(descriptor)


@cache
def _null_device() -> int:
    return os.open(os.devnull, os.O_RDONLY)


def _has_writer(descriptor: int) -> bool:
    try:
        return bool(os.read(descriptor, 1))
    except BlockingIOError:
        return True
