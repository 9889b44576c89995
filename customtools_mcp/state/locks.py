"""The one kind of lock: on a file, and freed by the system when its holder dies.

So a free lock also proves that its holder is dead, and that what it guarded may be cleared away.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from customtools_mcp.polling import polls

_OPEN = os.O_RDWR | os.O_APPEND | getattr(os, "O_BINARY", 0)
_POLL_SECONDS = 0.01  # No system offers a wait for a lock with a time limit.

if sys.platform == "win32":
    import msvcrt

    # Windows locks a range of bytes, which others then can't read. This one is past any content.
    _LAST_BYTE = 1 << 30
    _TAKEN = OSError  # With a sound descriptor and range, `locking` fails for no other reason.

    def _lock(descriptor: int, *, on: bool, is_readable: bool) -> None:
        first = _LAST_BYTE if is_readable else 0
        operation = msvcrt.LK_NBLCK if on else msvcrt.LK_UNLCK
        os.lseek(descriptor, first, os.SEEK_SET)
        msvcrt.locking(descriptor, operation, _LAST_BYTE + 1 - first)

else:
    import fcntl

    _TAKEN = BlockingIOError

    def _lock(descriptor: int, *, on: bool, is_readable: bool) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if on else fcntl.LOCK_UN)


class LockFile:
    """An open file that one holder at a time can lock, even within a process.

    If it `is_readable`, others can read it while it is locked.
    """

    def __init__(self, path: Path | str, *, create: bool = True, is_readable: bool = False) -> None:
        flags = _OPEN | os.O_CREAT if create else _OPEN
        self._descriptor = os.open(path, flags, 0o600)
        self._path = path
        self._is_readable = is_readable
        self._is_held = False

    def try_lock(self) -> bool:
        if not self._is_held:
            try:
                _lock(self._descriptor, on=True, is_readable=self._is_readable)
            except _TAKEN:
                return False
            self._is_held = True
        return True

    def is_deleted(self) -> bool:
        return os.fstat(self._descriptor).st_nlink == 0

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
            # Closing alone wouldn't free it while a child that is being started has a copy.
            if self._is_held:
                _lock(self._descriptor, on=False, is_readable=self._is_readable)
        finally:
            os.close(self._descriptor)

    def delete(self) -> None:
        """Close the file and delete it, in the order that Windows needs."""
        self.close()
        with suppress(OSError):  # Another process has it open, or was first.
            os.unlink(self._path)


@contextmanager
def holding(path: Path, *, wait_seconds: float) -> Iterator[None]:
    """Hold the lock on `path` for a block. Raises TimeoutError if another holder keeps it."""
    for _ in polls(wait_seconds, _POLL_SECONDS):
        with closing(LockFile(path)) as file:
            # A lock on a file that its last holder deleted would keep nobody out.
            if file.try_lock() and not file.is_deleted():
                yield
                return
    raise TimeoutError(f"{path} is locked")


def take_over(path: Path | str) -> LockFile | None:
    """Return the locked file if its holder has died, and None if it lives or the file is gone."""
    try:
        file = LockFile(path, create=False)
    except OSError:
        return None
    is_ours = False
    try:
        is_ours = file.try_lock()
    finally:
        if not is_ours:
            file.close()
    return file if is_ours else None
