"""The versions of definitions that a person has accepted, and the `--config` paths that need that."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from customtools_mcp.state.folders import Folders
from customtools_mcp.state.records import read_record
from customtools_mcp.state.writing import locked, name_for, owner_only, paths_matching, write_atomically

_VERSIONS, _PATHS = "accepted", "served"

Entry = tuple[str, str | None]  # A subject, and the facts to accept or None to forget them all.


class Version(NamedTuple):
    file: str  # Its real path.
    subject: str  # A tool, a shell, or a group of settings.
    facts: str  # Canonical JSON.


@dataclass
class AcceptedFacts:
    """What has been accepted of one subject."""

    held: list[str] = field(default_factory=list)  # The facts that need no yes, oldest first.
    last: str | None = None  # The facts that were accepted last, even if since forgotten.


class Accepted:
    """Each definitions file has a log. A line accepts a version, or forgets a subject's so far."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._histories: dict[str, dict[str, AcceptedFacts]] = {}  # By file and subject.

    def history(self, file: str, subject: str) -> AcceptedFacts:
        if file not in self._histories:
            self._histories[file] = self._read(file)
        return self._histories[file].get(subject) or AcceptedFacts()

    def refresh(self) -> None:
        """Look again at what other processes have accepted."""
        self._histories.clear()

    def log_of(self, file: str) -> Path:
        return self._folders.state / _VERSIONS / name_for(file)

    def append(self, file: str, entries: Sequence[Entry]) -> None:
        if not entries:
            return
        lines = "".join(f"\n{json.dumps(entry)}" for entry in entries)
        self._folders.private(_VERSIONS)
        log = self.log_of(file)
        with locked(log, self._folders), open(log, "ab", opener=owner_only) as opened:
            opened.write(lines.encode())
        self._histories.pop(file, None)

    def copy(self, source: str, file: str) -> None:
        """Have `file` start from what has been accepted of `source`."""
        if source != file and self.log_of(source).exists():
            write_atomically(self.log_of(file), self.log_of(source).read_bytes(), durable=False)
            self._histories.pop(file, None)

    def files_under(self, path: Path) -> list[str] | None:
        """Each real file that a `--config` path has led to, or None if it has never been served in a workspace."""
        records = [self._folders.state / _PATHS / name_for(each) for each in _spellings(path)]
        found = [record for record in records if os.path.exists(record)]
        if not found:
            return None
        return sorted({file for record in found for file in _paths_in(record)[1:]})

    def covers(self, file: Path) -> bool:
        """Whether the file has been served in a workspace, by its own path or its folder's."""
        paths = (file, file.parent, Path(os.path.realpath(file)).parent)
        return any(self.files_under(path) is not None for path in paths)

    def note_served(self, path: Path, files: Iterable[str], *, through: Path | None = None) -> None:
        """For a used file, `through` is the `--config` path that led to it, and counts as served."""
        known = self.files_under(path)
        all_files = sorted({*(known or ()), *files})
        record = self._folders.state / _PATHS / name_for(os.path.normpath(path))
        is_newly_named = through is None and _paths_in(record)[:1] != [str(path)]
        if all_files != known or is_newly_named:
            content = json.dumps([str(through or path), *all_files]).encode()
            for spelling in _spellings(path):
                write_atomically(self._folders.private(_PATHS) / name_for(spelling), content, durable=False)

    def served_paths(self) -> list[Path]:
        records = paths_matching(self._folders.state / _PATHS, "[!.]*")
        return sorted({Path(path) for record in records for path in _paths_in(record)[:1]})

    def _read(self, file: str) -> dict[str, AcceptedFacts]:
        histories: dict[str, AcceptedFacts] = {}
        try:
            lines = self.log_of(file).read_bytes().splitlines()
        except OSError:
            return histories
        for line in lines:
            try:
                subject, facts = json.loads(line)
                history = histories.setdefault(subject, AcceptedFacts())
                if facts is None:
                    history.held.clear()
                elif isinstance(json.loads(facts), dict):
                    history.held.append(facts)
                    history.last = facts
            except (ValueError, TypeError, RecursionError):
                continue  # A line that a crash cut short accepts nothing.
        return histories


def _spellings(path: Path) -> set[str]:
    """As written too, or repointing a symlink would make it a path that is served for the first time."""
    return {os.path.normpath(path), os.path.realpath(path)}


def _paths_in(record: Path) -> list[str]:
    """The served path, and then its files."""
    paths = read_record(record, lambda *fields: list(fields)) or []
    return paths if all(isinstance(path, str) for path in paths) else []
