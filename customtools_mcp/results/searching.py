"""Finding the lines of a job's log that hold a text or match a regular expression."""

import re
from collections.abc import Generator, Iterator
from typing import NamedTuple, Protocol

from customtools_mcp.definitions.patterns import found_in
from customtools_mcp.pacing import Pace
from customtools_mcp.results.characters import decoded, first_boundary, whole_length
from customtools_mcp.results.cleaning import clean
from customtools_mcp.results.paging import Page, unfinished
from customtools_mcp.results.store import Store
from customtools_mcp.results.wording import MOST_LINES

_BLOCK_BYTES = 1 << 20
_OVERLAP_BYTES = 4000  # Of two blocks within one line. The longest search text fits in it.
_SLICE_BYTES = 1 << 12  # The slowest patterns take microseconds for a byte.
_CONTEXT_BYTES = 500  # On each side of a match in a very long line.
_ANCHORS_TO_THE_TEXT = re.compile(r"\\[Az]|\(\?[a-zA-Z]*-[a-zA-Z]*m")


class MatchingLine(NamedTuple):
    """A line and its first match, as offsets in their block."""

    line_start: int
    line_end: int
    start: int
    end: int


class Finder(Protocol):
    def hits(self, block: bytes) -> Iterator[MatchingLine | None]:
        """Yield the first match in each line, and None wherever the search may pause."""


class PlainText:
    def __init__(self, text: str) -> None:
        self._needle = text.encode()

    def hits(self, block: bytes) -> Iterator[MatchingLine]:
        start = block.find(self._needle)
        while start >= 0:
            end = start + len(self._needle)
            line_end = _line_end(block, end - 1)
            yield MatchingLine(block.rfind(b"\n", 0, start) + 1, line_end, start, end)
            start = block.find(self._needle, line_end + 1)


class Regex:
    """A pattern that is matched against each line alone, as a terminal would show it."""

    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        # Most lines don't match, and one question about many of them is far quicker than one each.
        self._in_any_line = "" if _ANCHORS_TO_THE_TEXT.search(pattern) else f"(?m){pattern}"

    def hits(self, block: bytes) -> Iterator[MatchingLine | None]:
        start = 0
        while start < len(block):
            end = _line_end(block, start + _SLICE_BYTES) + 1
            if _holds(self._in_any_line, block[start:end]):
                yield from self._hits_between(block, start, min(end, len(block)))
            start = end
            yield None

    def _hits_between(self, block: bytes, start: int, end: int) -> Iterator[MatchingLine | None]:
        while start < end:
            yield None
            line_end = _line_end(block, start)
            line = block[start:line_end]
            if _holds(self._pattern, line):
                place = start + (yield from self._place_in(line))
                yield MatchingLine(start, line_end, place, place)
            start = line_end + 1

    def _place_in(self, line: bytes) -> Generator[None, None, int]:
        """Find the match in a long line by halving it, since the engine gives no position."""
        if len(line) <= _CONTEXT_BYTES:
            return 0
        low, high = 0, len(line)
        while low < high:
            yield None
            middle = (low + high) // 2
            if _holds(self._pattern, line[:middle]):
                high = middle
            else:
                low = middle + 1
        return low


def first_match(finder: Finder, text: bytes) -> str | None:
    for hit in filter(None, finder.hits(text)):
        return _shown(text, hit)[1]
    return None


async def search(log: Store, finder: Finder, offset: int, max_bytes: int, end: int | None = None) -> Page:
    """Return a page of the matching lines, each after its byte offset."""
    first = offset
    last = log.size if end is None else end
    lines: list[str] = []
    room = max_bytes
    skipped = 0
    pace = Pace()
    while offset < last:
        start, block = log.read(offset, min(_BLOCK_BYTES, last - offset))
        skipped += start - offset
        offset = start + len(block)
        if len(block) == _BLOCK_BYTES:  # The next block starts at a line, or else overlaps this one.
            whole_lines = block.rfind(b"\n") + 1
            if whole_lines:
                block = block[:whole_lines]
                offset = start + whole_lines
            else:
                offset -= _OVERLAP_BYTES
        for hit in finder.hits(block):
            await pace.step()
            if hit is None:
                continue
            shown_from, shown = _shown(block, hit)
            line = f"{start + shown_from}: {shown}"
            room -= len(line.encode()) + 1
            if lines and (room < 0 or len(lines) == MOST_LINES):
                return Page("\n".join(lines), first, start + hit.line_start, skipped)
            lines.append(line)
            offset = max(offset, start + hit.line_end)
        await pace.step()
    return Page("\n".join(lines), first, max(offset, last), skipped)


class Lookout:
    """Follows a growing log for its first match, without searching the same lines again."""

    def __init__(self, log: Store, finder: Finder, offset: int = 0) -> None:
        self._log = log
        self._finder = finder
        self._offset = offset

    async def look(self, *held: bytes) -> str | None:
        """Return the first matching line. It may end in what a stream has `held` back."""
        log = self._log
        start, ending = log.read(max(self._offset, log.size - _OVERLAP_BYTES), _OVERLAP_BYTES)
        end, _ = unfinished(log, b"".join(held))
        open_lines = [unfinished(log, each)[1] for each in held if each]
        page = await search(log, self._finder, self._offset, 1, end)
        if page.text:
            return page.text.partition(": ")[2]
        self._offset = start + ending.rfind(b"\n") + 1  # The last line may go on.
        for line in open_lines:
            match = first_match(self._finder, line)
            if match is not None:
                return match
        return None


def _holds(pattern: str, data: bytes) -> bool:
    return found_in(pattern, decoded(clean(data)))


def _line_end(block: bytes, position: int) -> int:
    end = block.find(b"\n", position)
    return len(block) if end < 0 else end


def _shown(block: bytes, hit: MatchingLine) -> tuple[int, str]:
    """Return the offset and the text of the part of the line around the match."""
    left = max(hit.line_start, hit.start - _CONTEXT_BYTES)
    right = min(hit.line_end, hit.end + _CONTEXT_BYTES)
    window = block[left:right]
    text = decoded(window[first_boundary(window) : whole_length(window)])
    if left > hit.line_start:
        text = f"…{text}"
    if right < hit.line_end:
        text = f"{text}…"
    return left, text
