"""Telling the user's changes from a sandbox's. File events don't say who wrote, but /proc says who didn't."""

import ctypes
import os
import stat
import struct
import sys
import time
from collections import deque
from contextlib import suppress
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

assert sys.platform == "linux"

_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME = -100, 0x100, 0x800
_STATX = struct.Struct("I76xqI164x")  # Its mask, and its time of birth.
_CLOCK_TICK_NS = 20_000_000  # Files are stamped by a coarser clock.

_libc = ctypes.CDLL(None)


class Conduct(IntEnum):
    """The most that a sandbox did in a while."""

    SLEPT = 0
    RAN = 1
    PRINTED = 2
    STORED = 3  # Or it can't be told.


class _Sample(NamedTuple):
    taken_ns: int
    turns: dict[str, bytes]  # Each thread's time on a processor.
    written: int
    stored: int


class Alibi:
    """What one sandbox has done since before the last sweep but one."""

    def __init__(self) -> None:
        self.pid: int | None = None  # Its first process, while it runs.
        self._samples: deque[_Sample | None] = deque([None, None], maxlen=2)

    def before_a_sweep(self) -> None:
        self._samples.append(self._sample())

    def conduct(self, path: str) -> Conduct:
        before, now = self._samples[0], self._sample()
        if before is None or now is None or before.stored != now.stored:
            return Conduct.STORED
        if before.written != now.written:
            # Only on a disk is what reaches a file counted apart from what reaches a pipe.
            return Conduct.PRINTED if _is_on_a_disk(path) else Conduct.STORED
        return Conduct.SLEPT if before.turns == now.turns else Conduct.RAN

    def is_newborn(self, path: str) -> bool:
        """If not, it may have been written earlier under another name."""
        before = self._samples[0]
        return before is not None and _birth_ns(path) >= before.taken_ns - _CLOCK_TICK_NS

    def _sample(self) -> _Sample | None:
        if self.pid is None:
            return None
        taken_ns, turns, written, stored = time.time_ns(), {}, 0, 0
        try:
            proc = Path(f"/proc/{self.pid}/root/proc")
            if proc.stat().st_dev == os.stat("/proc").st_dev:
                return None  # The sandbox is still being set up.
            for process in proc.glob("[0-9]*"):
                # These counts include the children that it has waited for.
                counts = dict(line.split() for line in (process / "io").read_bytes().splitlines())
                written += int(counts[b"wchar:"])
                stored += int(counts[b"write_bytes:"])
                for thread in (process / "task").iterdir():
                    turns[thread.name] = (thread / "schedstat").read_bytes()
        except OSError:
            return None
        return _Sample(taken_ns, turns, written, stored) if turns else None


def _is_on_a_disk(path: str) -> bool:
    with suppress(OSError):
        return os.major(os.lstat(path).st_dev) != 0
    return False


def _birth_ns(path: str) -> int:
    """0 where it isn't known, and for a symlink, which is made without a write."""
    status = ctypes.create_string_buffer(_STATX.size)
    with suppress(OSError, AttributeError):
        if not stat.S_ISLNK(os.lstat(path).st_mode):
            _libc.statx(_AT_FDCWD, os.fsencode(path), _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, status)
    mask, seconds, nanoseconds = _STATX.unpack(status.raw)
    return int(seconds * 10**9 + nanoseconds) if mask & _STATX_BTIME else 0
