"""Which changes wait for a person's yes.

The model may be able to write definitions that lie in the workspace. What a `--config` path holds when it is first
served is accepted. After that, a tool runs only if its own version and the settings' versions are accepted.
"""

import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.catalog.worktrees import start_from_another_worktree
from customtools_mcp.definitions import versions
from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.definitions.versions import NO_FACTS, SAFEGUARDS, Facts, real_path
from customtools_mcp.failures import Code, Failure, Refusal, visible
from customtools_mcp.paths import is_within, links_and_target
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state import trusted_edits
from customtools_mcp.state.accepted import Accepted, Version
from customtools_mcp.state.folders import Folders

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
    """How one snapshot stands.

    `paths` are those of its `--config` paths that the model may be able to write, and `used` are
    such files among those that `use` names.
    """

    def __init__(self, snapshot: Snapshot, paths: Sequence[Path], folders: Folders, used: Sequence[Path] = ()) -> None:
        self._snapshot = snapshot
        self._paths = paths
        self._used = used
        self._folders = folders
        self._accepted = Accepted(folders)
        self._files = [file for file in snapshot.documents if file in paths or file.parent in paths]
        self._cleared: dict[tuple[str, str], Definition] = {}
        self._cleared_at: list[int] = []  # The sizes that the logs had then.
        self._unsaved_because: str | None = None  # Why what was first served isn't accepted yet.

    @classmethod
    def in_workspace(cls, snapshot: Snapshot, workspace: Workspace, folders: Folders) -> "Acceptance":
        """For a server: the paths in its own workspace, and those that another has had in its."""

        def is_exposed(path: Path) -> bool:
            return _is_exposed(path, snapshot, workspace, folders) or _was_exposed(path, snapshot, folders)

        paths = list(filter(is_exposed, snapshot.sources.paths))
        return cls(snapshot, paths, folders, list(filter(is_exposed, snapshot.used_files)))

    @classmethod
    def as_served(cls, snapshot: Snapshot, folders: Folders) -> "Acceptance":
        """For a command, which has no workspace: the paths that some server has had in its own."""
        for path in [*snapshot.sources.paths, *snapshot.used_files]:
            with suppress(OSError):  # A server will try again, and report it.
                start_from_another_worktree(path, Accepted(folders))
        paths = [path for path in snapshot.sources.paths if _was_exposed(path, snapshot, folders)]
        used = [file for file in snapshot.used_files if _was_exposed(file, snapshot, folders)]
        return cls(snapshot, paths, folders, used)

    def accept_if_first_served(self) -> None:
        try:
            for path in [*self._paths, *self._used]:
                start_from_another_worktree(path, self._accepted)
            self._accept_used_if_first_served()
            for file in self._files:
                if not self._accepted.covers(file):
                    whole = versions.versions_in(self._snapshot.documents[file])
                    whole[SAFEGUARDS] = self._safeguards_of(file)
                    versions.accept(whole.values(), self._accepted)
            self._note_files()
            self._unsaved_because = None
        except (OSError, Refusal) as error:
            self._unsaved_because = str(error)
            log.warning("what the definitions hold now could not be saved as accepted: %s", error)

    def _accept_used_if_first_served(self) -> None:
        """Pass over those that an edit has named: the model may have written both."""
        for file, document in self._snapshot.documents.items():
            if file in self._files and self._accepted.covers(file):
                continue
            for used in document.used.values():
                if used.file in self._used and not self._accepted.covers(used.file):
                    versions.accept(versions.versions_in(used).values(), self._accepted)

    def accept(self, changes: Iterable[Change], editable_file: str | None) -> None:
        """Save a person's yes. With `editable_file`, they ticked the second box too."""
        self._accepted.refresh()
        try:
            versions.accept([change.version for change in changes], self._accepted)
            if editable_file:
                trusted_edits.grant(editable_file, self._folders)
        except (OSError, Refusal) as error:
            raise _unsaved(f"{self._folders.state}: {error}") from None

    def require_writable_state(self) -> None:
        """Fail with the true cause if no yes can be saved, not even that for the first version."""
        problem = self._folders.write_problem() or self._unsaved_because
        if problem:
            raise _unsaved(problem)

    def changes_for(self, definition: Definition) -> list[Change]:
        """What a person must accept before this tool runs."""
        if not self._paths and not self._used:
            return []
        if self._unsaved_because:
            self.accept_if_first_served()
        sizes = list(map(_size, self._logs))
        if sizes != self._cleared_at:  # A yes elsewhere may have taken back an earlier one.
            self._cleared, self._cleared_at = {}, sizes
            self._accepted.refresh()
        key = definition.tool.name, real_path(definition.own_file) if _names_files(definition) else ""
        if self._cleared.get(key) is definition:
            return []
        if self._changes([definition]):
            self._accepted.refresh()
            return self._changes([definition])
        self._forget_others(definition)
        self._cleared[key] = definition
        return []

    def lets_through(self, definition: Definition, changes: list[Change], *, is_sandboxed: bool) -> bool:
        """Whether a person has trusted such edits for now. That accepts nothing."""
        name, (version, before) = definition.tool.name, changes[0]
        if len(changes) > 1 or version.subject != versions.subject_of(name):
            return False
        if before is None:  # It must be new, and not a tool that has moved here without its guards.
            if any(self._last(version._replace(file=file)) for file in self._known_files()):
                return False
        elif before not in self._accepted.history(version.file, version.subject).held:
            return False
        if not versions.has_same_guards(version, before or NO_FACTS):
            return False
        if is_sandboxed and trusted_edits.holds(version.file, None, self._folders):
            return True
        return trusted_edits.holds(version.file, name, self._folders)

    def waiting(self) -> list[Change]:
        self._accepted.refresh()
        return self._changes(list(self._snapshot.served.values()))

    def was_terminal_only(self) -> bool:
        """A change must not be able to choose who is asked about it."""
        earlier = [self._last(version) or NO_FACTS for version in self._safeguards()]
        return any("approvalVia" in json.loads(facts) for facts in earlier)

    def _changes(self, definitions: Sequence[Definition]) -> list[Change]:
        """Compare the tools, their own files' settings, and what any file sets for all tools."""
        real = {file: real_path(file) for file in self._files}
        exposed = [definition for definition in definitions if definition.file in real]
        settings = {definition.file: definition.settings for definition in exposed}
        needed = [versions.file_settings_version(settings[file], real[file]) for file in settings]
        for file in self._files:
            needed.append(versions.server_settings_version(self._snapshot.settings_by_file[file], real[file]))
        needed += [versions.tool_version(each, real[each.file]) for each in exposed]
        needed += self._safeguards()
        for each in definitions:
            if each.used_from and each.own_file in self._used:
                needed += versions.used_versions(each.tool.name, each.used_from)
        needed = list(dict.fromkeys(needed))
        return [Change(each, self._last(each)) for each in needed if not versions.is_accepted(each, self._accepted)]

    def _safeguards(self) -> list[Version]:
        """Return those of each file. A file that has gone has lost all of its own."""
        by_file = {file: Version(file, SAFEGUARDS, NO_FACTS) for file in self._known_files()}
        for version in map(self._safeguards_of, self._files):
            by_file[version.file] = version
        return list(by_file.values())

    def _safeguards_of(self, file: Path) -> Version:
        entries = self._snapshot.entries.values()
        definitions = [entry.last_good for entry in entries if entry.last_good and entry.file == file]
        return versions.safeguards_version(definitions, self._snapshot.settings_by_file[file], real_path(file))

    def _forget_others(self, definition: Definition) -> None:
        """Keep a tool from shedding its guards by going back to a file that it has left."""
        name = definition.tool.name
        shadowed = set()
        for file, document in self._snapshot.documents.items():
            if file != definition.file and any(each.name == name for each in document.declarations):
                shadowed.add(real_path(file))
        try:
            self._note_files()
            for known in set(self._known_files()) - shadowed:
                versions.forget_unlike(versions.tool_version(definition, known), self._accepted)
        except (OSError, Refusal) as error:
            log.warning("the record of accepted definitions could not be saved: %s", error)

    def _known_files(self) -> list[str]:
        """Return each real file that the paths have ever led to."""
        known = []
        for path in self._paths:
            known += self._accepted.files_under(path) or []
        return known

    def _note_files(self) -> None:
        for path in self._paths:
            files = [real_path(file) for file in self._files if path in (file, file.parent)]
            self._accepted.note_served(path, files)
        for file, document in self._snapshot.documents.items():
            config = file if file in self._snapshot.sources.paths else file.parent
            for used in document.used_contents.keys() & set(self._used):
                self._accepted.note_served(used, [real_path(used)], through=config)

    def _last(self, version: Version) -> str | None:
        return self._accepted.history(version.file, version.subject).last

    @cached_property
    def _logs(self) -> list[str]:
        return [str(self._accepted.log_of(real_path(file))) for file in [*self._files, *self._used]]


def waiting_under(paths: Iterable[Path], folders: Folders) -> list[Change]:
    """What waits in the files of these `--config` paths, as they are now."""
    return Acceptance.as_served(Snapshot.load(Sources(tuple(paths))), folders).waiting()


def _unsaved(cause: str) -> Failure:
    message = f"which definitions the user has accepted can't be saved: {cause}"
    hint = "Ask the user to mend the state folder, or to start the server with --trust-edits."
    return Failure(Code.APPROVAL_UNAVAILABLE, message, hint)


def _size(file: str) -> int:
    try:
        return os.path.getsize(file)
    except OSError:
        return 0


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
