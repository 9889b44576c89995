"""What a terminal shows of an interactive program, one line at a time.

A line editor draws over its line, steps back and erases, so dropping its control sequences would
not leave the text that a person sees. A line is final once the program has left it.
"""

import re

from customtools_mcp.results.characters import whole_length
from customtools_mcp.results.cleaning import ESCAPE_SEQUENCE, unfinished_sequence_at

_CONTROL_CHARACTER = re.compile(rb"[\x00-\x08\x0b-\x1f\x7f]")
_CONTROL = re.compile(b"(%s|%s)" % (ESCAPE_SEQUENCE.pattern, _CONTROL_CHARACTER.pattern))
_LINE_EDIT = re.compile(rb"\x1b\[([0-9]{0,3})([CDGJKPX@])")
_LONGEST_HELD_LINE = 8192


class Screen:
    """Cleans the stream of a program on a terminal, in place of a `Cleaner`."""

    def __init__(self) -> None:
        self._line = _Line()
        self._cut_off = b""  # The start of a character, an escape sequence or a line break.

    def feed(self, chunk: bytes) -> bytes:
        data = self._cut_off + chunk
        end = min(unfinished_sequence_at(data), whole_length(data))
        if data.endswith(b"\r", 0, end):
            end -= 1
        self._cut_off = data[end:]
        data = data[:end].replace(b"\r\n", b"\n")

        first, has_break, rest = data.partition(b"\n")
        self._line.draw(first)
        if not has_break:
            return self._line.take() if len(self._line.text) > _LONGEST_HELD_LINE else b""
        finished = self._line.take() + b"\n"
        last_start = rest.rfind(b"\n") + 1
        self._line.draw(rest[last_start:])
        return finished + _drawn(rest[:last_start])

    def unfinished(self) -> bytes:
        return self._line.shown()


def _drawn(lines: bytes) -> bytes:
    if not _CONTROL_CHARACTER.search(lines):
        return lines
    line = _Line()
    drawn = []
    for each in lines.split(b"\n"):
        line.draw(each)
        drawn.append(line.take())
    return b"\n".join(drawn)


class _Line:
    def __init__(self) -> None:
        self.text = ""
        self._column = 0

    def shown(self) -> bytes:
        # Spaces beyond the cursor are how a program rubs text out.
        text = self.text[: self._column] + self.text[self._column :].rstrip(" ")
        return text.encode("utf-8", "surrogateescape")

    def take(self) -> bytes:
        shown = self.shown()
        self.text = ""
        self._column = 0
        return shown

    def draw(self, data: bytes) -> None:
        text, *rest = _CONTROL.split(data)
        self._write(text)
        for control, text in zip(rest[::2], rest[1::2], strict=True):
            self._obey(control)
            self._write(text)

    def _write(self, data: bytes) -> None:
        if data:
            text = data.decode("utf-8", "surrogateescape")
            self._splice(len(text), text)
            self._column += len(text)

    def _splice(self, length: int, text: str) -> None:
        """Put `text` in place of `length` characters at the cursor."""
        before = self.text[: self._column].ljust(self._column)
        self.text = before + text + self.text[self._column + length :]

    def _obey(self, control: bytes) -> None:
        edit = _LINE_EDIT.fullmatch(control)
        if edit:
            self._edit(edit[2].decode(), int(edit[1] or 0))
        elif control == b"\r":
            self._column = 0
        elif control == b"\b":
            self._column = max(0, self._column - 1)

    def _edit(self, command: str, number: int) -> None:
        count = max(1, number)
        match command:
            case "C":  # Forward.
                self._column = min(self._column + count, _LONGEST_HELD_LINE)
            case "D":  # Back.
                self._column = max(0, self._column - count)
            case "G":  # To a column.
                self._column = count - 1
            case "P":  # Delete.
                self._splice(count, "")
            case "@":  # Insert.
                self._splice(0, " " * count)
            case "X":  # Blank.
                self._splice(count, " " * count)
            case _ if number == 0:  # Erase from the cursor.
                self.text = self.text[: self._column]
            case _ if number == 1:  # Erase up to the cursor.
                self.text = " " * (self._column + 1) + self.text[self._column + 1 :]
            case _:
                self.text = ""
