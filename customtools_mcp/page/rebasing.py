"""Carrying a draft over to a file that changed underneath it."""

from typing import NamedTuple

from customtools_mcp.definitions.documents import Document
from customtools_mcp.definitions.tree import Node, child
from customtools_mcp.page.cards import source_of, tools_of
from customtools_mcp.page.wire import Edit


class Footing(NamedTuple):
    """What an edit stands on in the new file: its `index` and `source` from now on."""

    place: int | None
    source: str | None
    overwrites: bool  # Saving it would undo a change that the other side made.


def footings(edits: list[Edit], old: Document, new: Document) -> list[Footing]:
    before, unclaimed = tools_of(old), dict(enumerate(tools_of(new)))

    def footing(edit: Edit) -> Footing:
        if edit.index is None or edit.index >= len(before):
            return Footing(None, edit.source, overwrites=False)
        tool = before[edit.index]
        place = _counterpart(tool, unclaimed)
        if place is not None and unclaimed.pop(place) == tool:
            return Footing(place, edit.source, overwrites=False)
        # The operations were made on the old version, so it comes along.
        return Footing(place, edit.source or source_of(tool, old), overwrites=place is not None or not edit.removed)

    return list(map(footing, edits))


def _counterpart(tool: Node, candidates: dict[int, Node]) -> int | None:
    namesakes = [place for place, each in candidates.items() if child(each, "name") == child(tool, "name")]
    return min(namesakes, key=lambda place: candidates[place] != tool, default=None)
