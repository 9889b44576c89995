"""Edits that a YAML anchor would spread to other places."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from customtools_mcp.definitions.documents import Document, tool_nodes
from customtools_mcp.definitions.edits.drafts import Operation, draft
from customtools_mcp.definitions.edits.splicing import spliced_unchecked
from customtools_mcp.definitions.reading import Unreadable, parse
from customtools_mcp.definitions.tree import Map, Node, child

_ANCHOR = re.compile(r"&([^\s,\[\]{}]+)")


class Spread(NamedTuple):
    operation: Operation
    names: list[str]  # The tools, or the settings, that it would change too.


def holds_an_anchor(document: Document, node: Node) -> bool:
    """A quick look, which may say yes for text that only looks like one."""
    text = document.source.text
    return any(f"*{name}" in text for name in _ANCHOR.findall(text, node.start, node.end))


def spreads(document: Document, operations: Sequence[Operation]) -> Iterator[Spread]:
    """Each operation that, made by itself, would change more than its own place."""
    for operation in operations:
        wanted = draft(document.root, [operation])
        if wanted is None:
            continue
        text = spliced_unchecked(document.source.text, document.parsed, wanted)
        try:
            names = _differing(wanted, parse(text).root)
        except Unreadable:
            names = _left_without_their_anchor(document, text)
        if names:
            yield Spread(operation, names)


def _parts(root: Node | None) -> list[tuple[str, Node]]:
    parts = [(str(child(tool, "name")), tool) for _, tool in tool_nodes(root)]
    if isinstance(root, Map):
        parts += [(str(key), value) for key, value in root.items() if key != "tools"]
    return parts


def _differing(wanted: Node, written: Node | None) -> list[str]:
    written_parts = dict(_parts(written))
    return [name for name, node in _parts(wanted) if written_parts.get(name) != node]


def _left_without_their_anchor(document: Document, edited: str) -> list[str]:
    text = document.source.text
    lost = set(_ANCHOR.findall(text)) - set(_ANCHOR.findall(edited))
    names = []
    for name, node in _parts(document.root):
        if any(f"*{anchor}" in text[node.start : node.end] for anchor in lost):
            names.append(name)
    return names
