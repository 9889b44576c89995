"""Which of a collection's entries each entry of its draft came from."""

from typing import NamedTuple

from customtools_mcp.definitions.edits.layout import LaidOutEntry
from customtools_mcp.definitions.tree import Map, Node, Seq, Text


class Pair(NamedTuple):
    source: int | None  # The index of the old entry. None for a new one.
    key: str | None
    node: Node | None  # None for a merge.


def pair_up(entries: list[LaidOutEntry], old: Map | Seq, new: Map | Seq) -> list[Pair]:
    """In the order that they are to be written."""
    if isinstance(new, Seq):
        return _pair_items(entries, new)
    assert isinstance(old, Map)
    return _pair_keys(entries, old, new)


def _pair_items(entries: list[LaidOutEntry], new: Seq) -> list[Pair]:
    unused: dict[int, list[int]] = {}
    for index, entry in enumerate(entries):
        unused.setdefault(id(entry.node), []).append(index)
    sources: list[int | None] = []
    for item in new:
        original = item if isinstance(item, Text) or item.origin is None else item.origin
        candidates = unused.get(id(original))
        sources.append(candidates.pop(0) if candidates else None)
    # A new item right where an old one went is an edit of it, and keeps its comment and its quotes.
    gone = {index for indexes in unused.values() for index in indexes}
    for position, source in enumerate(sources):
        before = sources[position - 1] if position else -1
        if source is None and before is not None and before + 1 in gone:
            gone.remove(before + 1)
            sources[position] = before + 1
    return [Pair(source, None, item) for source, item in zip(sources, new, strict=True)]


def _pair_keys(entries: list[LaidOutEntry], old: Map, new: Map) -> list[Pair]:
    # A replacement that lacks something which the merge brings has to do without the merge.
    keeps_merge = old.inherited.keys() <= new.keys()
    inherited = old.inherited if keeps_merge else {}
    renamed = {}
    if new.origin is old:
        renamed = {key.start: key for key in new if isinstance(key, Text) and key not in old}
    remaining = dict(new)
    pairs = []
    for index, entry in enumerate(entries):
        if entry.key is not None:
            key = renamed.get(entry.key.start, entry.key)
            if key in remaining:
                pairs.append(Pair(index, key, remaining.pop(key)))
        elif keeps_merge:
            pairs.append(Pair(index, None, None))
    for name, value in remaining.items():
        if inherited.get(name) != value:
            pairs.append(Pair(None, name, value))
    return pairs
