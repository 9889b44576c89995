"""What a save of a draft would write, judged together with the other files as they are now, and told card by card."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, NamedTuple

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.diagnostics import Diagnostic, Problem, dotted
from customtools_mcp.definitions.documents import Declaration, Definition, Document, tool_nodes, validate
from customtools_mcp.definitions.edits.merging import same
from customtools_mcp.definitions.rules import judge
from customtools_mcp.definitions.sources import beside
from customtools_mcp.definitions.tree import KeyPath, Map, child
from customtools_mcp.definitions.use import files_in_use, names_in
from customtools_mcp.page.applying import SETTINGS, Card, apply, tools_of
from customtools_mcp.page.cards import spelled
from customtools_mcp.page.draft import Changes
from customtools_mcp.page.loosening import Loosening, loosenings
from customtools_mcp.page.shared_values import spreading_edits
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.host import Host


class Finding(NamedTuple):
    card: Card | None  # None for the file as a whole.
    path: KeyPath  # From the card.
    code: str
    message: str
    hint: str
    severity: str
    excerpt: str = ""


class Review:
    def __init__(self, changes: Changes, base: Document, on_disk: Snapshot) -> None:
        self.applied = apply(changes, base)
        self.document = base
        if self.applied.root is not base.root:
            parsed = base.parsed._replace(root=self.applied.root)
            self.document = validate(base.file, base.source, parsed, base)
        self._base = base
        self._base_tools = tools_of(base)
        self._on_disk = on_disk
        paths = [path for path, _ in tool_nodes(self.document.root)]
        self._cards = dict(zip(paths, self.applied.tools, strict=False))

    @property
    def is_changed(self) -> bool:
        return not same(self.document.root, self._base.root) or bool(self.applied.unread)

    def declarations(self) -> dict[Card, Declaration]:
        return dict(zip(self.applied.tools, self.document.declarations, strict=False))

    def findings(self) -> Iterator[Finding]:
        for card, problems in self.applied.unread.items():
            for problem in problems.values():
                yield _finding(card, problem.path, problem)
        if self.document.root is None:
            yield from map(_about_the_file, self.document.own_diagnostics)
        else:
            yield from map(self.at_its_card, self.document.diagnostics)
        yield from map(self._at_its_cause, self._after.clashes)
        for card, problem in spreading_edits(self._base, self.applied):
            yield _finding(card, problem.path, problem)

    def loosenings(self, workspace: Workspace, host: Host) -> list[dict[str, Any]]:
        if self.document is self._base:
            return []
        found = loosenings(self._tools_before(), self._before, self._after, workspace, host)
        return [self._located(each) for each in found]

    def outcome(self, workspace: Workspace, host: Host) -> dict[str, Any]:
        """What the draft leads to that its own text doesn't say."""
        return {"confinement": self._confinement(workspace, host), "usedFiles": self._used_files()}

    def _confinement(self, workspace: Workspace, host: Host) -> dict[str, Any]:
        policies = self._after.planner(workspace, host).policies
        by_name = {}
        for name, entry in self._after.entries.items():
            if entry.definition:
                hosts = list(map(str, policies.hosts_of(entry.definition)))
                by_name[name] = {"sandbox": policies.mode_of(entry.definition), "hosts": hosts}
        return by_name

    def _used_files(self) -> dict[str, list[Any]]:
        """The tools of each path under `use`, as their own file has them."""
        by_path = {}
        for path in files_in_use(child(self.document.root, "use")):
            used = self.document.used.get(Path(beside(self.document.file, path)))
            tools = used.own_tools.values() if used else ()
            by_path[path] = [spelled(each.node) for each in tools]
        return by_path

    def at_its_card(self, diagnostic: Diagnostic) -> Finding:
        if diagnostic.file != str(self._base.file):  # It is in a used file, so no draft mends it.
            return Finding(None, (), diagnostic.code, diagnostic.headline(), diagnostic.hint, "warning")
        if diagnostic.code == "DUPLICATE_KEY":
            # It is in the file's text and not in the tree, so no control mends it.
            return _about_the_file(diagnostic)
        return _finding(*self._card_at(diagnostic.path), diagnostic)

    @cached_property
    def _before(self) -> Snapshot:
        return self._among_the_others(self._base)

    @cached_property
    def _after(self) -> Snapshot:
        return self._among_the_others(self.document)

    def _among_the_others(self, document: Document) -> Snapshot:
        on_disk = self._on_disk
        if on_disk.documents.get(document.file) is document:
            return on_disk
        contents = {**on_disk.contents, document.file: b""}
        documents = {**on_disk.documents, document.file: document}
        # The contents are the same both times, so the documents are taken as they are.
        stand_in = replace(on_disk, contents=contents, documents=documents, entries={})
        return stand_in.following(contents, stand_in.used_contents | document.used_contents)

    def _card_at(self, path: KeyPath) -> tuple[Card, KeyPath]:
        for depth in range(3):
            if path[:depth] in self._cards:
                return self._cards[path[:depth]], path[depth:]
        return SETTINGS, self._by_name_in_use(path)

    def _by_name_in_use(self, path: KeyPath) -> KeyPath:
        """An entry of `use` has its card by its name, even where `use` is a list or one word."""
        use = child(self.document.root, "use")
        if path[:1] != ("use",) or isinstance(use, Map):
            return path
        index = path[1] if len(path) > 1 else 0
        if not isinstance(index, int):
            return path
        name = names_in(use)[index]
        return ("use", name) if isinstance(name, str) else path

    def _at_its_cause(self, clash: Diagnostic) -> Finding:
        """A clash is reported on whichever comes second, but is mended where the draft made it."""
        file = Path(clash.file)
        reported = self.at_its_card(clash) if file == self._base.file else None
        if clash.code == "DUPLICATE_TOOL":
            name = reduce(child, clash.path, self._after.documents[file].root)
            card = self._card_newly_named(name)
            if card is not None and (reported is None or reported.card != card):
                return _already_declared(card, ("name",), name, clash)
        if reported is not None:
            return reported
        if clash.code == "DUPLICATE_SETTING" and self._is_newly_set(clash.path):
            return _already_declared(SETTINGS, clash.path, clash.path[-1], clash)
        return _about_the_file(clash)._replace(severity="warning")  # Not this draft's doing.

    def _card_newly_named(self, name: object) -> Card | None:
        for card, tool in reversed(self.applied.tools.items()):
            before = self._base_tools[card] if isinstance(card, int) else None
            if child(tool, "name") == name and child(before, "name") != name:
                return card
        return None

    def _is_newly_set(self, path: KeyPath) -> bool:
        was_set = reduce(child, path, self._base.root) is not None
        return not was_set and reduce(child, path, self.document.root) is not None

    def _tools_before(self) -> dict[str, Definition]:
        """By the names that they have in the draft. An invalid tool counts for what can be read of it."""
        tools = {name: entry.definition for name, entry in self._before.entries.items() if entry.definition}
        for index, node in enumerate(self._base_tools):
            edited = self.applied.tools.get(index)
            if edited is not node:
                definition = self._base.declarations[index].definition
                tool = definition.tool if definition else judge(node).salvaged
                if tool is not None:
                    name = str(child(node if edited is None else edited, "name"))
                    tools[name] = Definition(tool, (), self._base.file, self._base.settings)
        return tools

    def _located(self, loosening: Loosening) -> dict[str, Any]:
        holder: KeyPath = ()
        for declaration in self.document.declarations:
            if declaration.name == loosening.tool:
                holder = declaration.path
                break
        card, path = self._card_at(holder + loosening.path)
        shown = {**loosening._asdict(), "key": dotted(loosening.path)}
        return {**shown, "id": json.dumps(loosening), "card": card, "path": path}


def _finding(card: Card | None, path: KeyPath, found: Diagnostic | Problem) -> Finding:
    return Finding(card, path, found.code, found.message, found.hint, found.severity)


def _already_declared(card: Card, path: KeyPath, name: object, clash: Diagnostic) -> Finding:
    message = f"`{name}` is already declared in {clash.file}"
    return _finding(card, path, clash)._replace(message=message)


def _about_the_file(diagnostic: Diagnostic) -> Finding:
    finding = _finding(None, (), diagnostic)
    return finding._replace(message=diagnostic.headline(), excerpt=diagnostic.excerpt)
