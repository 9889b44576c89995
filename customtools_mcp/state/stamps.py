"""Telling whether a file has changed, without reading it."""

import os
import time
from typing import NamedTuple

_COARSE_CLOCK_NS = 2 * 10**9  # FAT's.
_FINE_CLOCK_NS = 50 * 10**6


class Stamp(NamedTuple):
    """What tells one state of a file or folder from the next."""

    inode: int
    size: int
    modified_ns: int
    changed_ns: int

    @classmethod
    def of(cls, status: os.stat_result) -> "Stamp":
        return cls(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    @property
    def is_settled(self) -> bool:
        """Within one tick of its file system's clock, a file can change and keep its times."""
        tick = _FINE_CLOCK_NS if self.modified_ns % 10**7 else _COARSE_CLOCK_NS
        return all(abs(time.time_ns() - each) > tick for each in (self.modified_ns, self.changed_ns))


def stamp_of(path: str) -> Stamp | None:
    try:
        return Stamp.of(os.stat(path))
    except OSError:
        return None
