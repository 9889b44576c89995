"""What each running server says of itself, for `status` and the page: one file a server."""

import json
import os
import time
from contextlib import suppress
from typing import Any, Self

from customtools_mcp.state.files import write_atomically
from customtools_mcp.state.folders import Folders

_FOLDER = "servers"
_START_WAIT_SECONDS = 30


class StatusFile:
    """Never fails: a full disk must not stop a server."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._identity = {"pid": os.getpid(), "startedAt": time.time()}
        self._name = f"{os.getpid()}.json"

    def publish(self, status: dict[str, Any]) -> None:
        with suppress(OSError):
            content = json.dumps({**self._identity, **status}).encode()
            write_atomically(self._folders.private(_FOLDER) / self._name, content, durable=False)

    def __enter__(self) -> Self:
        self.publish({"starting": True})  # A client may get the tool list before there is more to say.
        return self

    def __exit__(self, *_exception: object) -> None:
        with suppress(OSError):
            (self._folders.state / _FOLDER / self._name).unlink()


def running_servers(folders: Folders, *, wait: bool = True) -> list[dict[str, Any]]:
    """Oldest first. The files of servers that were killed are cleared away."""
    deadline = time.monotonic() + (_START_WAIT_SECONDS if wait else 0)
    while True:
        statuses = _read_statuses(folders)
        ready = [status for status in statuses if not status.get("starting")]
        if len(ready) == len(statuses) or time.monotonic() >= deadline:
            return sorted(ready, key=lambda status: status["startedAt"])
        time.sleep(0.05)


def _read_statuses(folders: Folders) -> list[dict[str, Any]]:
    statuses = []
    for file in (folders.state / _FOLDER).glob("*.json"):
        with suppress(OSError, ValueError):
            status = json.loads(file.read_bytes())
            if _is_running(status["pid"], status["startedAt"]):
                statuses.append(status)
            else:
                file.unlink()
    return statuses


def _is_running(pid: int, started_at: float) -> bool:
    import psutil

    try:
        process = psutil.Process(pid)
        # A younger process merely has the same id. The slack is for clocks that were adjusted since.
        return process.status() != psutil.STATUS_ZOMBIE and process.create_time() < started_at + 60
    except psutil.Error:
        return False
