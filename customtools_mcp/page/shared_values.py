"""A draft's edits that can't be saved, because a YAML anchor would take them to other tools too."""

from collections.abc import Iterator

from customtools_mcp.definitions.diagnostics import Problem
from customtools_mcp.definitions.documents import Document, tool_nodes
from customtools_mcp.definitions.edits.anchors import holds_an_anchor, spreads
from customtools_mcp.definitions.edits.drafts import Operation
from customtools_mcp.definitions.edits.merging import differences
from customtools_mcp.definitions.edits.saving import removing
from customtools_mcp.definitions.edits.splicing import splice
from customtools_mcp.definitions.tree import KeyPath
from customtools_mcp.failures import Refusal
from customtools_mcp.page.applying import SETTINGS, Applied, Card, settings_of

_HINT = "Make this change in an editor, where you can see all that the anchor reaches."


def spreading_edits(base: Document, applied: Applied) -> Iterator[tuple[Card, Problem]]:
    suspects = list(_edits_near_anchors(base, applied))
    if not suspects or _can_be_written(base, applied):
        return
    for card, card_path, operations in suspects:
        for operation, names in spreads(base, operations):
            listed = ", ".join(f"`{name}`" for name in names)
            message = f"this would also change {listed}, through a YAML anchor"
            yield card, Problem("SHARED_VALUE", operation.path[len(card_path) :], message, _HINT)


def _edits_near_anchors(base: Document, applied: Applied) -> Iterator[tuple[Card, KeyPath, list[Operation]]]:
    """Trying an edit means parsing the whole file, which is too slow for every keystroke in every tool."""
    if base.root is None or applied.root is base.root or not holds_an_anchor(base, base.root):
        return
    for index, (path, tool) in enumerate(tool_nodes(base.root)):
        edited = applied.tools.get(index)
        if edited is tool or not holds_an_anchor(base, tool):
            continue
        operations = [removing(path)] if edited is None else differences(tool, edited, path)
        yield index, path, operations
    operations = differences(settings_of(base.root), settings_of(applied.root))
    if operations:
        yield SETTINGS, (), operations


def _can_be_written(base: Document, applied: Applied) -> bool:
    try:
        splice(base.source.text, base.parsed, applied.root)
    except Refusal:
        return False
    return True
