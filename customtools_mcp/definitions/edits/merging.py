"""A three-way merge of trees, by key.

The result is the operations that make my changes in their tree. Whatever I left alone is never written, so their
anchors, comments and spelling stay as they are.
"""

import json
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from customtools_mcp.definitions.edits.drafts import Delete, Insert, Move, Operation, Set
from customtools_mcp.definitions.tree import KeyPath, Map, Node, Seq, Text, is_null, to_json


class Conflict(NamedTuple):
    """A key that the two sides changed in different ways. None stands for a key that was removed."""

    path: KeyPath
    mine: Node | None
    theirs: Node | None


KeepsMine = Callable[[Conflict], bool]


class _Hunk(NamedTuple):
    """The ancestor's items from `start` up to `end` gave way to `items`."""

    start: int
    end: int
    items: list[Node]

    @property
    def is_one_for_one(self) -> bool:
        return self.end - self.start == len(self.items) == 1


def merge(
    ancestor: Node | None,
    mine: Node | None,
    theirs: Node | None,
    keeps_mine: KeepsMine,
    path: KeyPath = (),
) -> Iterator[Operation]:
    if same(mine, ancestor) or same(mine, theirs):
        return
    if isinstance(mine, Map) and isinstance(theirs, Map):
        if isinstance(ancestor, Map) or is_null(ancestor):
            before = ancestor if isinstance(ancestor, Map) else Map()
            yield from _merge_keys(before, mine, theirs, keeps_mine, path)
            return
    elif isinstance(mine, Seq) and isinstance(theirs, Seq):
        items = ancestor if isinstance(ancestor, Seq) else Seq()
        is_list = isinstance(ancestor, Seq) or is_null(ancestor)
        if is_list and _can_interleave(items, mine, theirs):
            yield from _merge_items(items, mine, theirs, keeps_mine, path)
            return
    if same(theirs, ancestor) or keeps_mine(Conflict(path, mine, theirs)):
        yield Delete(path) if mine is None else Set(path, mine)


def differences(old: Node | None, new: Node | None, path: KeyPath = ()) -> list[Operation]:
    """The operations that turn `old` into `new`, touching as little as they can."""
    return list(merge(old, new, old, lambda _: True, path))


def same(one: Node | None, other: Node | None) -> bool:
    """Text alone doesn't decide it: "null" in quotes is not null."""
    return one is other or (one == other and to_json(one) == to_json(other))


def _merge_keys(ancestor: Map, mine: Map, theirs: Map, keeps_mine: KeepsMine, path: KeyPath) -> Iterator[Operation]:
    renamed = _renamed_keys(ancestor, mine, theirs)
    for old, new in renamed.items():
        yield Move((*path, old), new)
        yield from merge(ancestor[old], mine[new], theirs[old], keeps_mine, (*path, new))
    for key in ancestor | mine:
        if key not in renamed and key not in renamed.values():
            yield from merge(ancestor.get(key), mine.get(key), theirs.get(key), keeps_mine, (*path, key))


def _renamed_keys(ancestor: Map, mine: Map, theirs: Map) -> dict[str, str]:
    """My renames that their mapping can take too. A renamed key has the span of the one that it was."""
    if mine.origin is None or (mine.origin is not ancestor and mine.origin is not ancestor.origin):
        return {}
    gone = {key.start: key for key in ancestor if isinstance(key, Text) and key not in mine}
    renamed = {}
    for key in mine:
        if isinstance(key, Text) and key not in ancestor and key not in theirs:
            old = gone.get(key.start)
            if old is not None and old in theirs and old not in theirs.inherited:
                renamed[str(old)] = str(key)
    return renamed


def _can_interleave(ancestor: Seq, mine: Seq, theirs: Seq) -> bool:
    """Whether both sides' changes to a list can be made without a guess at what either meant."""
    if same(ancestor, theirs):
        return True
    my_hunks, their_hunks = _hunks(ancestor, mine), _hunks(ancestor, theirs)
    if _moves_an_item(ancestor, my_hunks) or _moves_an_item(ancestor, their_hunks):
        return False
    for my_hunk in my_hunks:
        for their_hunk in their_hunks:
            if my_hunk != their_hunk and _collide(my_hunk, their_hunk):
                return False
    return True


def _moves_an_item(ancestor: Seq, hunks: list[_Hunk]) -> bool:
    taken_out = [item for hunk in hunks for item in ancestor[hunk.start : hunk.end]]
    return any(item in taken_out for hunk in hunks for item in hunk.items)


def _collide(one: _Hunk, other: _Hunk) -> bool:
    if one.is_one_for_one and other.is_one_for_one and one.start == other.start:
        return False  # That item is merged in its turn.
    overlap = one.start < other.end and other.start < one.end
    return overlap or any(item in other.items for item in one.items)


def _merge_items(ancestor: Seq, mine: Seq, theirs: Seq, keeps_mine: KeepsMine, path: KeyPath) -> Iterator[Operation]:
    if same(ancestor, theirs) and sorted(_spellings(mine)) == sorted(_spellings(theirs)):
        yield from _reorder(theirs, mine, path)
        return
    their_hunks = _hunks(ancestor, theirs)
    for hunk in reversed(_hunks(ancestor, mine)):  # From the end, so that indexes hold.
        if hunk in their_hunks:
            continue
        earlier = [each for each in their_hunks if each.end <= hunk.start]
        at = hunk.start + sum(len(each.items) - (each.end - each.start) for each in earlier)
        if hunk.is_one_for_one:
            yield from merge(ancestor[hunk.start], hunk.items[0], theirs[at], keeps_mine, (*path, at))
            continue
        for _ in range(hunk.start, hunk.end):
            yield Delete((*path, at))
        for index, item in enumerate(hunk.items, at):
            yield Insert((*path, index), item)


def _reorder(items: Seq, wanted: Seq, path: KeyPath) -> Iterator[Operation]:
    order = _spellings(items)
    for to, spelling in enumerate(_spellings(wanted)):
        index = order.index(spelling, to)
        if index != to:
            order.insert(to, order.pop(index))
            yield Move((*path, index), to)


def _hunks(old: Seq, new: Seq) -> list[_Hunk]:
    matcher = SequenceMatcher(None, _spellings(old), _spellings(new), autojunk=False)
    hunks = []
    for verb, start, end, new_start, new_end in matcher.get_opcodes():
        items = new[new_start:new_end]
        if verb == "replace" and len(items) == end - start:
            hunks += [_Hunk(index, index + 1, [item]) for index, item in enumerate(items, start)]
        elif verb != "equal":
            hunks.append(_Hunk(start, end, items))
    return hunks


def _spellings(items: Seq) -> list[str]:
    return [json.dumps([item, to_json(item)], sort_keys=True) for item in items]
