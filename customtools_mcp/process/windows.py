"""A child in a Job Object, which holds all its descendants and kills them if the server dies."""

import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, cast

import anyio

from customtools_mcp.process.child import LAST_OUTPUT_SECONDS, Child, Command, Sink, until

assert sys.platform == "win32"

import psutil  # noqa: E402
import pywintypes  # noqa: E402
import win32job  # noqa: E402

_CREATE_SUSPENDED = 0x4
_READ_BYTES = 1 << 16
_KILLED = 1  # The exit code. Windows has no way to ask a program without a console window to end.
_KILL_SECONDS = 2


class WindowsChild(Child):
    def __init__(self, command: Command) -> None:
        super().__init__(command)
        self._open_pipes = 2
        self._released = False

    def start(self) -> None:
        command = self._command
        self._job = cast(Any, win32job.CreateJobObject)(None, "")
        self._set_limits(win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
        # Suspended until it is in the job, or its first children could be born outside.
        self._popen = subprocess.Popen(
            command.windows_line(),
            cwd=command.cwd,
            env=dict(command.env),
            bufsize=0,
            stdin=subprocess.DEVNULL if command.stdin is None else subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            creationflags=_CREATE_SUSPENDED | subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP,
        )
        try:
            win32job.AssignProcessToJobObject(self._job, self._popen._handle)  # type: ignore[attr-defined]
            psutil.Process(self._popen.pid).resume()
        except (pywintypes.error, psutil.Error) as error:
            self._popen.kill()
            raise OSError(0, f"it could not be put in a Job Object ({error})") from None

    def attend(self, stdout: Sink, stderr: Sink) -> None:
        # Anonymous pipes can only be used by blocking.
        _in_thread(self._read, self._popen.stdout, stdout)
        _in_thread(self._read, self._popen.stderr, stderr)
        _in_thread(self._wait)
        if self._command.stdin is not None:
            _in_thread(self._feed, self._popen.stdin, self._command.stdin)

    def _set_limits(self, flags: int) -> None:
        limits = win32job.QueryInformationJobObject(self._job, win32job.JobObjectExtendedLimitInformation)
        limits["BasicLimitInformation"]["LimitFlags"] = flags
        win32job.SetInformationJobObject(self._job, win32job.JobObjectExtendedLimitInformation, limits)

    def _read(self, pipe: IO[bytes], sink: Sink) -> None:
        taken = threading.Semaphore(2)  # Keeps a flood from piling up in the loop's queue.

        def deliver(data: bytes) -> None:
            taken.release()
            if not self._released:
                sink(data)

        with pipe, suppress(OSError):
            while data := pipe.read(_READ_BYTES):
                taken.acquire()
                self._on_loop(deliver, data)
        self._on_loop(self._pipe_ended)

    def _pipe_ended(self) -> None:
        self._open_pipes -= 1
        if not self._open_pipes:
            self.drained.set()

    def _feed(self, pipe: IO[bytes], data: bytes) -> None:
        unsent = memoryview(data)
        with suppress(OSError), pipe:  # A program needn't read all of its input.
            while unsent:
                unsent = unsent[pipe.write(unsent[:_READ_BYTES]) :]

    def _wait(self) -> None:
        self.returncode = self._popen.wait()
        self._on_loop(self.exited.set)

    def _on_loop(self, callback: Callable[..., None], *args: object) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(callback, *args)

    def group_lives(self) -> bool:
        return bool(win32job.QueryInformationJobObject(self._job, win32job.JobObjectBasicProcessIdList))

    async def end_tree(self, grace: float, *, daemons_too: bool) -> None:
        win32job.TerminateJobObject(self._job, _KILLED)
        with anyio.move_on_after(_KILL_SECONDS):
            await until(lambda: not self.group_lives())

    async def release(self) -> None:
        with anyio.move_on_after(LAST_OUTPUT_SECONDS, shield=True):
            await self.drained.wait()
        self._released = True
        self._set_limits(0)
        self._job.Close()


def _in_thread(target: Callable[..., None], *args: object) -> None:
    threading.Thread(target=target, args=args, daemon=True).start()
