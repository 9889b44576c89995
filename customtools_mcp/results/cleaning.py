"""Terminal output as a person would finally see it: no escape sequences, and only the last drawing of each line."""

import re

# No sequence spans a line break, so whole lines can be cleaned on their own.
ESCAPE_SEQUENCE = re.compile(
    rb"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|[\]PX^_][^\x07\x1b\n]{0,2048}+(?:\x07|\x1b\\)|[ -/]*+[0-~]|)"
)
UNFINISHED_SEQUENCE = re.compile(rb"\x1b(?:\[[0-?]*+[ -/]*+|[\]PX^_][^\x07\x1b\n]{0,2048}+\x1b?|[ -/]*+)\Z")
LONGEST_SEQUENCE = 2052
_LONGEST_HELD_LINE = 65_536


def clean(data: bytes) -> bytes:
    if b"\x1b" in data:
        data = ESCAPE_SEQUENCE.sub(b"", data)
    if b"\r" in data and b"\r" in (data := data.replace(b"\r\n", b"\n")):
        data = b"\n".join([line.rstrip(b"\r").rpartition(b"\r")[2] for line in data.split(b"\n")])
    return data


def unfinished_sequence_at(data: bytes) -> int:
    """Where an escape sequence that is cut off at the end starts, else the length."""
    found = UNFINISHED_SEQUENCE.search(data, max(0, len(data) - LONGEST_SEQUENCE))
    return found.start() if found else len(data)


class Cleaner:
    """`clean` for a stream. It holds back the last line, which may yet be drawn over."""

    def __init__(self) -> None:
        self._line = bytearray()

    def feed(self, chunk: bytes) -> bytes:
        if end := chunk.rfind(b"\n") + 1:
            lines = b"".join((self._line, memoryview(chunk)[:end]))
            self._line = bytearray(chunk[end:])
            return clean(lines)
        if len(self._line) + len(chunk) <= _LONGEST_HELD_LINE:
            self._line += chunk
            return b""
        return self._shorten(b"".join((self._line, chunk)))

    def _shorten(self, line: bytes) -> bytes:
        end = unfinished_sequence_at(line)
        drawn = clean(line[:end])
        awaits_redraw = b"\r" in line and ESCAPE_SEQUENCE.sub(b"", line[line.rfind(b"\r") : end]) == b"\r"
        held = b"\r" * awaits_redraw + line[end:]
        if len(drawn) <= _LONGEST_HELD_LINE // 2:
            self._line = bytearray(drawn + held)
            return b""
        self._line = bytearray(held)  # No progress bar is this long, so it can go.
        return drawn

    def unfinished(self) -> bytes:
        line = bytes(self._line)
        return clean(line[: unfinished_sequence_at(line)])
