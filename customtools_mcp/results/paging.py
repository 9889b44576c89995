"""Reading a job's log a page at a time, or searching it. No byte is repeated, and none is skipped unannounced."""

from typing import NamedTuple

import anyio.lowlevel

from customtools_mcp.results.characters import decoded, first_boundary, whole_length
from customtools_mcp.results.store import Store

_BLOCK_BYTES = 1 << 20
_CONTEXT_BYTES = 500  # On each side of a match in a very long line.


class Page(NamedTuple):
    text: str
    start: int
    end: int  # Where the next read begins.
    skipped: int  # Bytes that are no longer kept.


def read_page(log: Store, offset: int, max_bytes: int) -> Page:
    offset = min(offset, log.size)
    start, data = log.read(offset, max_bytes + 6)
    before = log.read(max(0, offset - 3), 3)[1][:offset]
    if start > offset or whole_length(before) < len(before):
        lead = first_boundary(data)
        start, data = start + lead, data[lead:]
    if len(data) > max_bytes:
        # A page always advances, even when one character is wider than it.
        data = data[: whole_length(data[:max_bytes]) or 1 + first_boundary(data[1:])]
    return Page(decoded(data), start, start + len(data), start - offset)


async def search(log: Store, text: str, offset: int, max_bytes: int) -> Page:
    """The lines that contain `text`, each after its byte offset, until they fill `max_bytes`."""
    needle, lines, room = text.encode(), list[str](), max_bytes
    first, last, skipped = offset, log.size, 0
    while offset < last:
        start, block = log.read(offset, _BLOCK_BYTES)
        skipped += start - offset
        end = len(block)
        if end == _BLOCK_BYTES:  # The next block starts at a line, or else overlaps this one.
            end = block.rfind(b"\n") + 1 or end - len(needle) + 1
        position = 0
        while (hit := block.find(needle, position, end + len(needle) - 1)) >= 0:
            line_start, line_end = block.rfind(b"\n", 0, hit) + 1, block.find(b"\n", hit + len(needle) - 1)
            line_end = len(block) if line_end < 0 else line_end
            left, right = max(line_start, hit - _CONTEXT_BYTES), min(line_end, hit + len(needle) + _CONTEXT_BYTES)
            window = block[left:right]
            shown = decoded(window[first_boundary(window) : whole_length(window)])
            line = f"{start + left}: {'…' * (left > line_start)}{shown}{'…' * (right < line_end)}"
            room -= len(line.encode()) + 1
            if room < 0 and lines:
                return Page("\n".join(lines), first, start + max(line_start, position), skipped)
            lines.append(line)
            position = line_end + 1
        offset = start + max(end, min(position, len(block)))
        await anyio.lowlevel.checkpoint()
    return Page("\n".join(lines), first, max(offset, last), skipped)
