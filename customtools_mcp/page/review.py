"""What the validator and the compiler make of a draft, card by card."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from customtools_mcp.catalog.availability import missing_programs
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.diagnostics import Diagnostic, Problem
from customtools_mcp.definitions.documents import Document, tool_nodes, validate
from customtools_mcp.definitions.rules import judge
from customtools_mcp.definitions.tree import KeyPath, Node, Seq, child
from customtools_mcp.page.drafting import SETTINGS, Card, Drafted, apply
from customtools_mcp.page.wire import Draft
from customtools_mcp.plans.usage import shape_of
from customtools_mcp.plans.workspace import Workspace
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
    def __init__(self, changes: Draft, base: Snapshot) -> None:
        self._base = base
        self._file = Path(changes.file)
        self._original = original = base.documents[self._file]
        self.drafted: Drafted = apply(changes, original)
        self.document: Document = original
        if self.drafted.root is not original.root:
            parsed = original.parsed._replace(root=self.drafted.root)
            self.document = validate(self._file, original.source, parsed, original)
        self._tools = tool_nodes(self.document.root)
        self._positions = {path: position for position, (path, _) in enumerate(self._tools)}

    def findings(self) -> Iterator[Finding]:
        for card, problem in self.drafted.unread.items():
            yield _finding(card, (), problem)
        if self.document.root is None:
            yield from map(_about_the_file, self.document.own_diagnostics)
        else:
            yield from map(self._at_its_card, self.document.diagnostics)
        for clash in self._snapshot_with(self.document).following(self._base.contents).clashes:
            if clash.file == str(self._file):
                yield self._at_its_card(clash)
            elif clash not in self._base.clashes:
                yield _about_the_file(clash)

    def as_json(self, workspace: Workspace, host: Host) -> dict[str, Any]:
        remainders = self.drafted.remainders
        opened = [card for card in remainders if isinstance(card, int) and card < len(self._tools)]
        # Looking for programs takes the disk, so it is done only for the cards in view.
        in_view = replace(self.document, declarations=[self.document.declarations[card] for card in opened])
        absent = missing_programs(Snapshot(self._base.sources, documents={self._file: in_view}), workspace, host)
        return {
            "changed": self.document.root != self._original.root or bool(self.drafted.unread),
            "findings": [finding._asdict() for finding in (*self.findings(), *map(self._at_its_card, absent))],
            "remainders": remainders,
            "shapes": {card: _shape(self._tools[card][1]) for card in opened},
        }

    def _snapshot_with(self, document: Document) -> Snapshot:
        return replace(self._base, documents={**self._base.documents, self._file: document})

    def _at_its_card(self, diagnostic: Diagnostic) -> Finding:
        if diagnostic.code == "DUPLICATE_KEY":  # It is in the file's text and not in the tree, so no control mends it.
            return _about_the_file(diagnostic)
        for depth in range(3):
            if (position := self._positions.get(diagnostic.path[:depth])) is not None:
                return _finding(position, diagnostic.path[depth:], diagnostic)
        return _finding(SETTINGS, diagnostic.path, diagnostic)


def _finding(card: Card | None, path: KeyPath, found: Diagnostic | Problem) -> Finding:
    return Finding(card, path, found.code, found.message, found.hint, found.severity)


def _about_the_file(diagnostic: Diagnostic) -> Finding:
    return _finding(None, (), diagnostic)._replace(message=diagnostic.headline(), excerpt=diagnostic.excerpt)


def _shape(tool: Node) -> list[dict[str, Any]] | None:
    """None while the pieces are too faulty to compile."""
    verdict, pieces = judge(tool), child(tool, "args")
    if verdict.salvaged is None or (isinstance(pieces, Seq) and len(pieces) != len(verdict.slots)):
        return None
    return [box._asdict() for box in shape_of(verdict.salvaged, verdict.slots)]
