"""A small process that kills the running programs if the server is itself killed.

It reads lines from a pipe, and acts when that pipe closes. "+MARKER" says that a program is about
to start, "+MARKER GROUP" that it has this process group, and "-MARKER" that it is to be forgotten.

The parent-death signal can't do this: it is tied to a thread, reaches one process only, and is
Linux's alone. This file is also the process's script, so it starts with no import of ours.
"""

import os
import signal
import sys
import threading
import time
from contextlib import suppress

assert sys.platform != "win32"

# Resting between reads keeps it off the processor during calls. The pipe holds the lines meanwhile.
_REST_SECONDS = 0.1
_MOST_SWEEPS = 20


class _Guardian:
    """The server's end of the pipe. Any thread may use it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pipe: int | None = None
        self._watched: dict[str, bytes] = {}  # The lines that have been sent for each marker.

    def expect(self, marker: str) -> None:
        """Watch a program by its marker, from before it exists. `forget` must follow."""
        with self._lock:
            if self._pipe is None:
                self._launch()
            self._announce(marker, f"+{marker}\n".encode())

    def watch(self, marker: str, group: int) -> None:
        with self._lock:
            self._announce(marker, f"+{marker} {group}\n".encode())

    def forget(self, marker: str) -> None:
        with self._lock:
            self._watched.pop(marker, None)
            self._send(f"-{marker}\n".encode())

    def _announce(self, marker: str, line: bytes) -> None:
        self._watched[marker] = self._watched.get(marker, b"") + line
        self._send(line)

    def _launch(self) -> None:
        from customtools_mcp.detached import start_detached

        reading, writing = os.pipe()
        try:
            os.set_blocking(writing, False)
            os.write(writing, b"".join(self._watched.values()))
            argv = [sys.executable, "-I", "-S", __file__, *filter(os.path.isabs, sys.path)]
            self._process = start_detached(argv, env=os.environ, stdin=reading)
            threading.Thread(target=self._replace_when_killed, daemon=True).start()
        except BaseException:
            os.close(writing)
            raise
        finally:
            os.close(reading)
        self._pipe = writing

    def _replace_when_killed(self) -> None:
        was_killed = self._process.wait() < 0
        with self._lock:
            assert self._pipe is not None
            os.close(self._pipe)
            self._pipe = None
            if was_killed and self._watched:
                with suppress(OSError, RuntimeError):  # The next call tries again.
                    self._launch()

    def _send(self, lines: bytes) -> None:
        if self._pipe is None:
            return
        try:
            os.write(self._pipe, lines)
        except OSError:  # It is dead, or has stopped reading. Its successor is told everything.
            self._process.kill()


def _guard(import_path: list[str]) -> None:
    watched = _read_until_the_server_ends()
    if not watched:
        return
    groups = set[int]().union(*watched.values())
    for group in groups:
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)

    sys.path += import_path
    from customtools_mcp.process import family

    if not all(watched.values()):
        time.sleep(_REST_SECONDS)  # A starting program shows its marker only once it is loaded.
    for _ in range(_MOST_SWEEPS):
        strays = family.of(groups, set(watched))
        if not strays:
            return
        for process in strays:
            with suppress(OSError):  # Others in its session may have dropped the marker.
                groups.add(os.getsid(process.pid))
            family.send(process, signal.SIGKILL)


def _read_until_the_server_ends() -> dict[str, list[int]]:
    """Return the groups of each marker that was still watched."""
    groups: dict[str, list[int]] = {}
    unfinished = ""
    while True:
        data = os.read(0, 1 << 16)
        if not data:
            return groups
        *lines, unfinished = (unfinished + data.decode()).split("\n")
        for line in lines:
            marker, *numbers = line[1:].split()
            if line.startswith("+"):
                groups.setdefault(marker, []).extend(map(int, numbers))
            else:
                groups.pop(marker, None)
        time.sleep(_REST_SECONDS)


# One for the whole process, whose death it is there to notice.
_guardian = _Guardian()
expect = _guardian.expect
watch = _guardian.watch
forget = _guardian.forget

if __name__ == "__main__":
    _guard(sys.argv[1:])
