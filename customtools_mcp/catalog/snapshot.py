"""An immutable view of the tools in service, and the pure step from one view to the next."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from customtools_mcp.catalog.changes import tightens
from customtools_mcp.definitions.diagnostics import Diagnostic, Problem, errors_among, report, suggest
from customtools_mcp.definitions.documents import Declaration, Definition, Document, beside, read_document
from customtools_mcp.definitions.model import ServerSettings
from customtools_mcp.definitions.sources import Contents, Sources
from customtools_mcp.definitions.tree import Map, Node, child
from customtools_mcp.definitions.variables import mentioned
from customtools_mcp.failures import Code, Failure, Refusal
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.state.host import Host

if TYPE_CHECKING:  # A launch lists the tools before it needs either.
    from customtools_mcp.catalog.search import Index
    from customtools_mcp.plans.planner import Planner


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
    def state(self) -> str:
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


class _Holder(NamedTuple):
    document: Document
    declaration: Declaration


@dataclass(frozen=True)
class Snapshot:
    sources: Sources
    generation: int = 0
    contents: Contents = field(default_factory=dict)
    documents: Mapping[Path, Document] = field(default_factory=dict)
    entries: Mapping[str, Entry] = field(default_factory=dict)
    settings_by_file: Mapping[Path, Mapping[str, Any]] = field(default_factory=dict)  # Last good, too.
    clashes: Sequence[Diagnostic] = ()  # Between files, or between tools.

    @classmethod
    def load(cls, sources: Sources) -> "Snapshot":
        return cls(sources).following(sources.read())

    def following(self, contents: Contents) -> "Snapshot":
        """The view once the files hold `contents`."""
        documents = {file: self._next_document(file, content) for file, content in contents.items()}
        holders, clashes = _holders_of_names(documents)
        entries = {name: self._next_entry(name, holder) for name, holder in holders.items()}
        entries = self._with_those_out_of_sight(entries, documents)
        settings = {file: self._next_settings(document) for file, document in documents.items()}
        clashes += _repeated_settings(documents)
        return Snapshot(self.sources, self.generation + 1, contents, documents, entries, settings, clashes)

    def _next_document(self, file: Path, content: bytes | OSError) -> Document:
        if self.contents.get(file) == content:
            return self.documents[file]
        return read_document(file, content, self.documents.get(file))

    def _next_entry(self, name: str, holder: _Holder) -> Entry:
        file, declaration = holder.document.file, holder.declaration
        if declaration.definition:
            return Entry(file, declaration.definition)
        last_good = self.entries[name].last_good if name in self.entries else None
        suspended = last_good is not None and tightens(last_good.tool, declaration.node)
        return Entry(file, last_good, errors_among(declaration.diagnostics), suspended)

    def _with_those_out_of_sight(
        self, entries: dict[str, Entry], documents: Mapping[Path, Document]
    ) -> dict[str, Entry]:
        """In a file that can't be fully understood, a tool that seems to be gone may only be out of sight."""
        obscuring = {file: _obscuring_errors(document) for file, document in documents.items()}
        if not any(obscuring.values()):
            return entries
        in_order: dict[str, Entry] = {}
        for name, entry in self.entries.items():
            errors = obscuring.get(entry.file)
            if errors and (name not in entries or _would_be_undercut(entry, entries[name])):
                in_order[name] = entry._replace(errors=errors)
            elif name in entries:
                in_order[name] = entries[name]
        return in_order | {name: entry for name, entry in entries.items() if name not in in_order}

    def _next_settings(self, document: Document) -> Mapping[str, Any]:
        last_good = self.settings_by_file.get(document.file, {}) if errors_among(document.own_diagnostics) else {}
        return {**last_good, **document.server_settings}

    @cached_property
    def settings(self) -> ServerSettings:
        given: dict[str, Any] = {}
        for settings in self.settings_by_file.values():
            given = {**settings, **given}
        return ServerSettings.model_construct(**given)

    @cached_property
    def served(self) -> Mapping[str, Definition]:
        definitions = ((name, entry.definition) for name, entry in self.entries.items())
        return {name: definition for name, definition in definitions if definition and definition.tool.enabled}

    @cached_property
    def index(self) -> "Index":
        from customtools_mcp.catalog.search import Index

        return Index(definition.tool for definition in self.served.values())

    @cached_property
    def diagnostics(self) -> list[Diagnostic]:
        return [*(each for document in self.documents.values() for each in document.diagnostics), *self.clashes]

    @cached_property
    def credentials_files(self) -> list[str]:
        """Those of invalid files too: a typo must not open them to every other tool."""
        named = [(each.file, each.settings.credentials_file) for each in self._last_good()]
        named += [(file, document.settings.credentials_file) for file, document in self.documents.items()]
        for document in self._faulty_documents():
            named += [(document.file, path) for path in mentioned("credentialsFile", document.source.text)]
        return list(dict.fromkeys(beside(file, path) for file, path in dict.fromkeys(named) if path))

    @cached_property
    def credential_refs(self) -> set[str]:
        """Those of invalid files too, and of tools whose name another holds."""
        declared = [each.definition for document in self.documents.values() for each in document.declarations]
        definitions = [*self._last_good(), *filter(None, declared)]
        refs = {ref for definition in definitions for ref in definition.tool.credential_refs}
        for document in self._faulty_documents():
            refs.update(mentioned("ref", document.source.text), mentioned("credential", document.source.text))
        return refs

    def _last_good(self) -> Iterator[Definition]:
        return (entry.last_good for entry in self.entries.values() if entry.last_good)

    def _faulty_documents(self) -> Iterator[Document]:
        return (document for document in self.documents.values() if errors_among(document.diagnostics))

    def planner(self, workspace: Workspace, host: Host) -> "Planner":
        from customtools_mcp.plans.paths import OffLimits
        from customtools_mcp.plans.planner import Planner
        from customtools_mcp.plans.policy import Policies

        off_limits = OffLimits(self.sources, self.credentials_files, host.folders)
        policies = Policies(self.served, workspace, host, off_limits)
        return Planner(workspace, host, off_limits, policies, self.credential_refs)

    def entry(self, name: str) -> Entry:
        """For a name that a person typed."""
        if name not in self.entries:
            unreadable = report(each for document in self.documents.values() for each in _obscuring_errors(document))
            raise Refusal(f"there is no tool `{name}`. {suggest(name, self.entries, 'tools')}\n{unreadable}".strip())
        return self.entries[name]


