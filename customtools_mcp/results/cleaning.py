"""Cleaning terminal output: dropping escape sequences, and all but a line's last drawing."""

import re
from typing import Protocol

# No sequence spans a line break, so whole lines can be cleaned on their own.
_CONTROL = rb"\[[0-?]{0,1024}+[ -/]{0,1024}+"
_STRING = rb"[\]PX^_][^\x07\x1b\n]{0,2048}+"
_OTHER = rb"[ -/]{0,1024}+"
ESCAPE_SEQUENCE = re.compile(rb"\x1b(?:%s[@-~]|%s(?:\x07|\x1b\\)|%s[0-~]|)" % (_CONTROL, _STRING, _OTHER))
_UNFINISHED_SEQUENCE = re.compile(rb"\x1b(?:%s|%s\x1b?|%s)\Z" % (_CONTROL, _STRING, _OTHER))
_LONGEST_SEQUENCE = 2052
_LONGEST_HELD_LINE = 65_536
_REDRAW = re.compile(rb"\r(?<=[^\r\n]\r)\r*+[^\r\n]")
# Fields tell a row from a progress bar, whose commas part words or thousands.
_ROW_DRAWN_OVER = re.compile(rb"[\t,;](?! |\d{3}(?:,\d{3}){0,4}[ /])[^\r\n%]{0,200}+\r++[^\r\n]")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]")


class Cleaning(Protocol):
    """Anything that turns a stream of a terminal's bytes into text."""

    def feed(self, chunk: bytes, /) -> bytes:
        """Take more bytes, and return the text that can no longer change."""

    def unfinished(self) -> bytes:
        """Return the text that is held back, as it reads now."""


def clean(data: bytes) -> bytes:
    return _last_drawings(without_sequences(data))


def plain_line(line: str) -> str:
    """Return a program's line as a terminal would show it, for quoting in a note."""
    shown = clean(line.encode("utf-8", "replace")).decode("utf-8", "replace")
    return _CONTROL_CHARACTER.sub("", shown)


def without_sequences(data: bytes) -> bytes:
    return ESCAPE_SEQUENCE.sub(b"", data) if b"\x1b" in data else data


def _last_drawings(data: bytes) -> bytes:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n")
    pieces: list[bytes] = []
    position = 0
    while True:
        first_return = data.find(b"\r", position)
        if first_return < 0:
            return b"".join([*pieces, data[position:]]) if pieces else data
        start = data.rfind(b"\n", 0, first_return) + 1
        end = data.find(b"\n", first_return)
        if end < 0:
            end = len(data)
        pieces += [data[position:start], data[start:end].rstrip(b"\r").rpartition(b"\r")[2]]
        position = end


def unfinished_sequence_at(data: bytes) -> int:
    """Return where a cut-off escape sequence at the end starts, or else the length."""
    found = _UNFINISHED_SEQUENCE.search(data, max(0, len(data) - _LONGEST_SEQUENCE))
    return found.start() if found else len(data)


class Cleaner:
    """Cleans a stream. It holds back the last line, which may yet be drawn over."""

    def __init__(self) -> None:
        self.has_drawn_over = False  # Over what looks like rows, and not like a progress bar.
        self._line = bytearray()

    def feed(self, chunk: bytes) -> bytes:
        end = chunk.rfind(b"\n") + 1
        if end:
            lines = b"".join((self._line, memoryview(chunk)[:end]))
            self._line = bytearray(chunk[end:])
            return self._clean(lines)
        if len(self._line) + len(chunk) <= _LONGEST_HELD_LINE:
            self._line += chunk
            return b""
        return self._shorten(b"".join((self._line, chunk)))

    def unfinished(self) -> bytes:
        line = bytes(self._line)
        return self._clean(line[: unfinished_sequence_at(line)])

    def _clean(self, data: bytes) -> bytes:
        # A program that erases the line first leaves no doubt that it is redrawing.
        if not self.has_drawn_over and b"\r" in data:
            erases = b"\x1b[K" in data or b"\x1b[2K" in data
            if not erases and _REDRAW.search(data):
                self.has_drawn_over = bool(_ROW_DRAWN_OVER.search(without_sequences(data)))
        return clean(data)

    def _shorten(self, line: bytes) -> bytes:
        end = unfinished_sequence_at(line)
        drawn, held = self._clean(line[:end]), line[end:]
        if b"\r" in line and without_sequences(line[line.rfind(b"\r") : end]) == b"\r":
            held = b"\r" + held
        if len(drawn) <= _LONGEST_HELD_LINE // 2:
            self._line = bytearray(drawn + held)
            return b""
        self._line = bytearray(held)  # No progress bar is this long, so it can go.
        return drawn
