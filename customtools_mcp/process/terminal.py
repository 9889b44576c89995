"""A POSIX child on a terminal of its own, which can be typed into."""

import os
import sys
import termios
from functools import partial

from customtools_mcp.failures import Code, Failure
from customtools_mcp.process import family, line_editors, posix, stopping
from customtools_mcp.process.child import CTRL_C, Command, Sink, unread_input
from customtools_mcp.process.queries import Queries

assert sys.platform != "win32"

_ROWS_AND_COLUMNS = (50, 200)
# A terminal that edits lines itself silently drops whatever is typed beyond this.
_LONGEST_LINE = 4095 if sys.platform == "linux" else 1023
_MOST_UNSENT_ANSWERS = 16

# This runs inside any sandbox, so that Ctrl+C reaches the program and not the sandbox around it.
_TAKE_TERMINAL = """\
import fcntl, os, signal, sys, termios
if os.getsid(0) != os.getpid():
    os.setsid()
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
for name in ("SIGINT", "SIGQUIT", "SIGHUP", "SIGPIPE", "SIGXFSZ"):
    signal.signal(getattr(signal, name), signal.SIG_DFL)
try:
    os.execv(sys.argv[1], sys.argv[1:])
except OSError as error:
    sys.exit(f"{sys.argv[1]} could not be started: {error.strerror}")
"""


def on_terminal(command: Command) -> Command:
    """The same program, made to take its streams as its controlling terminal."""
    python = os.path.realpath(sys.executable)
    argv = [python, "-I", "-S", "-c", _TAKE_TERMINAL, *command.argv]
    return line_editors.made_plain(command)._replace(argv=argv, terminal=True)


class _SpawnedOnTerminal(posix.Spawned):
    def _open_streams(self, command: Command, theirs: list[int]) -> tuple[int, int, int]:
        screen, terminal = os.openpty()
        self.outputs.append(screen)
        theirs.append(terminal)
        termios.tcsetwinsize(terminal, _ROWS_AND_COLUMNS)
        self.stdin = os.dup(screen)
        return terminal, terminal, terminal


class TerminalChild(posix.PosixChild):
    _spawner = _SpawnedOnTerminal

    def read_into(self, stdout: Sink, stderr: Sink) -> None:
        self._queries = Queries()
        self._unsent_answers = 0
        super().read_into(partial(self._hear, stdout), stderr)

    def _hear(self, sink: Sink, data: bytes) -> None:
        answers = self._queries.answers(data)
        if answers and self._stdin is not None:
            self._answer(self._stdin, answers)
        sink(data)

    def _answer(self, keyboard: int, answers: list[bytes]) -> None:
        # A program that reads whole lines and prints on is only showing a query, as `cat` might.
        if not self._queries.came_last and _edits_lines(keyboard):
            return
        if not self._unsent:
            self._unsent_answers = 0
        answers = answers[: _MOST_UNSENT_ANSWERS - self._unsent_answers]
        if answers:
            self._unsent_answers += len(answers)
            self._send(keyboard, b"".join([self._unsent, *answers]))

    def type(self, text: str) -> None:
        keyboard = self._stdin
        if keyboard is None:
            return
        if self._unsent and text != CTRL_C:
            raise unread_input()
        keys = text.encode("utf-8", "replace")
        if _edits_lines(keyboard) and max(map(len, keys.split(b"\n"))) > _LONGEST_LINE:
            message = f"this program's terminal takes at most {_LONGEST_LINE} bytes a line, so nothing was typed"
            raise Failure(Code.INVALID_ARGUMENT, message, "Type shorter lines, or put the text in a file.")
        # Enter sends a return, which menus insist on. Lines typed ahead keep their line feeds, since
        # the terminal may be in another mode by the time they are read.
        if keys.count(b"\n") == 1:
            keys = keys.replace(b"\n", b"\r")
        if self._unsent:  # Ctrl+C can't get past a full queue.
            termios.tcflush(keyboard, termios.TCIOFLUSH)
        self._send(keyboard, keys)

    def _send(self, keyboard: int, keys: bytes) -> None:
        self._unsent = memoryview(keys)
        self._loop.add_writer(keyboard, self._feed, keyboard)

    def _group_lives(self) -> bool:
        # A shell on a terminal gives each of its jobs a group, so here it is the session that counts.
        try:
            return bool(family.of([self._popen.pid], []))
        except Exception:
            return super()._group_lives()

    async def _end_tree(self, *, daemons_too: bool) -> None:
        await stopping.end(self._popen.pid, self._marker, self._grace)


def _edits_lines(terminal: int) -> bool:
    local_modes = termios.tcgetattr(terminal)[3]
    return bool(local_modes & termios.ICANON)
