"""What a save of a draft would write, judged together with the other files as they are now, and told card by card."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, reduce
from pathlib import Path
from typing import Any, NamedTuple

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.diagnostics import Diagnostic, Problem, dotted
from customtools_mcp.definitions.documents import Declaration, Document, tool_nodes, validate
from customtools_mcp.definitions.edits.anchors import holds_an_anchor, spreads
from customtools_mcp.definitions.edits.drafts import Operation
from customtools_mcp.definitions.edits.files import removing
from customtools_mcp.definitions.edits.merging import differences, same
from customtools_mcp.definitions.edits.splicing import splice
from customtools_mcp.definitions.model import Tool
from customtools_mcp.definitions.rules import judge
from customtools_mcp.definitions.tree import KeyPath, child
from customtools_mcp.failures import Refusal
from customtools_mcp.page.applying import SETTINGS, Card, apply, settings_of
from customtools_mcp.page.draft import Changes
from customtools_mcp.page.loosening import Loosening, loosenings
from customtools_mcp.plans.workspace import Workspace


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
        self._base_tools = tool_nodes(base.root)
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
        yield from self._spreading_edits()

    def loosenings(self, workspace: Workspace) -> list[dict[str, Any]]:
        if self.document is self._base:
            return []
        found = list(loosenings(self._tools_before(), _tools_in(self._after), workspace))
        if self._before.settings.approval_via == "terminal" != self._after.settings.approval_via:
            found.append(Loosening(None, ("approvalVia",), "terminal", "client"))
        return [self._located(each) for each in found]

    def at_its_card(self, diagnostic: Diagnostic) -> Finding:
        if diagnostic.code == "DUPLICATE_KEY":  # It is in the file's text and not in the tree, so no control mends it.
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
        return replace(on_disk, contents=contents, documents=documents, entries={}).following(contents)

    def _card_at(self, path: KeyPath) -> tuple[Card, KeyPath]:
        for depth in range(3):
            if path[:depth] in self._cards:
                return self._cards[path[:depth]], path[depth:]
        return SETTINGS, path

    def _name_before(self, card: Card) -> object:
        return child(self._base_tools[card][1], "name") if isinstance(card, int) else None

    def _at_its_cause(self, clash: Diagnostic) -> Finding:
        """A clash is reported on whichever comes second, but is mended where the draft made it."""
        file = Path(clash.file)
        elsewhere = f"is already declared in {file}"
        if clash.code == "DUPLICATE_TOOL":
            name = reduce(child, clash.path, self._after.documents[file].root)
            is_here = file == self._base.file
            second = self._card_at(clash.path)[0] if is_here else None
            for card, tool in reversed(self.applied.tools.items()):
                if child(tool, "name") == name != self._name_before(card):
                    message = clash.message if card == second else f"`{name}` {elsewhere}"
                    return _finding(card, ("name",), clash)._replace(message=message)
        if file == self._base.file:
            return self.at_its_card(clash)
        is_set = reduce(child, clash.path, self.document.root) is not None
        was_set = reduce(child, clash.path, self._base.root) is not None
        if clash.code == "DUPLICATE_SETTING" and is_set and not was_set:
            return _finding(SETTINGS, clash.path, clash)._replace(message=f"`{clash.path[-1]}` {elsewhere}")
        return _about_the_file(clash)._replace(severity="warning")  # Not this draft's doing.

    def _spreading_edits(self) -> Iterator[Finding]:
        edits = dict(self._edits_near_anchors())
        if not edits or self._can_be_written():
            return
        hint = "Make this change in an editor, where you can see all that the anchor reaches."
        for card, (prefix, operations) in edits.items():
            for operation, names in spreads(self._base, operations):
                listed = ", ".join(f"`{name}`" for name in names)
                message = f"this would also change {listed}, through a YAML anchor"
                yield Finding(card, operation.path[len(prefix) :], "SHARED_VALUE", message, hint, "error")

    def _edits_near_anchors(self) -> Iterator[tuple[Card, tuple[KeyPath, list[Operation]]]]:
        base = self._base
        if self.document is base or base.root is None or not holds_an_anchor(base, base.root):
            return
        for index, (path, tool) in enumerate(self._base_tools):
            edited = self.applied.tools.get(index)
            if edited is not tool and holds_an_anchor(base, tool):
                operations = [removing(path)] if edited is None else differences(tool, edited, path)
                yield index, (path, operations)
        operations = differences(settings_of(base.root), settings_of(self.document.root))
        if operations:
            yield SETTINGS, ((), operations)

    def _can_be_written(self) -> bool:
        try:
            splice(self._base.source.text, self._base.parsed, self.document.root)
        except Refusal:
            return False
        return True

    def _tools_before(self) -> dict[str, Tool]:
        """By the names that they have in the draft. An invalid tool counts for what can be read of it."""
        tools = _tools_in(self._before)
        for index, (_, node) in enumerate(self._base_tools):
            edited = self.applied.tools.get(index)
            if edited is not node:
                definition = self._base.declarations[index].definition
                tool = definition.tool if definition else judge(node).salvaged
                if tool is not None:
                    tools[str(child(node if edited is None else edited, "name"))] = tool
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


def _tools_in(snapshot: Snapshot) -> dict[str, Tool]:
    return {name: entry.definition.tool for name, entry in snapshot.entries.items() if entry.definition}


def _finding(card: Card | None, path: KeyPath, found: Diagnostic | Problem) -> Finding:
    return Finding(card, path, found.code, found.message, found.hint, found.severity)


def _about_the_file(diagnostic: Diagnostic) -> Finding:
    return _finding(None, (), diagnostic)._replace(message=diagnostic.headline(), excerpt=diagnostic.excerpt)
