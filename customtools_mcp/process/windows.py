"""A child in a Job Object, which holds all its descendants and kills them if the server dies."""

import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, cast

import anyio

from customtools_mcp.failures import Code, Failure
from customtools_mcp.process.child import CTRL_C, CTRL_D, LAST_OUTPUT_SECONDS, Child, Command, Sink, unread_input, until

assert sys.platform == "win32"

import psutil  # noqa: E402
import pywintypes  # noqa: E402
import win32job  # noqa: E402

_CREATE_SUSPENDED = 0x4
_WITHOUT_OUR_CONSOLE = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
_READ_BYTES = 1 << 16
_KILLED = 1  # The exit code. Windows has no way to ask a program without a console window to end.
_KILL_SECONDS = 2


class WindowsChild(Child):
    def __init__(self, command: Command, grace: float, has_company: bool) -> None:
        super().__init__(command, grace, has_company)
        self._open_pipes = 0
        self._released = False

    def _start(self) -> None:
        command = self._command
        takes_input = command.terminal or command.stdin is not None
        self._job = cast(Any, win32job.CreateJobObject)(None, "")
        self._set_limits(win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
        # Suspended until it is in the job, or its first children could be born outside.
        self._popen = subprocess.Popen(
            command.windows_line(),
            cwd=command.cwd,
            env=dict(command.env),
            bufsize=0,
            stdin=subprocess.PIPE if takes_input else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if command.terminal else subprocess.PIPE,
            creationflags=_CREATE_SUSPENDED | _WITHOUT_OUR_CONSOLE,
        )
        try:
            win32job.AssignProcessToJobObject(self._job, self._popen._handle)  # type: ignore[attr-defined]
            psutil.Process(self._popen.pid).resume()
        except (pywintypes.error, psutil.Error) as error:
            self._popen.kill()
            raise OSError(0, f"it could not be put in a Job Object ({error})") from None

    def read_into(self, stdout: Sink, stderr: Sink) -> None:
        # Anonymous pipes can only be used by blocking.
        for pipe, sink in ((self._popen.stdout, stdout), (self._popen.stderr, stderr)):
            if pipe:
                self._open_pipes += 1
                _in_thread(self._read, pipe, sink)
        _in_thread(self._wait)
        if self._command.stdin is not None:
            _in_thread(self._feed, self._command.stdin, True)

    def _set_limits(self, flags: int) -> None:
        kind = win32job.JobObjectExtendedLimitInformation
        limits = win32job.QueryInformationJobObject(self._job, kind)
        limits["BasicLimitInformation"]["LimitFlags"] = flags
        win32job.SetInformationJobObject(self._job, kind, limits)

    def _read(self, pipe: IO[bytes], sink: Sink) -> None:
        taken = threading.Semaphore(2)  # Keeps a flood from piling up in the loop's queue.

        def deliver(data: bytes) -> None:
            taken.release()
            if not self._released:
                sink(data)

        with pipe, suppress(OSError):
            for data in iter(lambda: pipe.read(_READ_BYTES), b""):
                taken.acquire()
                self._on_loop(deliver, data)
        self._on_loop(self._pipe_ended)

    def _pipe_ended(self) -> None:
        self._open_pipes -= 1
        if not self._open_pipes:
            self._drained.set()

    def _feed(self, data: bytes, is_last: bool) -> None:
        pipe = self._popen.stdin
        assert pipe
        unsent = memoryview(data)
        with suppress(OSError):  # A program needn't read all of its input.
            while unsent:
                written = pipe.write(unsent[:_READ_BYTES])
                unsent = unsent[written:]
        if is_last:
            pipe.close()

    def _wait(self) -> None:
        self._popen.wait()
        self._on_loop(self.has_exited)

    def has_exited(self) -> bool:
        self.returncode = self._popen.poll()
        if self.returncode is not None:
            self.exited.set()
        return self.exited.is_set()

    def _on_loop(self, callback: Callable[..., object], *args: object) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(callback, *args)

    def _group_lives(self) -> bool:
        return bool(win32job.QueryInformationJobObject(self._job, win32job.JobObjectBasicProcessIdList))

    async def _end_tree(self, *, daemons_too: bool) -> None:
        win32job.TerminateJobObject(self._job, _KILLED)
        with anyio.move_on_after(_KILL_SECONDS):
            await until(lambda: not self._group_lives())

    async def _release(self) -> None:
        with anyio.move_on_after(LAST_OUTPUT_SECONDS, shield=True):
            await self._drained.wait()
        self._released = True
        self._set_limits(0)
        self._job.Close()


def on_terminal(command: Command) -> Command:
    return command._replace(terminal=True)


class WindowsTerminalChild(WindowsChild):
    """Pipes that stand in for a terminal: input is echoed, and Ctrl+D ends it."""

    _typing: threading.Thread | None = None
    _input_has_ended = False

    def read_into(self, stdout: Sink, stderr: Sink) -> None:
        self._echo = stdout
        super().read_into(stdout, stderr)

    def type(self, text: str) -> None:
        if CTRL_C in text:
            message = "Ctrl+C can't be sent on Windows, where a job has pipes and no terminal"
            raise Failure(Code.INVALID_ARGUMENT, message, "job_kill stops the job.")
        if self._input_has_ended:
            raise Failure(Code.INVALID_ARGUMENT, "Ctrl+D has ended this job's input", "Read it with job_output.")
        if self._typing and self._typing.is_alive():
            raise unread_input()
        lines, ctrl_d, _ = text.partition(CTRL_D)
        self._input_has_ended = bool(ctrl_d)
        keys = lines.replace("\n", "\r\n").encode("utf-8", "replace")
        self._echo(keys)
        self._typing = _in_thread(self._feed, keys, self._input_has_ended)


def _in_thread(target: Callable[..., None], *args: object) -> threading.Thread:
    thread = threading.Thread(target=target, args=args, daemon=True)
    thread.start()
    return thread
