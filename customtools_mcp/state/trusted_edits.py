"""The edits that a person lets through for a while, with `trust --for` or the question's second box."""

import hashlib
import json
import time
from pathlib import Path
from typing import NamedTuple

from customtools_mcp.state.folders import Folders
from customtools_mcp.state.records import read_record
from customtools_mcp.state.writing import paths_matching, write_atomically

BOX_SECONDS = 3600
BOX_TITLE = "Also let this file's edits through for an hour"
BOX_HELP = "Only for tools in the sandbox. Guard keys and settings still ask."
_FOLDER = "trusted"


class Grant(NamedTuple):
    file: str  # Its real path.
    tool: str | None  # None for all of the file's tools that run in the server's sandbox.
    until: float


def grant(file: str, folders: Folders, tool: str | None = None, seconds: float = BOX_SECONDS) -> None:
    content = json.dumps([file, tool, time.time() + seconds]).encode()
    write_atomically(folders.private(_FOLDER) / _name_for(file, tool), content, durable=False)


def revoke(file: str, folders: Folders) -> None:
    for each in current(folders):
        if each.file == file:
            (folders.state / _FOLDER / _name_for(file, each.tool)).unlink(missing_ok=True)


def holds(file: str, tool: str | None, folders: Folders) -> bool:
    return _read(folders.state / _FOLDER / _name_for(file, tool)) is not None


def current(folders: Folders) -> list[Grant]:
    grants = map(_read, sorted(paths_matching(folders.state / _FOLDER, "[!.]*")))
    return list(filter(None, grants))


def _read(record: Path) -> Grant | None:
    """Return the grant, unless it is missing, damaged or over."""
    found = read_record(record, Grant)
    if found and isinstance(found.until, int | float) and time.time() < found.until:
        return found
    return None


def _name_for(file: str, tool: str | None) -> str:
    return hashlib.sha256(json.dumps([file, tool]).encode()).hexdigest()[:32]
