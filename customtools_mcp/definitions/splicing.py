"""Turning a file's text into that of a draft, while keeping every byte that doesn't have to change.

A collection's text is its entries with gaps between them. Entries that the draft still has are copied, edited ones are
spliced in turn, and only new ones are rendered. The result is parsed again and must hold exactly what the draft does.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from customtools_mcp.definitions.reading import Parsed, Unreadable, parse
from customtools_mcp.definitions.rendering import Style, indent
from customtools_mcp.definitions.tree import Map, Node, Seq, Span, Text, new_text, typed
from customtools_mcp.failures import Refusal

_UP_TO_DASH = re.compile(r"(?:\s|#[^\r\n]*|[&!]\S*)*+")
_REST_OF_LINE = re.compile(r"[^\r\n]*")
_COMMA = re.compile(r"\A((?:\s|#[^\r\n]*)*+),")
_LAST_LINE = re.compile(r"\r?\n[ \t]*\Z")


def splice(text: str, parsed: Parsed, draft: Node | None) -> str:
    if draft is None or draft is parsed.root:
        return text
    json_indent = re.search(r"\n([ \t]+)", text)
    for cautious in (False, True):
        style = Style(parsed.is_json, json_indent[1] if json_indent else "  ", cautious)
        candidate = _Splicer(text, style).document(parsed.root, draft)
        try:
            again = parse(candidate)
        except Unreadable:
            continue
        if again.root == draft and len(again.duplicates) <= len(parsed.duplicates):
            return candidate
    raise Refusal(
        "this edit would also change something else, such as another tool that shares the value through a YAML "
        "anchor; nothing was written. Make it in an editor"
    )


def snippet(text: str, node: Node) -> str:
    """A block mapping's own source, comments included, moved to column 0. Empty if it can't stand elsewhere."""
    if not isinstance(node, Map) or node.flow:
        return ""
    splicer = _Splicer(text, Style())
    source = text[node.start : splicer.end_of(node)].replace("\r\n", "\n")
    source = re.sub(rf"\n {{0,{len(splicer.margin(node.start))}}}", "\n", source)
    try:
        return source if parse(source).root == node else ""
    except Unreadable:
        return ""


class _Entry(NamedTuple):
    key: Text | None  # None for a list's item and for a merge.
    node: Node | None  # None for a merge.
    start: int
    value: Span
    end: int
    is_alias: bool


class _Splicer:
    def __init__(self, text: str, style: Style) -> None:
        self._text = text
        self._style = style
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def document(self, old: Node | None, new: Node) -> str:
        text, style = self._text, self._style
        if old is not None and (edited := self._in_place(old, new)) is not None:
            return text[: old.start] + edited + text[self.end_of(old) :]
        is_block = not style.is_json and not isinstance(new, Text) and new
        rendered = style.lines(new) if is_block else style.json(new)  # type: ignore[arg-type]
        if old is not None:
            return text[: old.start] + self._placed(rendered, old.start) + text[self.end_of(old) :]
        line_break = self._newline if text and not text.endswith("\n") else ""
        return text + line_break + self._placed(rendered + "\n", 0)

    def end_of(self, node: Node) -> int:
        """Where a node's text ends. A block takes its last line's comment along, but no blank lines."""
        if isinstance(node, Text):
            is_block = node.style in ("|", ">")
            return (
                self._line_end(node.start + len(self._text[node.start : node.end].rstrip())) if is_block else node.end
            )
        if node.flow:
            return node.end
        last = self._values(node)[-1]
        return self._line_end(last[2].end)

    def margin(self, at: int) -> str:
        """The white space that puts a later line in the same column."""
        return re.sub(r"[^\t]", " ", self._text[self._text.rfind("\n", 0, at) + 1 : at])

    def _line_end(self, at: int) -> int:
        return at + len(_REST_OF_LINE.match(self._text, at)[0])  # type: ignore[index]

    def _placed(self, rendered: str, at: int) -> str:
        return (indent(rendered, self.margin(at)) if "\n" in rendered else rendered).replace("\n", self._newline)

    def _values(self, node: Map | Seq) -> list[tuple[Text | None, Node | None, Span]]:
        def span(step: object, value: Node) -> Span:
            return node.aliases.get(step) or Span(value.start, self.end_of(value))

        if isinstance(node, Seq):
            return [(None, item, span(index, item)) for index, item in enumerate(node)]
        keys = node if node.written is None else node.written
        values = [(key if isinstance(key, Text) else None, node[key], span(key, node[key])) for key in keys]
        return sorted([*values, *([(None, None, node.merge)] if node.merge else [])], key=lambda each: each[2])

    def _entries(self, node: Map | Seq) -> Iterator[_Entry]:
        position = node.start
        for index, (key, value, span) in enumerate(self._values(node)):
            start = span.start if key is None else key.start
            if isinstance(node, Seq) and not node.flow:
                start = _UP_TO_DASH.match(self._text, position).end()  # type: ignore[union-attr]
            position = span.end if node.flow else self._line_end(span.end)
            yield _Entry(key, value, start, span, position, (index if key is None else key) in node.aliases)

    def _in_place(self, old: Node, new: Node, *, flow: bool = False) -> str | None:
        """New text for the span of `old`, or None if its whole entry has to be written anew."""
        if isinstance(old, Text) or isinstance(new, Text):
            if (
                not isinstance(old, Text)
                or not isinstance(new, Text)
                or old.style in ("|", ">")
                or old.start == old.end
            ):
                return None
            if old == new and (bool(old.style) == bool(new.style) or isinstance(typed(new), str)):
                return self._text[old.start : old.end]
            if "\n" in new and not flow:
                return None
            keeps_quotes = old.style and (new.style or isinstance(typed(new), str))
            return self._style.inline(new_text(new, old.style) if keeps_quotes else new, flow=flow)
        if type(old) is not type(new):
            return None
        if old == new and new.origin is None:
            return self._text[old.start : self.end_of(old)]
        if not old or not new or (new.origin is not old and new.snippet):
            return None
        return self._collection(old, new)

    def _collection(self, old: Map | Seq, new: Map | Seq) -> str:
        text, entries = self._text, list(self._entries(old))
        first = entries[0].start
        gaps = ["", *(text[before.end : after.start] for before, after in pairwise(entries))]
        spread = not old.flow or "\n" in text[old.start : first]
        separator = self._newline + self.margin(first) if spread else " "
        if old.flow:
            separator = "," + separator
        elif len(gaps) > 1 and isinstance(old, Seq) and not gaps[-1].strip():
            separator = gaps[-1]  # Blank lines between the items, if that is the file's habit.

        matched = self._match_items(entries, new) if isinstance(new, Seq) else self._match_keys(entries, old, new)
        kept = {index for index, _, _ in matched}
        # Comments between entries outlive the entry that they stood above.
        orphans: dict[int | None, str] = {}
        heir: int | None = None
        for index in reversed(range(len(entries))):
            if index in kept:
                heir = index
            elif "#" in gaps[index]:
                orphans[heir] = _LAST_LINE.sub("", _COMMA.sub(r"\1", gaps[index])) + orphans.get(heir, "")

        pieces: list[str] = []
        for source, key, node in matched:
            gap = separator
            if source is None:
                assert node is not None
                body = self._placed(self._style.entry(key, node, flow=old.flow, spread=spread), first)
            else:
                body = self._entry(entries[source], key, node, old.flow, spread)
                gap = _after_comments(orphans.get(source, ""), gaps[source] or separator, self._newline)
            pieces += [gap if pieces else _COMMA.sub(r"\1", gap).lstrip(), body]
        closing = _after_comments(
            orphans.get(None, ""), text[entries[-1].end : self.end_of(old)], self._newline * old.flow
        )
        return text[old.start : first] + "".join(pieces) + closing

    def _match_items(self, entries: list[_Entry], new: Seq) -> list[tuple[int | None, str | None, Node | None]]:
        """For each item of the draft, the entry that it came from."""
        unused: dict[int, list[int]] = {}
        for index, entry in enumerate(entries):
            unused.setdefault(id(entry.node), []).append(index)
        sources: list[int | None] = []
        for item in new:
            candidates = unused.get(id(item if isinstance(item, Text) or item.origin is None else item.origin))
            sources.append(candidates.pop(0) if candidates else None)
        # A new item right where an old one went is an edit of it, and keeps its comment and its quotes.
        gone = {index for indexes in unused.values() for index in indexes}
        for position, source in enumerate(sources):
            before = sources[position - 1] if position else -1
            if source is None and before is not None and before + 1 in gone:
                gone.remove(before + 1)
                sources[position] = before + 1
        return [(source, None, item) for source, item in zip(sources, new, strict=True)]

    def _match_keys(
        self, entries: list[_Entry], old: Map | Seq, new: Map
    ) -> list[tuple[int | None, str | None, Node | None]]:
        # A replacement that lacks something which the merge brings has to do without the merge.
        keeps_merge = isinstance(old, Map) and old.inherited.keys() <= new.keys()
        inherited = old.inherited if isinstance(old, Map) and keeps_merge else {}
        renamed = {key.start: key for key in new if isinstance(key, Text) and new.origin is old and key not in old}
        remaining = dict(new)
        matched: list[tuple[int | None, str | None, Node | None]] = []
        for index, entry in enumerate(entries):
            if entry.key is None:
                matched += [(index, None, None)] if keeps_merge else []
            elif (key := renamed.get(entry.key.start, entry.key)) in remaining:
                matched.append((index, key, remaining.pop(key)))
        return matched + [(None, key, value) for key, value in remaining.items() if inherited.get(key) != value]

    def _entry(self, entry: _Entry, key: str | None, new: Node | None, flow: bool, spread: bool) -> str:
        text, old = self._text, entry.node
        head, tail = text[entry.start : entry.value.start], text[entry.value.end : entry.end]
        if entry.key is not None and key is not None and key != entry.key:
            head = self._style.key(key) + text[entry.key.end : entry.value.start]
        if old is None or new is None or new is old or (entry.is_alias and new == old):
            return head + text[entry.value.start : entry.end]
        if not entry.is_alias and (edited := self._in_place(old, new, flow=flow)) is not None:
            return head + edited + tail
        rendered = self._style.entry(key, new, flow=flow, spread=spread)
        comment = tail if "#" in tail else "".join(re.findall(r"[ \t]+#[^\r\n]*", head)[:1])
        first_line, line_break, rest = rendered.partition("\n")
        return self._placed(first_line + comment + line_break + rest, entry.start)


def _after_comments(comments: str, gap: str, newline: str) -> str:
    """`gap` with the comments of removed entries in front, and any comma in front of those."""
    if not comments:
        return gap
    rest = _COMMA.sub(r"\1", gap)
    return ("," if rest != gap else "") + comments + ("" if "\n" in rest else newline) + rest
