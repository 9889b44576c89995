"""An immutable view of the tools in service, and the pure step from one view to the next."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from customtools_mcp.catalog.changes import tightens
from customtools_mcp.definitions.diagnostics import Diagnostic, Problem, errors_among, report, suggest
from customtools_mcp.definitions.documents import Declaration, Definition, Document, read_document
from customtools_mcp.definitions.model import ServerSettings
from customtools_mcp.definitions.sources import Contents, Sources
from customtools_mcp.definitions.tree import Seq, child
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
        return "disabled" if not self.definition.tool.enabled else "last-good" if self.errors else "enabled"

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

    @classmethod
    def load(cls, sources: Sources) -> "Snapshot":
        return cls(sources).following(sources.read())

    def following(self, contents: Contents) -> "Snapshot":
        """The view once the files hold `contents`."""
        documents = {
            file: self.documents[file]
            if self.contents.get(file) == content
            else read_document(file, content, self.documents.get(file))
            for file, content in contents.items()
        }
        entries: dict[str, Entry] = {}
        clashes: list[Diagnostic] = []
        for file, document in documents.items():
            for declaration in document.declarations:
                if (name := declaration.name) in entries:
                    clashes.append(_second_of_its_name(document, declaration, entries[str(name)].file))
                elif name is not None:
                    entries[name] = self._next_entry(file, name, declaration)
        # In a file that can't be fully understood, a tool that seems to be gone may only be out of sight.
        obscuring = {file: _obscuring_errors(document) for file, document in documents.items()}
        for name, entry in self.entries.items():
            if name not in entries and obscuring.get(entry.file):
                entries[name] = entry._replace(errors=obscuring[entry.file])
        if any(obscuring.values()):
            order = {name: place for place, name in enumerate(self.entries)}
            entries = dict(sorted(entries.items(), key=lambda item: order.get(item[0], len(order))))
        settings = {
            file: {
                **(self.settings_by_file.get(file, {}) if document.own_diagnostics else {}),
                **document.server_settings,
            }
            for file, document in documents.items()
        }
        clashes += _repeated_settings(documents)
        return Snapshot(self.sources, self.generation + 1, contents, documents, entries, settings, clashes)

    def _next_entry(self, file: Path, name: str, declaration: Declaration) -> Entry:
        if declaration.definition:
            return Entry(file, declaration.definition)
        last_good = self.entries[name].last_good if name in self.entries else None
        suspended = last_good is not None and tightens(last_good.tool, declaration.node)
        return Entry(file, last_good, errors_among(declaration.diagnostics), suspended)

    @cached_property
    def settings(self) -> ServerSettings:
        given = {name: value for each in reversed(list(self.settings_by_file.values())) for name, value in each.items()}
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
        one_for_each = {(each.file, each.settings.credentials_file): each for each in self._last_good()}
        return list(dict.fromkeys(filter(None, (each.credentials_file for each in one_for_each.values()))))

    @cached_property
    def credential_refs(self) -> set[str]:
        """Those of invalid tools too: a typo must not hand their secrets to every other tool."""
        refs = {credential.ref for definition in self._last_good() for credential in definition.tool.credentials}
        for document in self.documents.values():
            for declaration in document.declarations:
                if isinstance(written := child(declaration.node, "credentials"), Seq):
                    refs |= {str(ref) for each in written if isinstance(ref := child(each, "ref"), str)}
        return refs

    def _last_good(self) -> Iterator[Definition]:
        return (entry.last_good for entry in self.entries.values() if entry.last_good)

    def planner(self, workspace: Workspace, host: Host) -> "Planner":
        from customtools_mcp.plans.paths import OffLimits
        from customtools_mcp.plans.planner import Planner
        from customtools_mcp.plans.policy import Policies

        off_limits = OffLimits(self.sources, self.credentials_files, host.folders)
        return Planner(workspace, host, off_limits, Policies(self.served, workspace, host), self.credential_refs)

    def entry(self, name: str) -> Entry:
        """For a name that a person typed."""
        if name not in self.entries:
            unreadable = report(each for document in self.documents.values() for each in _obscuring_errors(document))
            raise Refusal(f"there is no tool `{name}`. {suggest(name, self.entries, 'tools')}\n{unreadable}".strip())
        return self.entries[name]


def _obscuring_errors(document: Document) -> list[Diagnostic]:
    nameless = (each for each in document.declarations if each.name is None or _name_is_at_fault(each))
    return [*document.own_diagnostics, *(diagnostic for each in nameless for diagnostic in each.diagnostics)]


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
