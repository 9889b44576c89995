"""Changing a text file so that only its text changes: not its encoding, line ends or permissions."""

import os
import stat
import sys
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, suppress
from typing import BinaryIO, NamedTuple

from customtools_mcp.calls.files.places import Place, patiently
from customtools_mcp.calls.files.text import TextFile, encoded, line_end_of, with_newlines
from customtools_mcp.failures import Refusal
from customtools_mcp.pacing import Pace

_MOST_LINES_NAMED = 10


class Draft(NamedTuple):
    place: Place
    file: BinaryIO


@asynccontextmanager
async def replacing(place: Place, before: os.stat_result) -> AsyncIterator[Draft]:
    """Put a draft in a file's place in one step, unless the file has changed meanwhile.

    Nothing is written through the old file, whose other hard links may be protected.
    """
    if not (before.st_mode & stat.S_IWUSR and os.access(place.name, os.W_OK, dir_fd=place.folder)):
        raise Refusal("it is read-only")
    draft = place.beside(f".{os.urandom(6).hex()}.tmp")

    def swap() -> None:
        now = place.status()
        if now is None or _signature(now) != _signature(before):
            raise Refusal("it changed while it was being edited. Read it again")
        draft.rename(place)

    with draft.creating(stat.S_IMODE(before.st_mode)) as file:
        if sys.platform != "win32":
            with suppress(OSError):  # Only root may give a file away.
                os.fchown(file.fileno(), before.st_uid, before.st_gid)
        yield Draft(draft, file)
        file.close()
        await patiently(swap, before.st_size)


def _signature(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns


async def write_over(file: TextFile, content: str, draft: BinaryIO) -> None:
    """Content with a CR in it is written as it is, and any other gets the file's line ends."""
    pace = Pace()
    for _ in file.chunks_to_change():
        await pace.step()
    if "\r" not in content:
        content = content.replace("\n", file.usual_line_end())
    if file.mark:
        content = content.removeprefix("\ufeff")
    draft.write(file.mark + encoded(content, file.codec))


async def replace(file: TextFile, old: str, new: str, draft: BinaryIO, *, everywhere: bool) -> str:
    """Write the edited text, and return where it was changed.

    A newline stands for the file's own line end, unless the text that it is in holds a CR.
    """
    encoded(new, file.codec)
    pace, encoder, usual_end = Pace(), file.encoder(), file.usual_line_end()
    is_exact = "\r" in old
    line, places, is_changed = 1, 0, False
    lines: list[str] = []
    overlap = ""  # The text in which a second match could start inside the first.
    draft.write(file.mark)
    for piece, is_match in _pieces(file.chunks_to_change(), old, is_exact=is_exact):
        plain, written = with_newlines(piece), piece
        if is_match:
            places, overlap = places + 1, old[1:]
            lines = [*lines, str(line)][:_MOST_LINES_NAMED]
            written = new
            if not (is_exact or "\r" in new):
                written = new.replace("\n", line_end_of(piece) or usual_end)
            is_changed = is_changed or written != piece
        elif places:
            overlap = (overlap + (piece if is_exact else plain))[: 2 * len(old) - 2]
        line += plain.count("\n")
        draft.write(encoder.encode(written))
        await pace.step()
    draft.write(encoder.encode("", final=True))

    where = f"line {', '.join(lines)}"
    if not places:
        raise Refusal("old_text is not in it. Copy it exactly, with its indentation and without line numbers")
    if not everywhere and (places > 1 or old in overlap):
        raise Refusal(f"old_text is in it more than once ({where}). Give more of it, or set replace_all")
    if not is_changed:
        raise Refusal("new_text is the same as the text that it would replace")
    return where if places == 1 else f"{places} places"


def _pieces(chunks: Iterable[str], old: str, *, is_exact: bool) -> Iterator[tuple[str, bool]]:
    """Cut the text into the matches and what lies between them, and say which each piece is."""
    text = ""
    for chunk in chunks:
        text += chunk
        searched = text if is_exact else with_newlines(text)
        advance = _add if len(searched) == len(text) else _advance
        *befores, rest = searched.split(old)
        end = 0
        for before in befores:
            start = advance(text, end, len(before))
            yield text[end:start], False
            end = advance(text, start, len(old))
            yield text[start:end], True
        # What is kept may be the start of a match.
        kept = advance(text, end, max(len(rest) - len(old) + 1, 0))
        yield text[end:kept], False
        text = text[kept:]
    yield text, False


def _add(text: str, start: int, length: int) -> int:
    return start + length


def _advance(text: str, start: int, length: int) -> int:
    """Return the index that is `length` characters on, where a CRLF counts as one."""
    end = start + length
    while True:
        further = start + length + text.count("\r\n", start, end + 1)
        if further == end:
            return end
        end = further
