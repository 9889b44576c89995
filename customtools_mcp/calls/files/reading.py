"""A page of a file, and a folder's listing."""

import codecs
import os
import re
import sys
import unicodedata
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from customtools_mcp.calls.files.places import Place
from customtools_mcp.calls.files.text import NAME_THE_ENCODING, TextFile, with_newlines
from customtools_mcp.failures import Refusal
from customtools_mcp.pacing import Pace
from customtools_mcp.results.filters import Filters
from customtools_mcp.results.redaction.redactor import Redactor, Secrets

# Under a result's default limit, so that a long file is cut at its end and not in its middle.
_MOST_BYTES = 28_000
_MOST_LINES = 1900
_MOST_ENTRIES = 50_000
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


class Position(NamedTuple):
    line: int
    column: int = 1


START, END = Position(1), Position(sys.maxsize)


class FilePage(NamedTuple):
    text: str
    next: Position  # Of the first character that it doesn't show.


async def page_of(file: TextFile, start: Position, last_line: int, secrets: Secrets) -> FilePage:
    if last_line < start.line:
        raise Refusal(f"end_line {last_line} is before start_line {start.line}")
    chunks = map(with_newlines, file.chunks())
    text = await _skip_to(start.line, chunks)
    if not text:
        return FilePage("[The file is empty]", END)
    for chunk in chunks:  # Until there is more than a page can hold.
        text += chunk
        if len(text) > _MOST_BYTES:
            break

    wanted = min(last_line - start.line + 1, _MOST_LINES)
    *lines, rest = text[:_MOST_BYTES].split("\n", wanted)
    if len(text) <= _MOST_BYTES and rest and len(lines) < wanted:
        lines, rest = [*lines, rest], ""
    rows = [f"{number}\t{line}" for number, line in enumerate(lines, start.line)]
    shown, has_stray_bytes = _as_bytes("\n".join(rows))
    if len(shown) > _MOST_BYTES:
        shown = shown[:_MOST_BYTES].rpartition(b"\n")[0]
    if not shown or start.column > 1:
        return await _part_of_line(_cut_at_first_newline(chain([text], chunks)), start, secrets)

    count = shown.count(b"\n") + 1
    notes, following = [], Position(start.line + count)
    if count == len(lines) and not rest and len(text) <= _MOST_BYTES:
        following = END
    elif following.line <= last_line:
        notes.append(f"[There is more: read on with start_line={following.line}]")
    if has_stray_bytes:
        notes.append(f"[Bytes that aren't {file.codec} are shown as \\xNN: {NAME_THE_ENCODING}]")
    return FilePage("\n".join([shown.decode(), *notes]), following)


async def _skip_to(line: int, chunks: Iterator[str]) -> str:
    """Return the rest of the chunk in which a line starts."""
    pace, passed, is_in_a_line = Pace(), 0, False
    for chunk in filter(None, chunks):
        ahead = line - 1 - passed
        ends = chunk.count("\n") if ahead else 0
        rest = chunk.split("\n", ahead)[-1] if ends >= ahead else ""
        if rest:
            return rest
        passed, is_in_a_line = passed + ends, not chunk.endswith("\n")
        await pace.step()
    if line > 1:
        raise Refusal(f"start_line {line} is past the end: its last line is {passed + is_in_a_line}")
    return ""


async def _part_of_line(chunks: Iterator[str], start: Position, secrets: Secrets) -> FilePage:
    """The line is redacted before it is cut, or a secret could be read in halves."""
    pace, text, to_skip = Pace(), "", start.column - 1
    for piece in _redacted_line(chunks, secrets):
        text += piece[to_skip:]
        to_skip = max(to_skip - len(piece), 0)
        if len(text) > _MOST_BYTES:
            break
        await pace.step()
    if not text:
        raise Refusal(f"start_column {start.column} is past the end of line {start.line}")
    shown = text.encode()[:_MOST_BYTES].decode(errors="ignore")
    row = f"{start.line}\t{shown}"
    if shown != text:
        column = start.column + len(shown)
        note = f"[The line goes on: read on with start_line={start.line}, start_column={column}]"
        return FilePage(f"{row}\n{note}", Position(start.line, column))
    if any(chunks):
        note = f"[There is more: read on with start_line={start.line + 1}]"
        return FilePage(f"{row}\n{note}", Position(start.line + 1))
    return FilePage(row, END)


def _redacted_line(chunks: Iterator[str], secrets: Secrets) -> Iterator[str]:
    filters = Filters(redactor=Redactor(secrets) if secrets else None)
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    for chunk in chunks:
        if chunk == "\n":
            break
        yield decoder.decode(filters.feed(_as_bytes(chunk)[0]))
    yield decoder.decode(filters.rest(interrupted=False), final=True)


def _cut_at_first_newline(chunks: Iterator[str]) -> Iterator[str]:
    """Yield the same text, with its first newline as a chunk of its own."""
    for chunk in chunks:
        yield from chunk.partition("\n")


def _as_bytes(text: str) -> tuple[bytes, bool]:
    """Return UTF-8 with each stray byte spelled out, and whether there was one."""
    try:
        return text.encode(), False
    except UnicodeEncodeError:
        spelled = _STRAY_BYTE.sub(lambda match: f"\\x{ord(match[0]) & 0xFF:02x}", text)
        return spelled.encode(errors="replace"), True


async def listing_of(place: Place) -> str:
    pace, rows = Pace(), []
    with place.entries() as entries:
        for entry in islice(entries, _MOST_ENTRIES):
            try:
                rows.append(_described(entry))
            except FileNotFoundError:  # It was removed meanwhile.
                continue
            if len(rows) % 100 == 0:
                await pace.step()
        rows.sort()
        if next(entries, None):
            rows.append(f"[There are more than these {_MOST_ENTRIES} entries]")
    return "\n".join(rows) or "[The folder is empty]"


def _described(entry: os.DirEntry[str]) -> str:
    name = entry.name
    if not name.isprintable() and any(map(_would_break_a_row, name)):
        name = ascii(name)
    if entry.is_symlink():
        return f"{name}\tlink"
    if entry.is_dir():
        return f"{name}/"
    return f"{name}\t{entry.stat(follow_symlinks=False).st_size}"


def _would_break_a_row(character: str) -> bool:
    """Any other stays as it is, such as the narrow space in a screenshot's name, so that it opens."""
    return unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp")
