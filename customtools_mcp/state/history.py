"""The record of recent calls, shared by a user's servers.

It has one JSON object a line, in two files of capped size.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from enum import StrEnum
from pathlib import Path
from typing import Any

from customtools_mcp.failures import Refusal
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.journal import abandoned_rows
from customtools_mcp.state.writing import locked

MAX_FILE_BYTES = 4_000_000
_NAMES = ("history.jsonl", "history.1.jsonl")  # Newest first.
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
_LATEST_TIME = 30_000_000_000  # Every system can print a date up to here.


class Approval(StrEnum):
    """How a call came to be allowed, or not."""

    NOT_ASKED = "not-asked"
    IN_CLIENT = "client"
    AT_TERMINAL = "terminal"
    STORED = "stored"
    REFUSED = "refused"
    UNANSWERED = "unanswered"


class History:
    """Adds to the record. It never raises, since a full disk must not fail a call."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._file, self._older = (folders.state / name for name in _NAMES)

    def record(self, entry: dict[str, Any]) -> None:
        self._add(json.dumps(entry).encode())

    def recover(self) -> None:
        """Add the calls that were running when their server was killed."""
        for row in abandoned_rows(self._folders):
            self._add(row)

    def _add(self, row: bytes) -> None:
        # Only POSIX makes an append atomic.
        lock = locked(self._file, self._folders) if sys.platform == "win32" else nullcontext()
        with suppress(OSError, Refusal), lock:
            # The break comes first, so that a line cut short by a full disk can't spoil this one.
            if self._append(b"\n" + row) > MAX_FILE_BYTES:
                self._rotate()

    def _append(self, line: bytes) -> int:
        try:
            descriptor = os.open(self._file, _APPEND, 0o600)
        except FileNotFoundError:
            descriptor = os.open(self._folders.private() / _NAMES[0], _APPEND, 0o600)
        try:
            os.write(descriptor, line)
            return os.lseek(descriptor, 0, os.SEEK_CUR)
        finally:
            os.close(descriptor)

    def _rotate(self) -> None:
        with locked(self._older, self._folders):
            if self._file.stat().st_size > MAX_FILE_BYTES:  # Unless another server was first.
                self._file.replace(self._older)


def recent_calls(folders: Folders) -> Iterator[dict[str, Any]]:
    """Yield the recorded calls, newest first. A line that isn't a call is skipped."""
    History(folders).recover()
    for name in _NAMES:
        for line in reversed(_lines(folders.state / name)):
            with suppress(ValueError, RecursionError):
                entry = json.loads(line)
                if _is_a_call(entry):
                    yield entry


def _is_a_call(entry: object) -> bool:
    match entry:
        case {
            "time": int(time) | float(time),
            "tool": str(),
            "arguments": dict(),
            "code": str() | None,
            "durationMs": int(),
        }:
            return 0 <= time < _LATEST_TIME
    return False


def _lines(file: Path) -> list[bytes]:
    try:
        return file.read_bytes().splitlines()
    except FileNotFoundError:
        return []
