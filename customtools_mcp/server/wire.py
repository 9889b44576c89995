"""The stdio transport's bytes: private copies of descriptors 0 and 1, and the lines that they carry."""

import os
import re
import stat
import sys
from collections import deque
from typing import NamedTuple

MAX_MESSAGE_BYTES = 16 * 1024 * 1024
TOO_LARGE = "The message is over the limit of 16 MiB"
READ_BYTES = 1 << 16

_ID_NEAR_START = re.compile(rb'\A\s*\{(?:\s*"\w+"\s*:\s*"[^"\\]*"\s*,)*\s*"id"\s*:\s*(-?\d{1,18}|"[\w.:-]{1,200}")')
_ID_AT_END = re.compile(rb'"id"\s*:\s*(-?\d{1,18}|"[\w.:-]{1,200}")\s*(?:,\s*"\w+"\s*:\s*"[^"\\]*"\s*)*\}\s*\Z')
_EDGE_BYTES = 512


class Oversized(NamedTuple):
    """A message past the limit, of which only the id was kept, so that its sender can be told."""

    id_json: bytes


class Wire:
    def __init__(self) -> None:
        """Takes the descriptors over, so that a stray print or a child can't get into the protocol."""
        self.input, self.output = os.dup(0), os.dup(1)
        with open(os.devnull, "rb") as null:
            os.dup2(null.fileno(), 0)
        os.dup2(2, 1)
        if sys.platform == "win32":
            import msvcrt

            msvcrt.setmode(self.input, os.O_BINARY)
            msvcrt.setmode(self.output, os.O_BINARY)
        self.lines: deque[bytes | Oversized] = deque()
        self.is_at_end = False
        self._unfinished = bytearray()
        self._is_oversized = False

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

    def write_blocking(self, data: bytes) -> None:
        unsent = memoryview(data)
        while unsent:
            unsent = unsent[os.write(self.output, unsent) :]


def is_pollable(descriptor: int) -> bool:
    """Files, the null device and all of Windows' pipes can only be used by blocking."""
    mode = os.fstat(descriptor).st_mode
    return sys.platform != "win32" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))


def _oversized(edges: bytes) -> Oversized:
    found = _ID_NEAR_START.search(edges) or _ID_AT_END.search(edges)
    return Oversized(found[1] if found else b"null")
