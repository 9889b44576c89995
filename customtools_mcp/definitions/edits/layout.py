"""Where a parsed document's collections and entries stand in its text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from customtools_mcp.definitions.reading import Unreadable, parse
from customtools_mcp.definitions.tree import Map, Node, Seq, Span, Text

_UP_TO_DASH = re.compile(r"(?:\s|#[^\r\n]*|[&!]\S*)*+")
_REST_OF_LINE = re.compile(r"[^\r\n]*")


class LaidOutEntry(NamedTuple):
    """A key with its value, a list's item with its dash, or a merge. In a block, it runs to the end of its line."""

    key: Text | None
    node: Node | None  # None for a merge.
    start: int
    value: Span
    end: int
    is_alias: bool


class _Value(NamedTuple):
    span: Span
    key: Text | None = None
    node: Node | None = None


class Layout:
    def __init__(self, text: str) -> None:
        self.text = text

    def entries(self, node: Map | Seq) -> Iterator[LaidOutEntry]:
        position = node.start
        for index, (span, key, value) in enumerate(self._values(node)):
            start = span.start if key is None else key.start
            if isinstance(node, Seq) and not node.flow:
                start = self._past(_UP_TO_DASH, position)
            position = span.end if node.flow else self._past(_REST_OF_LINE, span.end)
            step = index if key is None else key
            yield LaidOutEntry(key, value, start, span, position, is_alias=step in node.aliases)

    def end_of(self, node: Node) -> int:
        """A block takes its last line's comment along, but no blank lines."""
        if isinstance(node, Text) and node.is_block:
            written = self.text[node.start : node.end].rstrip()
            return self._past(_REST_OF_LINE, node.start + len(written))
        if isinstance(node, Text) or node.flow:
            return node.end
        return self._past(_REST_OF_LINE, self._values(node)[-1].span.end)

    def margin(self, at: int) -> str:
        """The white space that puts a later line in the same column."""
        return re.sub(r"[^\t]", " ", self.text[self.text.rfind("\n", 0, at) + 1 : at])

    def snippet(self, node: Map) -> str:
        """A block mapping's own source, comments included, moved to column 0. Empty if it can't stand elsewhere."""
        if node.flow:
            return ""
        source = self.text[node.start : self.end_of(node)].replace("\r\n", "\n")
        source = re.sub(rf"\n {{0,{len(self.margin(node.start))}}}", "\n", source)
        try:
            return source if parse(source).root == node else ""
        except Unreadable:
            return ""

    def _values(self, node: Map | Seq) -> list[_Value]:
        def span(step: object, value: Node) -> Span:
            return node.aliases.get(step) or Span(value.start, self.end_of(value))

        if isinstance(node, Seq):
            return [_Value(span(index, item), None, item) for index, item in enumerate(node)]
        keys = node if node.written is None else node.written
        values = []
        for key in keys:
            if isinstance(key, Text):
                values.append(_Value(span(key, node[key]), key, node[key]))
        if node.merge:
            values.append(_Value(node.merge))
            values.sort(key=lambda value: value.span)
        return values

    def _past(self, pattern: re.Pattern[str], at: int) -> int:
        match = pattern.match(self.text, at)
        return match.end() if match else at
