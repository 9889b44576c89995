"""Linux's file events, read on demand. A watcher's thread couldn't say that it has seen all there has been so far."""

import ctypes
import fcntl
import os
import struct
import sys
import termios
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

assert sys.platform == "linux"

_MOVED_OR_CREATED_OR_DELETED = 0x40 | 0x80 | 0x100 | 0x200
_ONLY_A_REAL_FOLDER = 0x01000000 | 0x02000000
_OVERFLOW, _WATCH_ENDED, _IS_FOLDER = 0x4000, 0x8000, 0x40000000
_HEADER = struct.Struct("iIII")
_SHARE_OF_WATCHES = 4  # The user's editor and dev servers draw on the same allowance.

_libc = ctypes.CDLL(None)


class Event(NamedTuple):
    watch: int
    name: str
    mask: int

    @property
    def is_folder(self) -> bool:
        return bool(self.mask & _IS_FOLDER)

    @property
    def has_ended(self) -> bool:
        return bool(self.mask & _WATCH_ENDED)

    @property
    def is_overflow(self) -> bool:
        return bool(self.mask & _OVERFLOW)


def share_of_watches() -> int:
    try:
        return int(Path("/proc/sys/fs/inotify/max_user_watches").read_text()) // _SHARE_OF_WATCHES
    except OSError:
        return 0


class Inotify:
    def __init__(self) -> None:
        self._descriptor: int = _libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)

    def watch(self, folder: str) -> int | None:
        mask = _MOVED_OR_CREATED_OR_DELETED | _ONLY_A_REAL_FOLDER
        watch: int = _libc.inotify_add_watch(self._descriptor, os.fsencode(folder), mask)
        return None if watch < 0 else watch

    def forget(self, watch: int) -> None:
        _libc.inotify_rm_watch(self._descriptor, watch)

    def events(self) -> Iterator[Event]:
        """Those that are waiting now. One read takes them all, so that a busy program can't keep this going."""
        if self._descriptor < 0:
            return
        (waiting,) = struct.unpack("i", fcntl.ioctl(self._descriptor, termios.FIONREAD, bytes(4)))
        data = os.read(self._descriptor, waiting) if waiting else b""
        offset = 0
        while offset < len(data):
            watch, mask, _, length = _HEADER.unpack_from(data, offset)
            offset += _HEADER.size + length
            name = os.fsdecode(data[offset - length : offset].rstrip(b"\0"))
            yield Event(watch, name, mask)

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1
