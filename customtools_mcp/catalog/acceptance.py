"""Which changes wait for a person's yes.

The model may be able to write definitions that lie in the workspace. What a `--config` path holds when it is first
served is accepted. After that, a tool runs only if its own version and its settings' versions have been accepted.
"""

import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions import versions
from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.sources import Sources, links_and_target
from customtools_mcp.definitions.versions import NO_FACTS, SAFEGUARDS, Facts, real_path
from customtools_mcp.failures import Code, Failure, Refusal, visible
from customtools_mcp.plans.workspace import Workspace, is_within
from customtools_mcp.state.accepted import Accepted, Version
from customtools_mcp.state.folders import Folders

_NO_ROOM = "Ask the user to check the state folder, or to start the server with --trust-edits."

log = logging.getLogger(__name__)


class Change(NamedTuple):
    version: Version
    before: str | None  # The facts that were accepted last.

    def heading(self) -> str:
        state = "has changed" if self.before else "is new"
        return visible(f"{self.version.subject} in {self.version.file} {state}")

    def describe(self, redacted: Callable[[Facts], Facts] = dict) -> str:
        """The heading, then each key that differs, as it was and as it is."""
        old = dict(_flattened(redacted(json.loads(self.before or NO_FACTS))))
        new = dict(_flattened(redacted(json.loads(self.version.facts))))
        lines = [f"{self.heading()}:"]
        for key in sorted(old.keys() | new.keys()):
            if key in old and old[key] != new.get(key):
                lines.append(f"  - {key}: {old[key]}")
            if key in new and new[key] != old.get(key):
                lines.append(f"  + {key}: {new[key]}")
        return "\n".join(map(visible, lines))


