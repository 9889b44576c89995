"""Running servers' status, for `status`, `jobs` and the page: one file for each workspace served."""

import json
import os
import time
from contextlib import suppress
from typing import Any, Self

from customtools_mcp.failures import Refusal
from customtools_mcp.polling import polls
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.writing import paths_matching, write_atomically

_FOLDER = "servers"
_START_WAIT_SECONDS = 30

# What a reader may rely on. A list gives the shape of each of its items.
_SHAPE = {
    "transport": str,
    "workspace": str,
    "config": [str],
    "generation": int,
    "tools": [str],
    "troubled": [{"tool": str, "state": str, "file": str, "why": str}],
    "errors": [str],
    "jobs": [{"id": str, "tool": str, "state": str}],
}
_PROCESS_SHAPE = {"pid": int, "startedAt": int | float}


class StatusFile:
    """A server's own file. It never raises, since a full disk must not stop a server."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._identity = {"pid": os.getpid(), "startedAt": time.time()}
        self._name = f"{os.getpid()}-{os.urandom(4).hex()}.json"

    def publish(self, status: dict[str, Any]) -> None:
        with suppress(OSError):
            content = json.dumps({**self._identity, **status}).encode()
            write_atomically(self._folders.private(_FOLDER) / self._name, content, durable=False)

    def publish_start(self) -> None:
        """Tell readers that a server is starting. They wait until this file is withdrawn."""
        self.publish({"starting": True})

    def withdraw(self) -> None:
        with suppress(OSError):
            (self._folders.state / _FOLDER / self._name).unlink()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.withdraw()


def running_servers(folders: Folders, *, wait: bool = True) -> list[dict[str, Any]]:
    """Return each running server's status, oldest first.

    The files of killed servers are deleted, and malformed ones are skipped.
    """
    if wait:
        for _ in polls(_START_WAIT_SECONDS, 0.05):
            if not any(status.get("starting") for status in _read_statuses(folders)):
                break
    ready = [status for status in _read_statuses(folders) if _has_shape(status, _SHAPE)]
    return sorted(ready, key=lambda status: status["startedAt"])


def end_server(status: dict[str, Any]) -> None:
    """Ask the server's process to end, and kill it if it doesn't. Its programs end either way."""
    import psutil

    from customtools_mcp.ending import end_process

    pid = status["pid"]
    try:
        process = psutil.Process(pid)
        if process.create_time() > status["startedAt"] + 1:
            raise Refusal(f"process {pid} may no longer be that server, so it was left alone")
        if end_process(process):
            return
    except psutil.NoSuchProcess:
        return
    except psutil.AccessDenied:
        raise Refusal(f"you are not allowed to end process {pid}") from None
    raise Refusal(f"process {pid} was killed, but the system has not ended it yet")


def _read_statuses(folders: Folders) -> list[dict[str, Any]]:
    statuses = []
    for file in paths_matching(folders.state / _FOLDER, "*.json"):
        with suppress(OSError, ValueError, OverflowError, RecursionError):
            status = json.loads(file.read_bytes()) if file.is_file() else {}
            if not _has_shape(status, _PROCESS_SHAPE):
                continue
            if _is_running(status["pid"], status["startedAt"]):
                statuses.append(status)
            else:
                file.unlink()
    return statuses


def _has_shape(value: object, shape: Any) -> bool:
    if isinstance(shape, dict):
        if not isinstance(value, dict):
            return False
        return all(_has_shape(value.get(key), shape[key]) for key in shape)
    if isinstance(shape, list):
        return isinstance(value, list) and all(_has_shape(item, shape[0]) for item in value)
    return isinstance(value, shape)


def _is_running(pid: int, started_at: float) -> bool:
    import psutil

    try:
        process = psutil.Process(pid)
        # A younger process merely has the same id. The slack is for adjusted clocks.
        is_the_same = process.create_time() < started_at + 60 and started_at < time.time() + 86400
        return is_the_same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
