"""ripgrep's output as a reader wants it: short paths, and the part of a long line that matched."""

import os
import re

from customtools_mcp.results.characters import decoded, first_boundary, whole_length

PROGRAM = "bundled:rg"
NO_MATCH = 1  # Its exit code.
NOTHING_FOUND = (
    "[Nothing found. Left out: ignored files, .venv and caches, unless `path` names them; "
    "also .git, links, dotenv files and other files of secrets]"
)

_WIDTH = 300
_LONGEST_WORD = 200
_REACH = 4096  # No excerpt lies further than this many bytes from its match.
_LONGEST_HELD_LINE = 65_536
_HERE = os.fsencode(os.curdir + os.sep)
# What `--null --column` prints: the file, the line's number, and for a match its column in bytes.
_PLACE = re.compile(rb"([^\0]*)\0(\d+)(?::(\d+):|-)")
_REST_OF_WORD = re.compile(r"""[^\s"']*""")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f]")


class SearchLines:
    """A `Cleaning` for one search. Of a huge line it holds only what lies near the match."""

    def __init__(self) -> None:
        self._held = b""
        self._binary_file = b""
        # What has been dropped from the held line.
        self._bytes_before = self._characters_before = self._characters_after = 0

    def feed(self, chunk: bytes, /) -> bytes:
        *lines, self._held = (self._held + chunk).split(b"\n")
        shown = []
        for line in lines:
            shown.append(self._readable(_without_here(line)))
            self._bytes_before = self._characters_before = self._characters_after = 0
        if len(self._held) > _LONGEST_HELD_LINE:
            place = _PLACE.match(self._held)
            if place:
                self._held = place[0] + self._near_the_match(place)
            else:
                shown.append(self._held)
                self._held = b""
        return b"".join(shown)

    def unfinished(self) -> bytes:
        return b"" if _PLACE.match(self._held) else self._held

    def _readable(self, line: bytes) -> bytes:
        place = _PLACE.match(line)
        if not place:
            return line + b"\n"
        file, number, column = place.groups()
        if file == self._binary_file:
            return b""
        text = line[place.end() :].rstrip(b"\r")
        if not _is_binary(text):
            separator = b":" if column else b"-"
            return separator.join([file, number, self._excerpt(text, place)]) + b"\n"
        if not column:
            return b""
        self._binary_file = file
        return file + b": binary file matches\n"

    def _offset(self, place: re.Match[bytes]) -> int:
        """Return where the match starts, in what is left of the line's text."""
        return int(place[3] or 1) - 1 - self._bytes_before

    def _near_the_match(self, place: re.Match[bytes]) -> bytes:
        text, offset = self._held[place.end() :], self._offset(place)
        whole = whole_length(text)
        start = max(0, min(offset, whole) - _REACH)
        start += first_boundary(text[start:])
        end = whole_length(text[: offset + _REACH])
        self._bytes_before += start
        self._characters_before += len(decoded(text[:start]))
        self._characters_after += len(decoded(text[end:whole]))
        return text[start:end] + text[whole:]

    def _excerpt(self, line: bytes, place: re.Match[bytes]) -> bytes:
        text = decoded(line)
        if len(text) > _WIDTH:
            text = self._around(text, len(decoded(line[: self._offset(place)])))
        return _CONTROL.sub(_picture, text).encode()

    def _around(self, text: str, match: int) -> str:
        """Cut between words if possible, since half of a secret would not be redacted."""
        start = max(0, min(match - _WIDTH // 3, len(text) - _WIDTH))
        end = start + _WIDTH
        start -= _word_length(text[max(0, start - _LONGEST_WORD) : start][::-1])
        end += _word_length(text[end : end + _LONGEST_WORD])
        before = self._characters_before + start
        after = self._characters_after + len(text) - end
        opening = f"[… {before} characters omitted] " if before else ""
        closing = f" [… {after} characters omitted]" if after else ""
        return opening + text[start:end] + closing


def _without_here(line: bytes) -> bytes:
    """A name that starts with `~` keeps its `./`, or it would be taken for a home folder."""
    return line if line.startswith(_HERE + b"~") else line.removeprefix(_HERE)


def _is_binary(text: bytes) -> bool:
    """A NUL alone doesn't make it so, since logs and source files can hold one."""
    return b"\0" in text and "\ufffd" in decoded(text)


def _word_length(text: str) -> int:
    word = _REST_OF_WORD.match(text)
    return word.end() if word else 0


def _picture(control: re.Match[str]) -> str:
    return chr(ord("␀") + ord(control[0]))
