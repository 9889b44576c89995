"""Reading a job's log a page at a time. No byte is repeated, and none is skipped unannounced."""

from typing import NamedTuple

from customtools_mcp.results.characters import decoded, first_boundary, whole_length
from customtools_mcp.results.store import Store
from customtools_mcp.results.wording import first_lines

PAGE_BYTES = 30_000
_LONGEST_PROMPT = 400


class Page(NamedTuple):
    text: str
    start: int
    end: int  # Where the next read begins.
    skipped: int  # Bytes that are no longer kept.


def read_page(log: Store, offset: int, max_bytes: int) -> Page:
    offset = min(offset, log.size)
    start, data = log.read(offset, max_bytes + 6)
    if start > offset or _is_inside_a_character(log, offset):
        lead = first_boundary(data)
        start += lead
        data = data[lead:]
    if len(data) > max_bytes:
        # A page always advances, even when one character is wider than it.
        first_character = 1 + first_boundary(data[1:])
        data = data[: whole_length(data[:max_bytes]) or first_character]
    data = first_lines(data)
    return Page(decoded(data), start, start + len(data), start - offset)


def tail_offset(log: Store, lines: int, max_bytes: int) -> int:
    """Return where the last `lines` lines begin, or as much of them as fits in `max_bytes`."""
    start, data = log.read(max(0, log.size - max_bytes), max_bytes)
    if start + len(data) < log.size:  # Only its ends were kept, and that was the head.
        start, data = log.read(start + len(data), max_bytes)
    position = len(data) - 1  # A final line break begins no line.
    for _ in range(lines):
        position = data.rfind(b"\n", 0, max(0, position))
        if position < 0:
            return start + first_boundary(data)
    return start + position + 1


def unfinished(log: Store, held: bytes) -> tuple[int, bytes]:
    """Return where the line that ends in `held` begins, and all of that line.

    A redactor may hold back a line's last bytes. Without them, port 8080 would read as 808.
    """
    if held:
        start, ending = log.read(max(0, log.size - _LONGEST_PROMPT), _LONGEST_PROMPT)
        line_start = ending.rfind(b"\n") + 1
        if start + len(ending) == log.size and (line_start or start == 0):
            return start + line_start, ending[line_start:] + held
    return log.size, held


def _is_inside_a_character(log: Store, offset: int) -> bool:
    _, before = log.read(max(0, offset - 3), min(offset, 3))
    return whole_length(before) < len(before)
