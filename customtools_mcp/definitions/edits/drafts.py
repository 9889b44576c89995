"""Key-path operations on a tree. The original is never touched, and a draft shares with it all that is unchanged."""

import json
from collections.abc import Callable, Iterable
from copy import copy
from itertools import pairwise
from typing import NamedTuple

from customtools_mcp.definitions.diagnostics import dotted
from customtools_mcp.definitions.tree import KeyPath, Map, Node, Seq, Text, child, is_null, new_text, typed
from customtools_mcp.failures import Refusal


class Set(NamedTuple):
    """Give a key or an item this value. Mappings on the way are created."""

    path: KeyPath
    value: object


class Delete(NamedTuple):
    path: KeyPath


class Insert(NamedTuple):
    """Put an item into a list, at the index that ends the path. The list is created if need be."""

    path: KeyPath
    value: object


class Move(NamedTuple):
    """Move a list's item to another index, or give a mapping's entry another key."""

    path: KeyPath
    to: int | str


Operation = Set | Delete | Insert | Move


def draft(root: Node | None, operations: Iterable[Operation]) -> Node | None:
    own: dict[int, Node] = {}  # The copies made so far, which later operations may change in place.

    def editable(node: Node | None, step: str | int) -> Map | Seq:
        kind = Seq if isinstance(step, int) else Map
        if is_null(node):
            node = kind()
        if not isinstance(node, Map | Seq) or not isinstance(node, kind):
            raise LookupError(step)
        if id(node) not in own:
            origin = node if node.origin is None else node.origin
            node = copy(node)
            node.origin = origin
            node.snippet = ""
            own[id(node)] = node
        return node

    for operation in operations:
        try:
            root = _apply(root, operation, editable)
        except (LookupError, TypeError):
            raise Refusal(f"the document has no place for an edit at {dotted(operation.path)}") from None
    return root


def _apply(root: Node | None, operation: Operation, editable: Callable[[Node | None, str | int], Map | Seq]) -> Node:
    path = operation.path
    if isinstance(operation, Set) and not path:
        return to_node(operation.value)
    root = holder = editable(root, path[0])
    for step, following in pairwise(path):
        inner = editable(child(holder, step), following)
        holder[step] = inner  # type: ignore[index]
        holder = inner
    if isinstance(holder, Seq):
        _change_list(holder, int(path[-1]), operation)
    else:
        _change_mapping(holder, str(path[-1]), operation)
    return root


def _change_list(items: Seq, index: int, operation: Operation) -> None:
    match operation:
        case Set(_, value):
            items[index] = to_node(value)
        case Insert(_, value):
            items.insert(index, to_node(value))
        case Move(_, int(to)):
            items.insert(to, items.pop(index))
        case Delete():
            del items[index]
        case _:
            raise LookupError(index)


def _change_mapping(mapping: Map, key: str, operation: Operation) -> None:
    match operation:
        case Set(_, value):
            mapping[key] = to_node(value)
        case Delete() if key in mapping.inherited:
            mapping[key] = new_text("null")  # The only way to be rid of what a merge brings.
        case Delete():
            mapping.pop(key, None)
        case Move(_, str(to)) if key in mapping and to not in mapping:
            # The new key keeps the old one's span, which is how the splicer knows it for a rename.
            entries = list(mapping.items())
            mapping.clear()
            for each, value in entries:
                mapping[_respelled(each, to) if each == key else each] = value
        case _:
            raise LookupError(key)


def _respelled(key: str, spelling: str) -> str:
    return new_text(spelling, key.style, key.start, key.end) if isinstance(key, Text) else spelling


def to_node(value: object) -> Node:
    """JSON data as a tree. Nodes pass through, so that text from another document keeps its spelling."""
    if isinstance(value, Text | Map | Seq):
        return value
    if isinstance(value, dict):
        return Map({str(key): to_node(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return Seq(map(to_node, value))
    if isinstance(value, str):
        return new_text(value, "" if isinstance(typed(value), str) else '"')
    return new_text(json.dumps(value))
