"""Writing to a descriptor that nobody may be reading, without ever waiting for it."""

import os
import threading
from contextlib import suppress

_MOST_UNWRITTEN_BYTES = 1 << 18
_LAST_WORDS_SECONDS = 0.5


class LogWriter:
    """A thread does the writing, while there is any. Lines that find no room are dropped, and counted."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._lock = threading.Lock()
        self._unwritten = bytearray()
        self._dropped = 0
        self._thread: threading.Thread | None = None

    def write(self, line: str) -> None:
        with self._lock:
            if self._dropped or len(self._unwritten) > _MOST_UNWRITTEN_BYTES:
                self._dropped += 1
            else:
                self._unwritten += line.encode(errors="replace") + b"\n"
            if self._thread is None:
                self._start()

    def flush(self) -> None:
        """Give what is left a moment to get out, before the process ends."""
        thread = self._thread
        if thread is not None:
            thread.join(_LAST_WORDS_SECONDS)

    def _start(self) -> None:
        # Out of descriptors or threads, the lines wait for the next attempt.
        with suppress(OSError):
            copy = os.dup(self._descriptor)  # The thread may outlast the owner of the original.
            thread = threading.Thread(target=self._drain, args=[copy], daemon=True)
            try:
                thread.start()
                self._thread = thread
            except RuntimeError:
                os.close(copy)

    def _drain(self, descriptor: int) -> None:
        while True:
            with self._lock:
                data, self._unwritten = self._unwritten, bytearray()
                if self._dropped:
                    data += b"[%d lines were dropped, because the log was not being read]\n" % self._dropped
                    self._dropped = 0
                if not data:
                    self._thread = None
                    break
            with suppress(OSError):
                while data:
                    del data[: os.write(descriptor, data)]
        os.close(descriptor)
