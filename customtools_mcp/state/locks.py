"""Locks that the system frees when their holder dies, for the path of every call.

filelock, which guards edits, would add a quarter to a call's time.
"""

import os
import sys
from pathlib import Path

_OPEN = os.O_RDWR | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)

if sys.platform == "win32":
    import msvcrt

    _LOCKED_BYTE = 1 << 30  # Far past the content, since others can't read a locked byte.

    def _lock(descriptor: int, *, on: bool) -> None:
        os.lseek(descriptor, _LOCKED_BYTE, os.SEEK_SET)
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK if on else msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def _lock(descriptor: int, *, on: bool) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if on else fcntl.LOCK_UN)


class LockFile:
    """An open file that one holder at a time can lock, even within a process. Anyone can read it."""

    def __init__(self, path: Path | str) -> None:
        self._descriptor = os.open(path, _OPEN, 0o600)
        self._is_held = False

    def try_lock(self) -> bool:
        if not self._is_held:
            try:
                _lock(self._descriptor, on=True)
            except (BlockingIOError, PermissionError):
                return False
            self._is_held = True
        return True

    def size(self) -> int:
        return os.lseek(self._descriptor, 0, os.SEEK_END)

    def read(self) -> bytes:
        size = self.size()
        os.lseek(self._descriptor, 0, os.SEEK_SET)
        return os.read(self._descriptor, size)

    def append(self, data: bytes) -> None:
        os.write(self._descriptor, data)

    def clear(self) -> None:
        os.ftruncate(self._descriptor, 0)

    def close(self) -> None:
        try:
            if self._is_held:  # Closing alone wouldn't free it while a child that is being started has a copy.
                _lock(self._descriptor, on=False)
        finally:
            os.close(self._descriptor)
