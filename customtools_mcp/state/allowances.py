"""The yeses that hold in a workspace: to a missing or partial sandbox, and to a tool's hosts."""

import hashlib
import json
from pathlib import Path
from typing import Literal, NamedTuple

from customtools_mcp.state.folders import Folders
from customtools_mcp.state.records import read_record
from customtools_mcp.state.writing import paths_matching, write_atomically

_FOLDER = "allowed"


class Allowance(NamedTuple):
    workspace: str
    kind: Literal["unconfined", "partial", "host"]
    given_for: str  # A digest of the tool's definition, or what the sandbox failed to do.
    tool: str = ""
    host: str = ""

    def describe(self) -> str:
        if self.kind == "host":
            return f"{self.tool} may reach {self.host} in {self.workspace}"
        how = "unconfined" if self.kind == "unconfined" else "in a partial sandbox"
        return f"Tools may run {how} in {self.workspace}"


def keep(allowance: Allowance, folders: Folders) -> None:
    """Store a yes, in place of an earlier one to the same thing."""
    file = folders.private(_FOLDER) / _name_of(allowance)
    write_atomically(file, json.dumps(allowance).encode())


def forget(allowance: Allowance, folders: Folders) -> None:
    (folders.state / _FOLDER / _name_of(allowance)).unlink(missing_ok=True)


def held(workspace: str, tool: str, folders: Folders) -> list[Allowance]:
    """Return one tool's allowances, or the workspace's own if `tool` is empty."""
    return _matching(f"{_hashed(workspace, tool)}-*", folders)


def everywhere(folders: Folders) -> list[Allowance]:
    return _matching("[!.]*", folders)


def _matching(pattern: str, folders: Folders) -> list[Allowance]:
    found = map(_read, paths_matching(folders.state / _FOLDER, pattern))
    return sorted(filter(None, found))


def _read(file: Path) -> Allowance | None:
    """A damaged record allows nothing."""
    allowance = read_record(file, Allowance)
    if allowance is None:
        return None
    is_text = all(isinstance(field, str) for field in allowance)
    return allowance if is_text and file.name == _name_of(allowance) else None


def _name_of(allowance: Allowance) -> str:
    owner = _hashed(allowance.workspace, allowance.tool)
    return f"{owner}-{_hashed(allowance.kind, allowance.host)}"


def _hashed(*words: str) -> str:
    return hashlib.sha256(json.dumps(words).encode()).hexdigest()[:24]
