"""A small process that kills the running programs if the server is itself killed.

It reads "KEY MARKER" (watch) and "KEY" (forget) lines from a pipe, and acts when that pipe closes.
A key is a process group, or the marker itself while a program is starting and has no group yet.

The parent-death signal can't do this: it is tied to a thread, reaches one process only, and is
Linux's alone. This file is also the process's script, so it starts with no import of ours.
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

assert sys.platform != "win32"

# Resting between reads keeps it off the processor during calls. The pipe holds the lines meanwhile.
_REST_SECONDS = 0.1
_MOST_SWEEPS = 20


class _Guardian:
    """The server's end of the pipe. Any thread may use it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pipe: int | None = None
        self._watched: dict[int | str, bytes] = {}  # The line that announced each key.

    @contextmanager
    def starting(self, marker: str) -> Iterator[None]:
        """Watch a program by its marker, from before it exists until `watch` has its group."""
        with self._lock:
            if self._pipe is None:
                self._launch()
        self.watch(marker, marker)
        try:
            yield
        finally:
            self.forget(marker)

    def watch(self, key: int | str, marker: str) -> None:
        with self._lock:
            self._watched[key] = f"{key} {marker}\n".encode()
            self._send(self._watched[key])

    def forget(self, key: int | str) -> None:
        with self._lock:
            self._watched.pop(key, None)
            self._send(f"{key}\n".encode())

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
    groups = {int(key) for key in watched if key.isdecimal()}
    for group in groups:
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)

    sys.path += import_path
    from customtools_mcp.process import family

    if len(groups) < len(watched):
        time.sleep(_REST_SECONDS)  # A starting program shows its marker only once it is loaded.
    for _ in range(_MOST_SWEEPS):
        strays = family.of(groups, set(watched.values()))
        if not strays:
            return
        for process in strays:
            with suppress(OSError):  # Others in its session may have dropped the marker.
                groups.add(os.getsid(process.pid))
            family.send(process, signal.SIGKILL)


def _read_until_the_server_ends() -> dict[str, str]:
    """Return the marker of each key that was still watched."""
    markers: dict[str, str] = {}
    unfinished = ""
    while True:
        data = os.read(0, 1 << 16)
        if not data:
            return markers
        *lines, unfinished = (unfinished + data.decode()).split("\n")
        for line in lines:
            key, _, marker = line.partition(" ")
            if marker:
                markers[key] = marker
            else:
                markers.pop(key, None)
        time.sleep(_REST_SECONDS)


# One for the whole process, whose death it is there to notice.
_guardian = _Guardian()
starting = _guardian.starting
watch = _guardian.watch
forget = _guardian.forget

if __name__ == "__main__":
    _guard(sys.argv[1:])
