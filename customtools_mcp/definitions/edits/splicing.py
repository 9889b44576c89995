"""Turning a file's text into that of a draft, while keeping every byte that doesn't have to change.

A collection's text is its entries with gaps between them. Entries that the draft still has are copied, edited ones are
spliced in turn, and only new ones are rendered. The result is parsed again and must hold exactly what the draft does.
"""

import re
from itertools import pairwise

from customtools_mcp.definitions.edits.block_scalars import header_comment, rewritten
from customtools_mcp.definitions.edits.layout import LaidOutEntry, Layout
from customtools_mcp.definitions.edits.pairing import Pair, pair_up
from customtools_mcp.definitions.edits.rendering import Style, indent
from customtools_mcp.definitions.reading import Parsed, Unreadable, parse
from customtools_mcp.definitions.tree import Map, Node, Seq, Text, new_text, typed
from customtools_mcp.failures import Refusal

_COMMA = re.compile(r"\A((?:\s|#[^\r\n]*)*+),")
_LAST_LINE = re.compile(r"\r?\n[ \t]*\Z")


def splice(text: str, parsed: Parsed, draft: Node | None) -> str:
    if draft is None or draft is parsed.root:
        return text
    for cautious in (False, True):
        candidate = spliced_unchecked(text, parsed, draft, cautious=cautious)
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


def spliced_unchecked(text: str, parsed: Parsed, draft: Node, *, cautious: bool = True) -> str:
    json_indent = re.search(r"\n([ \t]+)", text)
    style = Style(parsed.is_json, json_indent[1] if json_indent else "  ", cautious)
    return _Splicer(text, style).document(parsed.root, draft)


class _Splicer:
    def __init__(self, text: str, style: Style) -> None:
        self._text = text
        self._layout = Layout(text)
        self._style = style
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def document(self, old: Node | None, new: Node) -> str:
        text = self._text
        if old is None:
            line_break = self._newline if text and not text.endswith("\n") else ""
            return text + line_break + self._placed(self._style.document(new) + "\n", 0)
        edited = self._in_place(old, new, flow=False)
        if not edited:
            edited = self._placed(self._style.document(new), old.start)
        return text[: old.start] + edited + text[self._layout.end_of(old) :]

    def _in_place(self, old: Node, new: Node, *, flow: bool) -> str | None:
        """New text for the span of `old`, or None if its whole entry has to be written anew."""
        if isinstance(old, Text) and isinstance(new, Text):
            return self._scalar(old, new, flow)
        if isinstance(old, Text) or isinstance(new, Text):
            return None
        if old == new and new.origin is None:
            return self._text[old.start : self._layout.end_of(old)]
        brings_its_own_text = new.origin is not old and new.snippet
        if type(old) is not type(new) or not old or not new or brings_its_own_text:
            return None
        return self._collection(old, new)

    def _scalar(self, old: Text, new: Text, flow: bool) -> str | None:
        if old.is_block or old.start == old.end:
            return None
        is_text_anyway = isinstance(typed(new), str)
        if old == new and (bool(old.style) == bool(new.style) or is_text_anyway):
            return self._text[old.start : old.end]
        if "\n" in new and not flow:
            return None
        keeps_quotes = old.style and (new.style or is_text_anyway)
        return self._style.inline(new_text(new, old.style) if keeps_quotes else new, flow=flow)

    def _collection(self, old: Map | Seq, new: Map | Seq) -> str:
        text, entries = self._text, list(self._layout.entries(old))
        first = entries[0].start
        gaps = ["", *(text[before.end : after.start] for before, after in pairwise(entries))]
        spread = not old.flow or "\n" in text[old.start : first]
        separator = self._newline + self._layout.margin(first) if spread else " "
        if old.flow:
            separator = "," + separator
        elif len(gaps) > 1 and isinstance(old, Seq) and not gaps[-1].strip():
            separator = gaps[-1]  # Blank lines between the items, if that is the file's habit.

        pairs = pair_up(entries, old, new)
        orphans = _orphaned_comments(gaps, pairs)
        pieces: list[str] = []
        for source, key, node in pairs:
            if source is None:
                assert node is not None
                rendered = self._style.entry(key, node, flow=old.flow, spread=spread)
                gap, body = separator, self._placed(rendered, first)
            else:
                comments = orphans.get(source, "")
                gap = _after_comments(comments, gaps[source] or separator, self._newline)
                body = self._entry(entries[source], key, node, old.flow, spread)
            pieces += [gap if pieces else _without_comma(gap).lstrip(), body]
        closing = text[entries[-1].end : self._layout.end_of(old)]
        line_break = self._newline if old.flow else ""
        pieces.append(_after_comments(orphans.get(None, ""), closing, line_break))
        return text[old.start : first] + "".join(pieces)

    def _entry(self, entry: LaidOutEntry, key: str | None, new: Node | None, flow: bool, spread: bool) -> str:
        text, old = self._text, entry.node
        head, tail = text[entry.start : entry.value.start], text[entry.value.end : entry.end]
        if entry.key is not None and key is not None and key != entry.key:
            head = self._style.key(key) + text[entry.key.end : entry.value.start]
        if old is None or new is None or new is old or (entry.is_alias and new == old):
            return head + text[entry.value.start : entry.end]
        edited = None if entry.is_alias else self._in_place(old, new, flow=flow)
        if isinstance(old, Text) and old.is_block and not entry.is_alias:
            written = text[entry.value.start : entry.value.end]
            if isinstance(new, Text) and not self._style.cautious:
                edited = rewritten(written, old, new, self._layout.margin(entry.start), self._newline)
            if edited is None:
                tail = header_comment(written)
        if edited is not None:
            return head + edited + tail
        rendered = self._style.entry(key, new, flow=flow, spread=spread)
        comment = tail if "#" in tail else "".join(re.findall(r"[ \t]+#[^\r\n]*", head)[:1])
        first_line, line_break, rest = rendered.partition("\n")
        return self._placed(first_line + comment + line_break + rest, entry.start)

    def _placed(self, rendered: str, at: int) -> str:
        if "\n" not in rendered:
            return rendered
        return indent(rendered, self._layout.margin(at)).replace("\n", self._newline)


def _orphaned_comments(gaps: list[str], pairs: list[Pair]) -> dict[int | None, str]:
    """The comments above removed entries, by the next entry that stays. None stands for the collection's end."""
    kept = {pair.source for pair in pairs}
    orphans: dict[int | None, str] = {}
    heir = None
    for index, gap in reversed(list(enumerate(gaps))):
        if index in kept:
            heir = index
        elif "#" in gap:
            orphans[heir] = _LAST_LINE.sub("", _without_comma(gap)) + orphans.get(heir, "")
    return orphans


def _after_comments(comments: str, gap: str, newline: str) -> str:
    """`gap` with the comments of removed entries in front, and any comma in front of those."""
    if not comments:
        return gap
    rest = _without_comma(gap)
    return ("," if rest != gap else "") + comments + ("" if "\n" in rest else newline) + rest


def _without_comma(gap: str) -> str:
    return _COMMA.sub(r"\1", gap)
