"""A server's running calls, written ahead, so that the history gets them if it is killed.

A line holds a call's id and the row that the history should then get. A later line for that id
replaces it, and one with only the id says that the call has ended.
"""

import os
from contextlib import suppress
from pathlib import Path

from customtools_mcp.state.folders import Folders
from customtools_mcp.state.locks import LockFile, take_over
from customtools_mcp.state.writing import paths_matching

_FOLDER = "running"
_MOST_ENDED_LINES = 1000


class Journal:
    """One server's journal. It never raises, since a full disk must not fail a call."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._name = os.urandom(8).hex()
        self._file: LockFile | None = None  # Locked for as long as its server lives.
        self._running: dict[str, bytes] = {}
        self._ended = 0

    def begin(self, call_id: str, row: str) -> None:
        line = self._running[call_id] = f"\n{call_id} {row}".encode()
        with suppress(OSError):
            if self._file is None:
                self._file = LockFile(self._folders.private(_FOLDER) / self._name)
                self._file.try_lock()
            self._file.append(line)

    def end(self, call_id: str) -> None:
        if self._running.pop(call_id, None) is None or self._file is None:
            return
        self._ended += 1
        with suppress(OSError):
            if self._ended < _MOST_ENDED_LINES:
                self._file.append(f"\n{call_id}".encode())
            else:
                self._file.clear()
                self._file.append(b"\n" + b"".join(self._running.values()))
                self._ended = 0

    def close(self) -> None:
        if self._file:
            with suppress(OSError):
                self._file.clear()
                self._file.delete()
            self._file = None


def abandoned_rows(folders: Folders) -> list[bytes]:
    """Return the unfinished rows in the journals of killed servers, and delete those journals."""
    rows = []
    for path in paths_matching(folders.state / _FOLDER):
        with suppress(OSError):
            rows += _take_rows(path)
    return rows


def _take_rows(path: Path) -> list[bytes]:
    if not path.stat().st_size:  # Its server is about to lock it.
        return []
    file = take_over(path)
    if file is None:
        return []
    try:
        lines = file.read().splitlines()
        file.clear()  # Another server may have opened it too.
    finally:
        file.delete()
    rows = {}
    for line in lines:
        call_id, _, row = line.partition(b" ")
        rows[call_id] = row
    return [row for row in rows.values() if row]
