"""The part of a stream that a result shows."""

from typing import NamedTuple

from customtools_mcp.results.characters import decoded, first_boundary, whole_length, without_nul
from customtools_mcp.results.media import is_binary
from customtools_mcp.results.store import Store

_DESCRIPTION = "(binary data, not shown. If it is text in UTF-16 or the like, the tool needs `output.encoding`)"


class Excerpt(NamedTuple):
    text: str
    is_cut: bool


def whole(store: Store) -> Excerpt:
    return Excerpt(readable(decoded(store.head(store.size))), False)


def excerpt(store: Store, limit: int, most_lines: int, head_share: float) -> Excerpt:
    """Return all of the stream if it fits, and otherwise its two ends."""
    if store.size <= limit and store.head(limit).count(b"\n") <= most_lines:
        return whole(store)
    head_lines = int(most_lines * head_share)
    head = first_lines(store.head(int(limit * head_share)), head_lines)
    tail = _last_lines(store.tail(min(limit, store.size) - len(head)), most_lines - head_lines)
    head, tail = head[: whole_length(head)], tail[first_boundary(tail) :]
    if is_binary(decoded(head + tail)):
        return Excerpt(_DESCRIPTION, True)
    omitted = f"[… {store.size - len(head) - len(tail)} bytes omitted …]"
    parts = filter(None, [decoded(head), omitted, decoded(tail)])
    return Excerpt(without_nul("\n".join(parts)), True)


def readable(text: str) -> str:
    """Return the text without NULs, or a description of it if it is plainly binary."""
    return _DESCRIPTION if is_binary(text) else without_nul(text)


def first_lines(data: bytes, count: int) -> bytes:
    pieces = data.split(b"\n", count)
    return data if len(pieces) <= count else data[: len(data) - len(pieces[-1])]


def _last_lines(data: bytes, count: int) -> bytes:
    pieces = data.rsplit(b"\n", count + 1)
    return data if len(pieces) <= count + 1 else data[len(pieces[0]) + 1 :]
