"""A parsed document. Nodes are plain strings, dicts and lists that also know where they stand in the source.

Every scalar is text, spelled as the author spelled it. Whoever wants a number or a boolean converts it.
"""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

KeyPath: TypeAlias = tuple[str | int, ...]

NULLS = ("", "~", "null", "Null", "NULL")
JSON_LITERAL = re.compile(r"true|false|null|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_INTEGER = re.compile(r"[-+]?[0-9]{1,1000}")
_DECIMAL = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]{1,2})?")


class Span(NamedTuple):
    start: int
    end: int


class Text(str):
    __slots__ = ("end", "start", "style")
    start: int
    end: int
    style: str  # Empty when plain; else the quote or block indicator.

    @property
    def is_block(self) -> bool:
        return self.style in ("|", ">")


class Collection:
    start = end = 0
    flow = False
    aliases: Mapping[Any, Span] = {}  # Where `*name` stands, by key or index.
    origin: "Node | None" = None  # In a draft: the node that this is an edited copy of.
    snippet = ""  # In a draft: source text to write for this node, so that its comments come along.


class Seq(Collection, list["Node"]):
    pass


class Map(Collection, dict[str, "Node"]):
    merge: Span | None = None  # The whole `<<: …` entry.
    inherited: Mapping[str, "Node"] = {}  # All that the merge offers, overridden or not.
    written: list[str] | None = None  # With a merge: the keys that stand here themselves.


Node: TypeAlias = Text | Seq | Map


def new_text(value: str, style: str = "", start: int = 0, end: int = 0) -> Text:
    text = Text(value)
    text.style, text.start, text.end = style, start, end
    return text


def is_null(value: object) -> bool:
    return value is None or (type(value) is Text and not value.style and value in NULLS)


def to_json(node: Any, *, keep_spelling: bool = False) -> Any:
    """The data as YAML 1.2 types it. With `keep_spelling`, a scalar that typing would respell (3.10) stays text."""
    if isinstance(node, dict):
        return {str(key): to_json(value, keep_spelling=keep_spelling) for key, value in node.items()}
    if isinstance(node, list):
        return [to_json(item, keep_spelling=keep_spelling) for item in node]
    if type(node) is not Text:
        return node
    value = str(node) if node.style else typed(node)
    return node if keep_spelling and node and json.dumps(value) != node else value


def typed(plain: str) -> str | int | float | bool | None:
    """What an unquoted scalar means where any type would do."""
    if plain in NULLS:
        return None
    if _INTEGER.fullmatch(plain):
        return int(plain)
    if _DECIMAL.fullmatch(plain):
        return float(plain)
    return _BOOLEANS.get(plain, str(plain))


def child(node: object, step: str | int) -> Node | None:
    if isinstance(node, Map) and isinstance(step, str):
        return node.get(step)
    if isinstance(node, Seq) and isinstance(step, int) and 0 <= step < len(node):
        return node[step]
    return None


def locate(root: Node, path: KeyPath, *, at_key: bool = False) -> Span:
    """Where the value at `path`, or its key, stands. For a path that runs out, the last key that exists."""
    node, label = root, Span(root.start, root.start + 1)
    for step in path:
        found = child(node, step)
        if found is None:
            return label
        key = None
        if isinstance(node, Map):
            key = next(each for each in node if each == step)  # The one that knows its place.
        node = found
        label = Span(key.start, key.end) if isinstance(key, Text) else Span(node.start, node.end)
    if isinstance(node, Text) and node and not at_key:
        return Span(node.start, node.end)
    return label
