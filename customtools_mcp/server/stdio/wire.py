"""The stdio transport's bytes: two descriptors, and the lines that they carry."""

import os
import re
import select
import stat
import sys
import time
from collections import deque
from typing import NamedTuple

MAX_MESSAGE_BYTES = 16 * 1024 * 1024
TOO_LARGE = "The message is over the limit of 16 MiB"
_READ_BYTES = 1 << 16

_ID_NEAR_START = re.compile(rb'\A\s*\{(?:\s*"\w+"\s*:\s*"[^"\\]*"\s*,)*\s*"id"\s*:\s*(-?\d{1,18}|"[\w.:-]{1,200}")')
_ID_AT_END = re.compile(rb'"id"\s*:\s*(-?\d{1,18}|"[\w.:-]{1,200}")\s*(?:,\s*"\w+"\s*:\s*"[^"\\]*"\s*)*\}\s*\Z')
_EDGE_BYTES = 512


class Oversized(NamedTuple):
    """A message past the limit, of which only the id was kept, so that its sender can be told."""

    id_json: bytes


class Wire:
    def __init__(self, input: int, output: int) -> None:
        self.input, self.output = input, output
        if sys.platform == "win32":
            import msvcrt

            msvcrt.setmode(input, os.O_BINARY)
            msvcrt.setmode(output, os.O_BINARY)
        self.lines: deque[bytes | Oversized] = deque()
        self.is_at_end = False
        self._unfinished = bytearray()
        self._is_oversized = False

    @classmethod
    def of_stdio(cls) -> "Wire":
        """Takes descriptors 0 and 1 over, so that a stray print or a child can't get into the protocol."""
        wire = cls(os.dup(0), os.dup(1))
        with open(os.devnull, "rb") as null:
            os.dup2(null.fileno(), 0)
        os.dup2(2, 1)
        return wire

    def read_once(self, patience: float) -> int:
        """Take in what arrives within that time, and give its size. For use while no event loop reads."""
        if self.is_at_end or not _has_input(self.input, patience):
            return 0
        data = read_some(self.input)
        self.take_in(data)
        return len(data)

    def take_in(self, data: bytes) -> None:
        """Add what was read from the input. No data is its end."""
        self.is_at_end = not data
        *finished, rest = (data or b"\n").split(b"\n")
        for piece in finished:
            if self._unfinished:
                self._extend(piece)
                line = bytes(self._unfinished)
                self.lines.append(_oversized(line) if self._is_oversized else line)
                self._unfinished, self._is_oversized = bytearray(), False
            elif piece.strip():
                self.lines.append(piece)
        self._extend(rest)

    def _extend(self, piece: bytes) -> None:
        self._unfinished += piece
        if self._is_oversized or len(self._unfinished) > MAX_MESSAGE_BYTES:
            self._is_oversized = True
            self._unfinished = self._unfinished[:_EDGE_BYTES] + self._unfinished[-_EDGE_BYTES:]


def read_some(descriptor: int) -> bytes:
    """A descriptor that has failed is at its end."""
    try:
        return os.read(descriptor, _READ_BYTES)
    except BlockingIOError:
        raise
    except OSError:
        return b""


def write_all(descriptor: int, data: bytes) -> None:
    unsent = memoryview(data)
    while unsent:
        unsent = unsent[os.write(descriptor, unsent) :]


def is_pollable(descriptor: int) -> bool:
    """Files, the null device and all of Windows' pipes can only be used by blocking."""
    mode = os.fstat(descriptor).st_mode
    return sys.platform != "win32" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))


def _has_input(descriptor: int, patience: float) -> bool:
    if sys.platform != "win32":
        return bool(select.select([descriptor], [], [], patience)[0])
    import _winapi
    import msvcrt

    try:
        if _winapi.PeekNamedPipe(msvcrt.get_osfhandle(descriptor), 0)[0]:
            return True
    except BrokenPipeError:
        return True  # Reading it gives its end.
    except OSError:
        pass  # It is no pipe, and has to wait for a thread to read it.
    time.sleep(patience)  # Windows can't wait on such a pipe without reading it.
    return False


def _oversized(edges: bytes) -> Oversized:
    found = _ID_NEAR_START.search(edges) or _ID_AT_END.search(edges)
    return Oversized(found[1] if found else b"null")
