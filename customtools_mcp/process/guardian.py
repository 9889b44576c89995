"""A small process that kills the running programs if the server is itself killed.

It reads "GROUP MARKER" (watch) and "GROUP" (forget) lines from a pipe, and acts when that pipe
closes. The parent-death signal can't do this: it is tied to a thread, reaches one process only, and
is Linux's alone. This file is also that process's script, so it starts with no import of ours.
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
    """The server's end. Any thread may use it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pipe: int | None = None
        self._watched: dict[int, bytes] = {}  # The line that announced each group.

    def start(self) -> None:
        """Make sure that one is running."""
        with self._lock:
            if self._pipe is None:
                self._launch()

    def watch(self, group: int, marker: str) -> None:
        with self._lock:
            self._watched[group] = f"{group} {marker}\n".encode()
            self._send(self._watched[group])

    def forget(self, group: int) -> None:
        with self._lock:
            self._watched.pop(group, None)
            self._send(b"%d\n" % group)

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
    markers = _read_until_the_server_ends()
    if not markers:
        return
    for group in markers:
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)

    sys.path += import_path
    from customtools_mcp.process import family

    for _ in range(_MOST_SWEEPS):
        strays = family.of(markers.keys(), set(markers.values()))
        if not strays:
            return
        for process in strays:
            family.send(process, signal.SIGKILL)


def _read_until_the_server_ends() -> dict[int, str]:
    """The marker of each group that was still watched."""
    markers: dict[int, str] = {}
    unfinished = ""
    while True:
        data = os.read(0, 1 << 16)
        if not data:
            return markers
        *lines, unfinished = (unfinished + data.decode()).split("\n")
        for line in lines:
            group, _, marker = line.partition(" ")
            if marker:
                markers[int(group)] = marker
            else:
                markers.pop(int(group), None)
        time.sleep(_REST_SECONDS)


# One for the whole process, whose death it is there to notice.
_guardian = _Guardian()
start = _guardian.start
watch = _guardian.watch
forget = _guardian.forget

if __name__ == "__main__":
    _guard(sys.argv[1:])
