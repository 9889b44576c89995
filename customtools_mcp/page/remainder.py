"""The free-form block: the keys that have no control, as YAML, and what was typed there as the fewest operations."""

from collections.abc import Collection, Iterator

from customtools_mcp.definitions.diagnostics import Problem, Source
from customtools_mcp.definitions.edits.drafts import Delete, Insert, Operation, Set
from customtools_mcp.definitions.edits.rendering import Style
from customtools_mcp.definitions.reading import Unreadable, parse
from customtools_mcp.definitions.tree import KeyPath, Map, Node, Seq, to_json


def remainder_of(node: Node | None, controlled: Collection[str]) -> str:
    if not isinstance(node, Map):
        return "" if node is None else Style().block(node)
    return Style().lines(Map({key: value for key, value in node.items() if key not in controlled}))


def read_remainder(text: str, node: Node | None, controlled: Collection[str]) -> list[Operation] | Problem:
    """The operations that give `node` the remainder `text`, or what is wrong with the text."""
    try:
        parsed = parse(text)
    except Unreadable as error:
        line = Source("", text).diagnose(error.problem, error.span).line
        return error.problem._replace(message=f"line {line}: {error.problem.message}")
    typed = Map() if parsed.root is None else parsed.root
    if not isinstance(typed, Map):
        return Problem("INVALID_VALUE", (), "must be a mapping", "Write one `key: value` a line.")
    if parsed.duplicates:
        return Problem("DUPLICATE_KEY", (), f"`{parsed.duplicates[0]}` is given twice", "Keep one of them.")
    if taken := [key for key in typed if key in controlled]:
        return Problem("CONFLICTING_KEYS", (), f"`{taken[0]}` has a control of its own", "Set it there.")
    shown = parse(remainder_of(node, controlled)).root
    return list(_differences(Map() if shown is None else shown, typed, ()))


def _differences(old: Node | None, new: Node, path: KeyPath) -> Iterator[Operation]:
    if isinstance(old, Map) and isinstance(new, Map):
        yield from (Delete((*path, key)) for key in old if key not in new)
        for key, value in new.items():
            yield from _differences(old.get(key), value, (*path, key))
    elif isinstance(old, Seq) and isinstance(new, Seq):
        # Items come and go where the lists first differ, so that the rest keep their comments.
        shorter = min(len(old), len(new))
        at = next((index for index in range(shorter) if old[index] != new[index]), shorter)
        arrivals = new[at : at + len(new) - shorter]
        yield from (Delete((*path, at)) for _ in range(len(old) - shorter))
        yield from (Insert((*path, at + offset), item) for offset, item in enumerate(arrivals))
        for index, item in enumerate([*old[:at], *arrivals, *old[at + len(old) - shorter :]]):
            yield from _differences(item, new[index], (*path, index))
    elif old != new or to_json(old) != to_json(new):
        yield Set(path, new)
