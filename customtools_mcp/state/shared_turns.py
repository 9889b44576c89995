"""The right to run alone, shared among all of the user's servers in a workspace."""

import hashlib
import os
from contextlib import suppress
from functools import lru_cache

from customtools_mcp.state.folders import Folders
from customtools_mcp.state.locks import LockFile

_FOLDER = "turns"


class SharedTurn:
    """A lock with a second lock, the gate, in front of it.

    The first server that waits holds the gate, so one with a long queue can't keep the turn.
    """

    def __init__(self, workspace: str, name: str, folders: Folders) -> None:
        self._path = _path_of(workspace, name, folders)
        try:
            self._turn = LockFile(self._path, is_readable=True)
        except FileNotFoundError:
            folders.private(_FOLDER)
            self._turn = LockFile(self._path, is_readable=True)
        self._gate: LockFile | None = None
        self._is_marked = False

    def try_take(self) -> bool:
        self._gate = self._gate or LockFile(f"{self._path}.gate")
        if not (self._gate.try_lock() and self._turn.try_lock()):
            return False
        self._leave_gate()
        if self._turn.size():  # The last holder was killed.
            self._turn.clear()
        return True

    def mark_as_job(self, label: str) -> None:
        """Tell the servers that want the turn that waiting could take for ever."""
        with suppress(OSError):
            self._turn.append(label.encode())
            self._is_marked = True

    def job_in_the_way(self) -> str:
        """Return the label of the job that holds the turn, if one does."""
        is_next = self._gate is not None and self._gate.try_lock()
        return self._turn.read().decode(errors="replace") if is_next else ""

    def close(self) -> None:
        self._leave_gate()
        if self._is_marked:
            with suppress(OSError):
                self._turn.clear()
        self._turn.close()

    def _leave_gate(self) -> None:
        if self._gate:
            self._gate.close()
            self._gate = None


@lru_cache(maxsize=1024)
def _path_of(workspace: str, name: str, folders: Folders) -> str:
    key = os.fsencode(f"{os.path.normcase(workspace)}\0{name}")
    return str(folders.state / _FOLDER / hashlib.sha256(key).hexdigest()[:32])
