"""The record of recent calls, shared by a user's servers: one JSON object a line, in two files of capped size."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from customtools_mcp.failures import Refusal
from customtools_mcp.state.files import locked
from customtools_mcp.state.folders import Folders

MAX_FILE_BYTES = 4_000_000
_NAMES = ("history.jsonl", "history.1.jsonl")  # Newest first.
_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)


class History:
    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._file, self._older = (folders.state / name for name in _NAMES)

    def record(self, entry: dict[str, Any]) -> None:
        """Never fails: a full disk must not fail a call."""
        # The break comes first, so that a line cut short by a full disk doesn't take the next one with it.
        line = b"\n" + json.dumps(entry).encode()
        # Only POSIX makes an append atomic.
        with (
            suppress(OSError, Refusal),
            locked(self._file, self._folders) if sys.platform == "win32" else nullcontext(),
        ):
            if self._append(line) > MAX_FILE_BYTES:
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
    """Newest first."""
    for name in _NAMES:
        for line in reversed(_lines(folders.state / name)):
            with suppress(ValueError):
                if isinstance(entry := json.loads(line), dict):
                    yield entry


def _lines(file: Path) -> list[bytes]:
    try:
        return file.read_bytes().splitlines()
    except FileNotFoundError:
        return []