def _holders_of_names(documents: Mapping[Path, Document]) -> tuple[dict[str, _Holder], list[Diagnostic]]:
    """Which declaration stands behind each name, and the clashes that were settled on the way."""
    holders: dict[str, _Holder] = {}
    clashes: list[Diagnostic] = []
    for document in documents.values():
        for declaration in document.declarations:
            if declaration.name is None:
                continue
            first = holders.get(declaration.name)
            if first is None:
                holders[declaration.name] = _Holder(document, declaration)
                continue
            second = _Holder(document, declaration)
            if _rank(second) > _rank(first):
                holders[declaration.name] = second
                first, second = second, first
            if not second.declaration.toolkit:
                clashes.append(_second_of_its_name(second.document, second.declaration, first.document.file))
            elif _overrides(second) and _overrides(second) != _overrides(first):
                clashes.append(_unused_overrides(second, first.document.file))
    return holders, clashes


def _rank(holder: _Holder) -> int:
    """A declared tool beats a toolkit's, and one with overrides beats one without. Among equals the first wins."""
    if not holder.declaration.toolkit:
        return 2
    return 1 if _overrides(holder) else 0


def _overrides(holder: _Holder) -> Node | None:
    if not holder.declaration.toolkit:
        return None
    node = holder.document.root
    for step in holder.declaration.path:
        node = child(node, step)
    return node if isinstance(node, Map) else None


def _unused_overrides(holder: _Holder, winner: Path) -> Diagnostic:
    message = f"these overrides do nothing, since the `{holder.declaration.name}` of {winner} serves"
    problem = Problem("OVERRIDE_UNUSED", (), message, "Keep one of them.", at_key=True, severity="warning")
    return holder.document.diagnose(problem, holder.declaration.path)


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


def _second_of_its_name(document: Document, declaration: Declaration, first: Path) -> Diagnostic:
    code, path = ("DUPLICATE_SETTING", ()) if declaration.is_shell else ("DUPLICATE_TOOL", ("name",))
    message = f"`{declaration.name}` is already declared in {first}, and that one serves"
    return document.diagnose(Problem(code, path, message, "Rename or remove one of them."), declaration.path)


def _repeated_settings(documents: Mapping[Path, Document]) -> Iterator[Diagnostic]:
    for key, attribute in ServerSettings.attributes().items():
        giving = [document for document in documents.values() if attribute in document.server_settings]
        for document in giving[1:]:
            message = f"`{key}` is already set in {giving[0].file}, and that one holds"
            yield document.diagnose(Problem("DUPLICATE_SETTING", (key,), message, "Keep one of them.", at_key=True))
