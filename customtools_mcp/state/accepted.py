"""The versions of definitions that a person has accepted, and the `--config` paths that need that."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from customtools_mcp.state.files import locked, owner_only, write_atomically
from customtools_mcp.state.folders import Folders

_VERSIONS, _PATHS = "accepted", "served"


class Version(NamedTuple):
    file: str  # Its real path.
    subject: str  # A tool, a shell, or a group of settings.
    facts: str  # Canonical JSON.


class Accepted:
    """Each definitions file has a log of its own, with a line for each accepted version."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._versions: dict[str, dict[str, list[str]]] = {}  # By file and subject, oldest first.

    def versions(self, file: str, subject: str) -> list[str]:
        """The accepted facts, oldest first."""
        if file not in self._versions:
            self._versions[file] = self._read(file)
        return self._versions[file].get(subject, [])

    def holds(self, version: Version) -> bool:
        return version.facts in self.versions(version.file, version.subject)

    def refresh(self) -> None:
        """Look again at what other processes have accepted."""
        self._versions.clear()

    def add(self, versions: Iterable[Version]) -> None:
        for file, of_file in groupby(sorted(versions), key=lambda version: version.file):
            self._append(file, [(version.subject, version.facts) for version in of_file])

    def withdraw(self, file: str, subject: str) -> None:
        """Take back each yes that was given to it so far."""
        self._append(file, [(subject, None)])

    def files_under(self, path: Path) -> list[str] | None:
        """Each real file that a `--config` path has led to, or None if it has never been served in a workspace."""
        records = [self._folders.state / _PATHS / _name_for(each) for each in _spellings(path)]
        found = [record for record in records if record.exists()]
        if not found:
            return None
        return sorted({file for record in found for file in _paths_in(record)[1:]})

    def covers(self, file: Path) -> bool:
        """Whether the file has been served in a workspace, by its own path or its folder's."""
        paths = (file, file.parent, Path(os.path.realpath(file)).parent)
        return any(self.files_under(path) is not None for path in paths)

    def note_served(self, path: Path, files: Iterable[str]) -> None:
        known = self.files_under(path)
        all_files = sorted({*(known or ()), *files})
        if all_files != known:
            content = json.dumps([str(path), *all_files]).encode()
            for spelling in _spellings(path):
                write_atomically(self._folders.private(_PATHS) / _name_for(spelling), content, durable=False)

    def served_paths(self) -> list[Path]:
        records = (self._folders.state / _PATHS).glob("[!.]*")
        return sorted({Path(path) for record in records for path in _paths_in(record)[:1]})

    def _append(self, file: str, entries: Iterable[tuple[str, str | None]]) -> None:
        lines = "".join(f"\n{json.dumps(entry)}" for entry in entries)
        log = self._folders.private(_VERSIONS) / _name_for(file)
        with locked(log, self._folders), open(log, "ab", opener=owner_only) as opened:
            opened.write(lines.encode())
        self._versions.pop(file, None)

    def _read(self, file: str) -> dict[str, list[str]]:
        versions: dict[str, list[str]] = {}
        with suppress(OSError):
            for line in (self._folders.state / _VERSIONS / _name_for(file)).read_bytes().splitlines():
                with suppress(ValueError, TypeError, RecursionError):
                    subject, facts = json.loads(line)
                    if facts is None:
                        versions.pop(subject, None)
                    elif isinstance(facts, str) and facts.startswith("{"):
                        versions.setdefault(subject, []).append(facts)
        return versions


def _spellings(path: Path) -> set[str]:
    """As written too, or repointing a symlink would make it a path that is served for the first time."""
    return {os.path.normpath(path), os.path.realpath(path)}


def _name_for(path: str) -> str:
    return hashlib.sha256(os.fsencode(os.path.normcase(path))).hexdigest()[:32]


def _paths_in(record: Path) -> list[str]:
    """The served path, and then its files."""
    with suppress(OSError, ValueError, RecursionError):
        paths = json.loads(record.read_bytes())
        if isinstance(paths, list) and all(isinstance(path, str) for path in paths):
            return paths
    return []
