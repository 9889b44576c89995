"""Editing JSON that may have comments and trailing commas, by splicing spans and so leaving the rest as it is."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from customtools_mcp.clients.tables import nested

STRING = r'"(?:[^"\\]++|\\.)*+"'
COMMENT = re.compile(rf"{STRING}|(//[^\r\n]*|/\*.*?\*/)", re.DOTALL)
TRAILING_COMMA = re.compile(rf"{STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
WHITESPACE = " \t\r\n"


class Member(NamedTuple):
    key: str
    start: int
    value_start: int
    end: int
    comma: int | None


class Object(NamedTuple):
    """An object, or a list, whose members have no key."""

    opening: int
    members: list[Member]
    closing: int

    def find(self, key: str) -> Member | None:
        """The last of that name, which is the one that clients read."""
        return next((member for member in reversed(self.members) if member.key == key), None)


def parse(text: str) -> Any:
    plain = _blank(TRAILING_COMMA, _blank(COMMENT, text))
    return json.loads(plain) if plain.strip(WHITESPACE) else {}


def put(text: str, path: Sequence[str], value: object) -> str:
    """Set the value at `path`, making the objects on the way to it."""
    if not _blank(COMMENT, text).strip():
        separator = _newline(text) if text and not text.endswith("\n") else ""
        text += separator + "{}" + _newline(text)
    parent, (key, *missing) = _deepest_object(text, path)
    value = nested(missing, value)
    member = parent.find(key)
    if member:
        indent = _indent_at(text, member.start) if _spans_lines(text, parent) else None
        return text[: member.value_start] + _render(text, value, indent) + text[member.end :]
    return _append(text, parent, key, value)


def remove(text: str, path: Sequence[str]) -> str:
    """Take out the member at `path`, and any earlier one of that name, which would otherwise come to light."""
    while True:
        parent, (key, *missing) = _deepest_object(text, path)
        member = parent.find(key)
        if missing or not member:
            return text
        text = _cut(text, parent, member)


def add_item(text: str, path: Sequence[str], item: object) -> str:
    """Add to the list at `path`, which spares the comments in it as `put` would not."""
    return _append(text, _list_at(text, path), None, item)


def remove_item(text: str, path: Sequence[str], index: int) -> str:
    items = _list_at(text, path)
    return _cut(text, items, items.members[index])


def _list_at(text: str, path: Sequence[str]) -> Object:
    return _deepest_object(text, [*path, ""])[0]


def _append(text: str, parent: Object, key: str | None, value: object) -> str:
    head = text[: parent.closing].rstrip(WHITESPACE)
    tail = text[len(head) :]
    last = parent.members[-1] if parent.members else None
    outer_indent = _indent_at(text, parent.opening)
    if last and not _spans_lines(text, parent):
        lead, indent = " ", None
    else:
        indent = _indent_at(text, last.start) if last else outer_indent + _indent_step(text)
        lead = _newline(text) + indent
    if not _spans_lines(text, parent) and not last:
        tail = _newline(text) + outer_indent + text[parent.closing :]

    label = "" if key is None else f"{json.dumps(key)}: "
    addition = lead + label + _render(text, value, indent)
    if last and last.comma:
        addition += ","
    elif last:
        head = head[: last.end] + "," + head[last.end :]
    return head + addition + tail


def _cut(text: str, parent: Object, member: Member) -> str:
    before, after = text[: member.start], text[member.end :]
    if member.comma:
        after = text[member.end : member.comma] + text[member.comma + 1 :]
    elif len(parent.members) > 1:
        comma = parent.members[-2].comma
        assert comma
        before = before[:comma] + before[comma + 1 :]

    head = before.rstrip(WHITESPACE)
    if len(head) == parent.opening + 1 and after.lstrip(WHITESPACE).startswith(("}", "]")):
        return head + after.lstrip(WHITESPACE)
    # What shares the member's line must keep the line break before it, or it could end up in a // comment.
    shares_line = "\n" in before[len(head) :] and after.partition("\n")[0].strip()
    return before + after.lstrip(" \t") if shares_line else head + after


def _deepest_object(text: str, path: Sequence[str]) -> tuple[Object, Sequence[str]]:
    """The last object that exists on the way to `path`, and the keys that lead on from it."""
    uncommented = _blank(COMMENT, text)
    plain = _blank(TRAILING_COMMA, uncommented)
    reached = _read_object(uncommented, plain, plain.index("{"))
    while len(path) > 1:
        member = reached.find(path[0])
        if member is None:
            break
        reached = _read_object(uncommented, plain, member.value_start)
        path = path[1:]
    return reached, path


def _read_object(uncommented: str, plain: str, opening: int) -> Object:
    def next_token(position: int) -> int:
        while uncommented[position] in WHITESPACE:
            position += 1
        return position

    decode = json.JSONDecoder().raw_decode
    members = []
    start = next_token(opening + 1)
    while plain[start] not in "}]":
        key, value_start = "", start
        if plain[opening] == "{":
            key, key_end = decode(plain, start)
            value_start = next_token(plain.index(":", key_end) + 1)
        _, end = decode(plain, value_start)
        following = next_token(end)
        comma = following if uncommented[following] == "," else None
        members.append(Member(key, start, value_start, end, comma))
        start = next_token(comma + 1) if comma else following
    return Object(opening, members, start)


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Put spaces over what the pattern's group matches, so that offsets, lines and columns stay true."""

    def blanked(match: re.Match[str]) -> str:
        return re.sub(r"[^\r\n]", " ", match[0]) if match[1] else match[0]

    return pattern.sub(blanked, text)


def _render(text: str, value: object, indent: str | None) -> str:
    """`value` in the style of `text`, for a line that starts with `indent`; without one, all on one line."""
    if indent is None:
        return json.dumps(value, ensure_ascii=False)
    lines = json.dumps(value, ensure_ascii=False, indent=_indent_step(text))
    return lines.replace("\n", _newline(text) + indent)


def _spans_lines(text: str, enclosing: Object) -> bool:
    return "\n" in text[enclosing.opening : enclosing.closing]


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _indent_at(text: str, position: int) -> str:
    line = text[:position].rpartition("\n")[2]
    return line.removesuffix(line.lstrip(" \t"))


def _indent_step(text: str) -> str:
    first_indented_key = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return first_indented_key[1] if first_indented_key else "  "