class Acceptance:
    """How one snapshot stands. `paths` are those of its `--config` paths that the model may be able to write."""

    def __init__(self, snapshot: Snapshot, paths: Sequence[Path], folders: Folders) -> None:
        self._snapshot = snapshot
        self._paths = paths
        self._accepted = Accepted(folders)
        self._files = [file for file in snapshot.documents if file in paths or file.parent in paths]
        self._cleared: dict[tuple[str, str], Definition] = {}

    @classmethod
    def in_workspace(cls, snapshot: Snapshot, workspace: Workspace, folders: Folders) -> "Acceptance":
        """For a server: the paths in its own workspace, and those that another has had in its."""
        paths = [
            path
            for path in snapshot.sources.paths
            if _is_exposed(path, snapshot, workspace, folders) or _was_exposed(path, snapshot, folders)
        ]
        return cls(snapshot, paths, folders)

    @classmethod
    def as_served(cls, snapshot: Snapshot, folders: Folders) -> "Acceptance":
        """For a command, which has no workspace: the paths that some server has had in its own."""
        paths = [path for path in snapshot.sources.paths if _was_exposed(path, snapshot, folders)]
        return cls(snapshot, paths, folders)

    def accept_if_first_served(self) -> None:
        unknown = [file for file in self._files if not self._accepted.covers(file)]
        try:
            for file in unknown:
                self._accepted.add(versions.versions_in(self._snapshot.documents[file]).values())
            self._note_files()
        except (OSError, Refusal) as error:
            log.warning("what the definitions hold now could not be saved as accepted: %s", error)

    def accept(self, changes: Iterable[Change]) -> None:
        try:
            self._accepted.add(change.version for change in changes)
        except (OSError, Refusal) as error:
            raise Failure(Code.APPROVAL_UNAVAILABLE, f"the user's yes could not be saved: {error}", _NO_ROOM) from None

    def changes_for(self, definition: Definition) -> list[Change]:
        """What a person must accept before this tool runs."""
        if not self._paths:
            return []
        key = definition.tool.name, real_path(definition.file) if _names_files(definition) else ""
        if self._cleared.get(key) is definition:
            return []
        changes = self._changes([definition])
        if changes:
            self._accepted.refresh()
            changes = self._changes([definition])
        if not changes:
            self._remember_safeguards()
            self._cleared[key] = definition
        return changes

    def waiting(self) -> list[Change]:
        self._accepted.refresh()
        return self._changes(self._snapshot.served.values())

    def was_terminal_only(self) -> bool:
        """A change must not be able to choose who is asked about it."""
        earlier = [self._last(version) or NO_FACTS for version in self._safeguards()]
        return any("approvalVia" in json.loads(facts) for facts in earlier)

    def _changes(self, definitions: Iterable[Definition]) -> list[Change]:
        real = {file: real_path(file) for file in self._files}
        exposed = [definition for definition in definitions if definition.file in real]
        needed = self._settings_of(exposed, real)
        needed += [versions.tool_version(each, real[each.file]) for each in exposed]
        unaccepted = [version for version in needed if not self._accepted.holds(version)]
        return [Change(each, self._last(each)) for each in unaccepted] + self._lost_safeguards()

    def _settings_of(self, definitions: list[Definition], real: dict[Path, str]) -> list[Version]:
        """Those of the tools' own files, and the server's from every file."""
        by_file = {definition.file: definition.settings for definition in definitions}
        found = [versions.file_settings_version(by_file[file], real[file]) for file in by_file]
        for file in self._files:
            given = self._snapshot.settings_by_file[file]
            found.append(versions.server_settings_version(given, real[file]))
        # A new file that sets nothing has nothing to accept.
        return [version for version in found if version.facts != NO_FACTS or self._last(version)]

    def _lost_safeguards(self) -> list[Change]:
        safeguards = self._safeguards()
        in_any_file: Facts = {}
        for version in safeguards:
            in_any_file |= json.loads(version.facts)
        lost = []
        for version in safeguards:
            before = self._last(version)
            in_force = in_any_file | json.loads(version.facts)
            if before and not versions.keeps_safeguards(before, in_force):
                lost.append(Change(version, before))
        return lost

    def _safeguards(self) -> list[Version]:
        """Those of each file. A file that has gone has lost all of its own."""
        by_file = {}
        for path in self._paths:
            for known in self._accepted.files_under(path) or ():
                by_file[known] = Version(known, SAFEGUARDS, NO_FACTS)
        usable = [entry.definition for entry in self._snapshot.entries.values() if entry.definition]
        for file in self._files:
            in_file = [definition for definition in usable if definition.file == file]
            given = self._snapshot.settings_by_file[file]
            version = versions.safeguards_version(in_file, given, real_path(file))
            by_file[version.file] = version
        return list(by_file.values())

    def _remember_safeguards(self) -> None:
        """Those that were gained need no yes, but losing them again will."""
        gained = [each for each in self._safeguards() if each.facts != (self._last(each) or NO_FACTS)]
        try:
            self._accepted.add(gained)
            self._note_files()
        except (OSError, Refusal) as error:
            log.warning("the definitions' safeguards could not be saved: %s", error)

    def _note_files(self) -> None:
        for path in self._paths:
            files = [real_path(file) for file in self._files if path in (file, file.parent)]
            self._accepted.note_served(path, files)

    def _last(self, version: Version) -> str | None:
        earlier = self._accepted.versions(version.file, version.subject)
        return earlier[-1] if earlier else None


def waiting_under(paths: Iterable[Path], folders: Folders) -> list[Change]:
    """What waits in the files of these `--config` paths, as they are now."""
    return Acceptance.as_served(Snapshot.load(Sources(tuple(paths))), folders).waiting()


def _is_exposed(path: Path, snapshot: Snapshot, workspace: Workspace, folders: Folders) -> bool:
    if not workspace.is_boundary:
        return False
    own = os.path.realpath(folders.config)
    files = [file for file in snapshot.documents if file.parent == path]
    steps = [str(step) for each in (path, *files) for step in links_and_target(each)]
    return any(is_within(step, workspace.path) and not is_within(step, own) for step in steps)


def _was_exposed(path: Path, snapshot: Snapshot, folders: Folders) -> bool:
    accepted = Accepted(folders)
    files = [file for file in snapshot.documents if path in (file, file.parent)]
    return accepted.files_under(path) is not None or any(map(accepted.covers, files))


def _names_files(definition: Definition) -> bool:
    """Whether what it runs depends on where its file really is, which a symlink can change between two saves."""
    tool = definition.tool
    programs = (tool.executable, tool.interpreter, *tool.approval_preview[:1])
    return bool(tool.script) or any(program and os.path.dirname(program) for program in programs)


def _flattened(facts: Facts, prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in facts.items():
        if isinstance(value, dict) and value:
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", json.dumps(value, ensure_ascii=False)
