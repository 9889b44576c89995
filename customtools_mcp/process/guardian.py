"""A small process that kills the running calls' process groups if the server is itself killed.

It reads "+group" and "-group" lines from a pipe, and acts when that pipe closes. The parent-death signal can't do this:
it is tied to a thread, reaches one process only, and is Linux's alone. This file is also that process's script, so it
imports nothing of ours.
"""

import os
import signal
import sys
import time
from contextlib import suppress

# Resting between reads keeps it off the processor while calls are being made. The pipe holds the lines meanwhile.
_REST_SECONDS = 0.1


class Guardian:
    def __init__(self) -> None:
        self._pipe: int | None = None
        self._groups: set[int] = set()

    def start(self) -> None:
        if self._pipe is not None:
            return
        import subprocess

        reading, writing = os.pipe()
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", __file__],
                stdin=reading,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                start_new_session=True,
            )
        except OSError:
            os.close(writing)
            raise
        finally:
            os.close(reading)
        self._pipe = writing
        self._send(b"".join(b"+%d\n" % group for group in self._groups))

    def watch(self, group: int) -> None:
        self._groups.add(group)
        self._send(b"+%d\n" % group)

    def forget(self, group: int) -> None:
        self._groups.discard(group)
        self._send(b"-%d\n" % group)

    def _send(self, lines: bytes) -> None:
        if self._pipe is not None:
            try:
                os.write(self._pipe, lines)
            except BrokenPipeError:  # Something killed it. The next call starts another.
                os.close(self._pipe)
                self._pipe = None
                self._process.wait()


guardian = Guardian()


def _guard() -> None:
    if sys.platform == "win32":
        return
    groups: set[int] = set()
    unfinished = b""
    while data := os.read(0, 1 << 16):
        *lines, unfinished = (unfinished + data).split(b"\n")
        for number in map(int, lines):
            (groups.add if number > 0 else groups.discard)(abs(number))
        time.sleep(_REST_SECONDS)
    for group in groups:
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)


if __name__ == "__main__":
    _guard()
