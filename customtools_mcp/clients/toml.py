"""Editing TOML.

tomlkit counts the comments above a header as part of the table before it, so a table that it adds or deletes
displaces or drops them; it also gathers scattered `[[tables]]`. So whole tables are added and cut as text, and tomlkit
edits within one section at a time.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from customtools_mcp.clients.tables import follow, nested

BEFORE_BRACKET = re.compile(r"^(?=[ \t]*\[)", re.MULTILINE)
CLOSING_REMARKS = re.compile(r"(?:^[ \t]*(?:#.*|\r)?(?:\n|\Z))*\Z", re.MULTILINE)
LAST_BLANK_LINE = re.compile(r"^\r?\n\Z", re.MULTILINE)


def parse(text: str) -> Any:
    try:
        return tomlkit.parse(text).unwrap()
    except TOMLKitError as error:
        raise ValueError(error) from error


def put(text: str, path: Sequence[str], value: object) -> str:
    """Set the value at `path`, making the tables on the way to it."""
    if isinstance(value, dict) and not _holds(text, path):
        gap = ""
        if text:
            gap = "\n" if text.endswith("\n") else "\n\n"
        appended = text + _with_line_ends_of(text, gap + tomlkit.dumps(nested(path, value)))
        if _is_valid(appended):  # It isn't when the parent is an inline table.
            return appended
    return _edit_parent(text, path, lambda parent: parent.update({path[-1]: value}))


def remove(text: str, path: Sequence[str]) -> str:
    kept = ""
    for section in _sections(text):
        header = section.partition("\n")[0].strip()
        if header.startswith("[") and _holds(header, path):
            remarks = CLOSING_REMARKS.findall(section)[0]
            kept = LAST_BLANK_LINE.sub("", kept) + remarks
        else:
            kept += section
    if not _holds(kept, path):
        return kept
    return _edit_parent(kept, path, lambda parent: parent.pop(path[-1]))


def _edit_parent(text: str, path: Sequence[str], change: Callable[[Any], object]) -> str:
    sections = list(_sections(text))
    nearest = max(sections, key=lambda section: _keys_found(section, path))
    document = tomlkit.parse(nearest)
    parent: Any = document
    for key in path[:-1]:
        parent = parent[key]
    change(parent)
    sections[sections.index(nearest)] = _with_line_ends_of(text, document.as_string())
    return "".join(sections)


def _sections(text: str) -> Iterator[str]:
    """The text, split before each header. A line in a string or an array can start with a bracket too."""
    section = ""
    for piece in BEFORE_BRACKET.split(text):
        section += piece
        if _is_valid(section):
            yield section
            section = ""


def _holds(text: str, path: Sequence[str]) -> bool:
    return _keys_found(text, path) == len(path)


def _keys_found(text: str, path: Sequence[str]) -> int:
    found, _ = follow(parse(text), path)
    return len(found)


def _is_valid(text: str) -> bool:
    with suppress(ValueError):
        parse(text)
        return True
    return False


def _with_line_ends_of(original: str, text: str) -> str:
    uses_crlf = 0 < original.count("\n") == original.count("\r\n")
    return re.sub(r"\r?\n", "\r\n", text) if uses_crlf else text
