"""An immutable view of the tools in service, and the pure step from one view to the next."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from customtools_mcp.catalog.changes import changes_a_guard
from customtools_mcp.catalog.clashes import Holder, holders_of_names, repeated_settings
from customtools_mcp.definitions.diagnostics import Diagnostic, Problem, errors_among, report, suggest
from customtools_mcp.definitions.documents import Declaration, Definition, Document, read_document
from customtools_mcp.definitions.model import Execution, SandboxSettings, ServerSettings
from customtools_mcp.definitions.shells import SHELLS, plain_shell, shell_as_tool
from customtools_mcp.definitions.sources import Contents, Reader, Sources, beside, read_used_file
from customtools_mcp.definitions.variables import mentioned
from customtools_mcp.failures import Code, Failure, Refusal
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.host import Host

if TYPE_CHECKING:  # A launch lists the tools before it needs either.
    from customtools_mcp.catalog.search import Index
    from customtools_mcp.plans.planner import Planner

_SHELLS_KEY = re.compile(r"""^[^#\n]*\bshells["']?[ \t]*:""", re.MULTILINE)
_SANDBOX_LINES = re.compile(r"^sandbox[ \t]*:.*(?:\n(?![a-zA-Z]).*)*", re.MULTILINE)

State = Literal["enabled", "disabled", "last-good", "suspended", "invalid"]


class Entry(NamedTuple):
    """What stands behind a name."""

    file: Path
    last_good: Definition | None
    errors: Sequence[Diagnostic] = ()  # Why the file's present version isn't the one in service.
    suspended: bool = False

    @property
    def definition(self) -> Definition | None:
        return None if self.suspended else self.last_good

    @property
    def state(self) -> State:
        if self.definition is None:
            return "suspended" if self.suspended else "invalid"
        if not self.definition.tool.enabled:
            return "disabled"
        return "last-good" if self.errors else "enabled"

    def usable(self, name: str) -> Definition:
        if self.definition is None:
            why = "is suspended until its edited definition is valid" if self.suspended else "has no valid definition"
            # Without the source lines: the model reads this, and a line may hold more than the mistake.
            errors = report(error._replace(excerpt="") for error in self.errors)
            raise Failure(Code.INVALID_CONFIG, f"{name} {why}:\n{errors}")
        return self.definition


@dataclass(frozen=True)
class Snapshot:
    sources: Sources
    generation: int = 0
    contents: Contents = field(default_factory=dict)
    documents: Mapping[Path, Document] = field(default_factory=dict)
    entries: Mapping[str, Entry] = field(default_factory=dict)
    settings_by_file: Mapping[Path, Mapping[str, Any]] = field(default_factory=dict)  # Last good, too.
    clashes: Sequence[Diagnostic] = ()  # Between files, or between tools.
    faulty_sandboxes: Collection[Path] = ()  # The files whose `sandbox` can't be understood.

    @classmethod
    def load(cls, sources: Sources) -> "Snapshot":
        return cls(sources).following(sources.read())

    def following(self, contents: Contents, used_contents: Contents | None = None) -> "Snapshot":
        """The view once the files hold `contents`. A used file is read unless its content is given."""
        known = dict(used_contents or {})

        def read(file: Path) -> bytes | OSError:
            if file not in known:
                known[file] = read_used_file(file)
            return known[file]

        documents = {file: self._next_document(file, content, read) for file, content in contents.items()}
        holders, clashes = holders_of_names(documents)
        entries = {name: self._next_entry(name, holder) for name, holder in holders.items()}
        entries = self._with_those_out_of_sight(entries, documents)
        settings = {file: self._next_settings(document) for file, document in documents.items()}
        clashes += repeated_settings(documents, settings)
        faulty = [file for file, document in documents.items() if self._has_faulty_sandbox(document)]

        for file, document in documents.items():
            errors = _stopping_errors(document, clashes, has_faulty_sandbox=file in faulty)
            if errors:
                entries = _with_file_stopped(entries, file, errors)
        generation = self.generation + 1
        snapshot = Snapshot(self.sources, generation, contents, documents, entries, settings, clashes, faulty)
        if snapshot.sandbox and snapshot.sandbox.mode == "danger-full-access":
            left_open = _used_without_a_sandbox(entries, documents)
            for name, error in left_open.items():
                entries[name] = entries[name]._replace(errors=[error], suspended=True)
            clashes += left_open.values()
        return replace(snapshot, entries=_with_shells_in(snapshot.sandbox, entries), clashes=clashes)

    def _has_faulty_sandbox(self, document: Document) -> bool:
        """Where the file's form is at fault, only a change in the key's own lines points to it."""
        if document.has_mistake_in("sandbox"):
            return True
        is_malformed = document.root is None or bool(document.parsed.duplicates)
        if not (is_malformed and errors_among(document.own_diagnostics)):
            return False
        earlier = self.documents.get(document.file)
        before = earlier.source.text if earlier else ""
        has_changed = _sandbox_lines(before) != _sandbox_lines(document.source.text)
        return has_changed or document.file in self.faulty_sandboxes

    def _next_document(self, file: Path, content: bytes | OSError, read: Reader) -> Document:
        if self.contents.get(file) == content and self.documents[file].is_current(read):
            return self.documents[file]
        return read_document(file, content, self.documents.get(file), read)

    def _next_entry(self, name: str, holder: Holder) -> Entry:
        file, declaration = holder.document.file, holder.declaration
        if declaration.definition:
            return Entry(file, declaration.definition)
        last_good = self.entries[name].last_good if name in self.entries else None
        suspended = last_good is not None and changes_a_guard(last_good, declaration.node)
        return Entry(file, last_good, errors_among(declaration.diagnostics), suspended)

    def _with_those_out_of_sight(
        self, entries: dict[str, Entry], documents: Mapping[Path, Document]
    ) -> dict[str, Entry]:
        """In a file that can't be fully understood, a tool that seems to be gone may only be out of sight."""
        obscuring = {file: _obscuring_errors(document) for file, document in documents.items()}
        in_used = {file: _obscuring_errors(used) for file, used in _used_by(documents).items()}
        if not any(obscuring.values()) and not any(in_used.values()):
            return entries
        in_order: dict[str, Entry] = {}
        for name, entry in self.entries.items():
            errors = obscuring.get(entry.file)
            if not errors and entry.file in documents and entry.last_good and entry.last_good.used_from:
                errors = in_used.get(entry.last_good.own_file)
            if errors and (name not in entries or _would_be_undercut(entry, entries[name])):
                in_order[name] = entry._replace(errors=errors)
            elif name in entries:
                in_order[name] = entries[name]
        return in_order | {name: entry for name, entry in entries.items() if name not in in_order}

    def _next_settings(self, document: Document) -> Mapping[str, Any]:
        if not errors_among(document.own_diagnostics):
            return document.server_settings
        settings = dict(self.settings_by_file.get(document.file, {}))
        if "terminal" in mentioned("approvalVia", document.source.text):
            settings["approval_via"] = "terminal"
        return settings | document.server_settings

    @cached_property
    def settings(self) -> ServerSettings:
        given: dict[str, Any] = {}
        for settings in self.settings_by_file.values():
            given = {**settings, **given}
        return ServerSettings.model_construct(**given)

    @cached_property
    def sandbox(self) -> SandboxSettings | None:
        """The server's sandbox. While it has a mistake, it allows nothing that it may forbid."""
        stated = self.settings.sandbox
        if self.faulty_sandboxes:
            return SandboxSettings.model_construct(mode="read-only", hide=stated.hide if stated else ())
        return stated

    @cached_property
    def served(self) -> Mapping[str, Definition]:
        served = {}
        for name, entry in self.entries.items():
            definition = entry.definition
            if definition and definition.tool.enabled:
                served[name] = definition
        return served

    @cached_property
    def index(self) -> "Index":
        from customtools_mcp.catalog.search import Index

        return Index(definition.tool for definition in self.served.values())

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        found: list[Diagnostic] = []
        for document in self.documents.values():
            found += document.diagnostics
        return [*dict.fromkeys(found), *self.clashes]  # Several files may use the same one.

    @cached_property
    def used_contents(self) -> Contents:
        """What the files under `use` held."""
        contents: Contents = {}
        for document in self.documents.values():
            contents |= document.used_contents
        return contents

    @cached_property
    def used_files(self) -> list[Path]:
        """Each file that gives a tool through `use`, or would once it is written."""
        files = [each.own_file for each in self._last_good() if each.used_from]
        for file, content in self.used_contents.items():
            if isinstance(content, bytes | FileNotFoundError):
                files.append(file)
        return list(dict.fromkeys(files))

    @cached_property
    def credentials_files(self) -> list[str]:
        """Those of invalid files too: a typo must not open them to every other tool."""
        named = [(each.file, each.settings.credentials_file) for each in self._last_good()]
        for file, document in {**_used_by(self.documents), **self.documents}.items():
            named.append((file, document.settings.credentials_file))
            named += [(file, path) for path in _mentioned_if_faulty("credentialsFile", document)]
        paths = [beside(file, path) for file, path in dict.fromkeys(named) if path]
        return list(dict.fromkeys(paths))

    @cached_property
    def credential_refs(self) -> set[str]:
        """Those of invalid files too, and of tools whose name another holds."""
        refs: set[str] = set()
        definitions = list(self._last_good())
        for document in self.documents.values():
            definitions += [each.definition for each in document.declarations if each.definition]
            refs.update(_mentioned_if_faulty("ref", document))
            refs.update(_mentioned_if_faulty("credential", document))
        for definition in definitions:
            refs.update(definition.tool.credential_refs)
        return refs

    def _last_good(self) -> Iterator[Definition]:
        return (entry.last_good for entry in self.entries.values() if entry.last_good)

    def _shells(self) -> Iterator[Execution]:
        """Yield each shell. A faulty one counts too: a typo must not free the tools that inherit."""
        stand_in = plain_shell(self.sandbox)
        if stand_in.sandbox == "danger-full-access":
            stand_in = plain_shell(None)
        for name, entry in self.entries.items():
            if entry.last_good is None and name in SHELLS:
                yield stand_in
            elif entry.last_good and entry.last_good.shell:
                yield entry.last_good.tool
        known = {entry.file for name, entry in self.entries.items() if name in SHELLS}
        for file, document in self.documents.items():
            if file not in known and _has_faulty_shells(document):
                yield stand_in

    def planner(self, workspace: Workspace, host: Host) -> "Planner":
        from customtools_mcp.plans.planner import Planner
        from customtools_mcp.policy.confinement import Policies, ServerSandbox
        from customtools_mcp.policy.path_values import OffLimits

        guarded = self.sources._replace(paths=(*self.sources.paths, *self.used_files))
        off_limits = OffLimits(guarded, self.credentials_files, host.folders)
        stating = [file for file, given in self.settings_by_file.items() if "sandbox" in given]
        sandbox = ServerSandbox(plain_shell(self.sandbox), stating, list(self._shells()))
        # A suspended tool will be back, so its script stays protected.
        enabled = [definition for definition in self._last_good() if definition.tool.enabled]
        policies = Policies(enabled, sandbox, workspace, host, off_limits)
        return Planner(workspace, host, off_limits, policies, self.credential_refs)

    def entry(self, name: str) -> Entry:
        """For a name that a person typed."""
        if name in self.entries:
            return self.entries[name]
        lines = [f"there is no tool `{name}`. {suggest(name, self.entries, 'tools')}"]
        for document in {**_used_by(self.documents), **self.documents}.values():
            lines += map(str, _obscuring_errors(document))
        raise Refusal("\n".join(lines))


def _used_by(documents: Mapping[Path, Document]) -> dict[Path, Document]:
    used: dict[Path, Document] = {}
    for document in documents.values():
        used |= document.used
    return used


def _used_without_a_sandbox(entries: Mapping[str, Entry], documents: Mapping[Path, Document]) -> dict[str, Diagnostic]:
    """Return an error for each tool that counts on a sandbox in its own file, given that there is none."""
    errors = {}
    for name, entry in entries.items():
        tool = entry.definition
        if tool and tool.origin and tool.used_from and tool.tool.enabled and tool.tool.sandbox == "inherit":
            message = f"`{name}` is confined in its own file, but the server's sandbox is off"
            hint = f"State its mode here, as in `tools: {{{name}: {{sandbox: workspace-write}}}}`."
            problem = Problem("CONFLICTING_KEYS", ("use", tool.origin.toolkit), message, hint, at_key=True)
            errors[name] = documents[entry.file].diagnose(problem)
    return errors


def _sandbox_lines(text: str) -> list[str]:
    return [lines.strip() for lines in _SANDBOX_LINES.findall(text)]


def _has_faulty_shells(document: Document) -> bool:
    if document.root is None and document.own_diagnostics:
        return bool(_SHELLS_KEY.search(document.source.text))
    return document.has_mistake_in("shells")


def _stopping_errors(
    document: Document, clashes: Sequence[Diagnostic], *, has_faulty_sandbox: bool
) -> list[Diagnostic]:
    """Return the errors with which not even the last good versions of a file's tools may run."""
    if has_faulty_sandbox:
        return errors_among(document.own_diagnostics)
    repeated = [each for each in clashes if each.path == ("sandbox",) and each.file == str(document.file)]
    return document.stopping_errors + repeated


def _with_file_stopped(entries: dict[str, Entry], file: Path, errors: list[Diagnostic]) -> dict[str, Entry]:
    stopped = {}
    for name, entry in entries.items():
        if entry.file == file:
            stopped[name] = entry._replace(errors=errors, suspended=entry.last_good is not None)
    return entries | stopped


def _with_shells_in(sandbox: SandboxSettings | None, entries: dict[str, Entry]) -> dict[str, Entry]:
    """Start each shell from the server's sandbox, which may stand in another file."""
    shells = {}
    for name in SHELLS.keys() & entries.keys():
        definition = entries[name].last_good
        if definition and definition.shell:
            tool = shell_as_tool(name, definition.shell, sandbox)
            if tool != definition.tool:
                shells[name] = entries[name]._replace(last_good=replace(definition, tool=tool))
    return entries | shells


def _mentioned_if_faulty(key: str, document: Document) -> list[str]:
    return mentioned(key, document.source.text) if errors_among(document.diagnostics) else []


def _would_be_undercut(present: Entry, following: Entry) -> bool:
    """Whether a slip in one file would hand its tool's name to another file's toolkit, which may be looser."""
    return following.file != present.file and bool(following.last_good and following.last_good.origin)


def _obscuring_errors(document: Document) -> list[Diagnostic]:
    errors = errors_among(document.own_diagnostics)
    for declaration in document.declarations:
        if declaration.name is None or _name_is_at_fault(declaration):
            errors += declaration.diagnostics
    return errors


def _name_is_at_fault(declaration: Declaration) -> bool:
    return any(diagnostic.path == (*declaration.path, "name") for diagnostic in declaration.diagnostics)
