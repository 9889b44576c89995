"""Approvals given at a terminal. A request and a grant are each a file named after what would run."""

import json
import os
import time
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from customtools_mcp.failures import Refusal
from customtools_mcp.state.accepted import Version
from customtools_mcp.state.allowances import Allowance
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.records import read_record
from customtools_mcp.state.writing import paths_matching, write_atomically

LIFETIME_SECONDS = 600
MAX_REQUESTS = 64
_FOLDER = "approvals"
_ID_LENGTH = 12


class Request(NamedTuple):
    """A question for a person: may this run once? With `versions` or `allowances`, it is about those."""

    digest: str
    facts: str
    versions: tuple[Version, ...] = ()
    editable_file: str | None = None  # The file whose further edits the person may let through too.
    allowances: tuple[Allowance, ...] = ()  # What a yes stores.

    @property
    def id(self) -> str:
        return self.digest[:_ID_LENGTH]

    @property
    def label(self) -> str:
        """What a yes does."""
        if self.allowances:
            return "Allow it in this workspace"
        return "Accept this change" if self.versions else "Run it once"


class Answer(NamedTuple):
    approved: bool
    trusts_edits: bool = False  # Whether the second box was ticked.
    at_terminal: bool = False  # And not in the client.


def file_request(request: Request, folders: Folders) -> None:
    folder = folders.private(_FOLDER)
    expired = [file for file in folder.iterdir() if not _is_fresh(file)]
    for file in expired + _request_files(folders)[MAX_REQUESTS - 1 :]:
        file.unlink(missing_ok=True)
    content = json.dumps(request[1:]).encode()
    write_atomically(folder / f"{request.digest}.request", content, durable=False)


def open_requests(folders: Folders) -> list[Request]:
    """Newest first."""
    found = [read_record(file, partial(_stored, file.stem)) for file in _request_files(folders)]
    return list(filter(None, found))


def _stored(*fields: Any) -> Request:
    stored = Request(*fields)
    versions = tuple(Version(*each) for each in stored.versions)
    allowances = tuple(Allowance(*each) for each in stored.allowances)
    return stored._replace(facts=str(stored.facts), versions=versions, allowances=allowances)


def settle(request: Request, folders: Folders, *, approved: bool) -> None:
    """Close the request, and leave a grant if a run was approved. The caller stores any other yes."""
    file = folders.state / _FOLDER / f"{request.digest}.request"
    if not _is_fresh(file):
        raise Refusal(f"request {request.id} has expired or was already answered; have the call made again")
    if approved and not (request.versions or request.allowances):
        os.utime(file)
        file.replace(file.with_suffix(".grant"))
        return
    file.unlink()


def take_grant(digest: str, folders: Folders) -> bool:
    """Use up the grant for `digest`, if there is one. Of several servers, only one can delete it."""
    file = folders.state / _FOLDER / f"{digest}.grant"
    is_fresh = _is_fresh(file)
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


def _is_fresh(file: Path) -> bool:
    return abs(time.time() - _modified(file)) < LIFETIME_SECONDS


def _request_files(folders: Folders) -> list[Path]:
    files = filter(_is_fresh, paths_matching(folders.state / _FOLDER, "*.request"))
    return sorted(files, key=_modified, reverse=True)
