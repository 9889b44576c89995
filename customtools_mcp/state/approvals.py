"""Approvals given at a terminal. A request and a grant are each a file named after what would run."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from customtools_mcp.failures import Refusal
from customtools_mcp.state.files import write_atomically
from customtools_mcp.state.folders import Folders

LIFETIME_SECONDS = 600
MAX_REQUESTS = 64
_FOLDER = "approvals"
_ID_LENGTH = 12


class Request(NamedTuple):
    digest: str
    facts: str

    @property
    def id(self) -> str:
        return self.digest[:_ID_LENGTH]


def file_request(request: Request, folders: Folders) -> None:
    folder = folders.private(_FOLDER)
    for file in [
        *_fresh("*.request", folders)[MAX_REQUESTS - 1 :],
        *(file for file in folder.iterdir() if not _age_ok(file)),
    ]:
        file.unlink(missing_ok=True)
    write_atomically(folder / f"{request.digest}.request", request.facts.encode(), durable=False)


def open_requests(folders: Folders) -> list[Request]:
    """Newest first."""
    requests = []
    for file in _fresh("*.request", folders):
        with suppress(FileNotFoundError):
            requests.append(Request(file.stem, file.read_bytes().decode()))
    return requests


def settle(request: Request, folders: Folders, *, approved: bool) -> None:
    file = folders.state / _FOLDER / f"{request.digest}.request"
    if not _age_ok(file):
        raise Refusal(f"request {request.id} has expired or was already answered; have the call made again")
    if approved:
        os.utime(file)
        file.replace(file.with_suffix(".grant"))
    else:
        file.unlink()


def take_grant(digest: str, folders: Folders) -> bool:
    """Use up the grant for `digest`, if there is one. Of several servers, only one can delete it."""
    file = folders.state / _FOLDER / f"{digest}.grant"
    is_fresh = _age_ok(file)
    try:
        file.unlink()
    except OSError:
        return False
    return is_fresh


def _modified(file: Path) -> float:
    try:
        return file.stat().st_mtime
    except OSError:
        return 0


def _age_ok(file: Path) -> bool:
    return abs(time.time() - _modified(file)) < LIFETIME_SECONDS


def _fresh(pattern: str, folders: Folders) -> list[Path]:
    return sorted(filter(_age_ok, (folders.state / _FOLDER).glob(pattern)), key=_modified, reverse=True)
