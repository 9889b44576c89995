"""Runs ripgrep, shows the part of a long line that matched, and explains an empty result."""

import re
import subprocess
import sys
from collections.abc import Iterable, Iterator

_WIDTH = 300
_LONGEST_WORD = 200
# What `--null --column` prints: the file, the line's number, and for a match its column in bytes.
_PLACE = re.compile(rb"([^\0]*)\0(\d+)(?::(\d+):|-)")
_REST_OF_WORD = re.compile(r"""[^\s"']*""")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f]")
_NOTHING_FOUND = (
    "Nothing found. Left out: ignored files, .venv and caches, unless `path` names them; "
    "also .git, links, dotenv files and other files of secrets."
)


def main(ripgrep: str, *arguments: str) -> None:
    command = [ripgrep, *arguments]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as search:
        assert search.stdout
        sys.stdout.buffer.writelines(_readable(search.stdout))
    if search.returncode == 1:
        print(_NOTHING_FOUND)
    else:
        sys.exit(search.returncode)


def _readable(lines: Iterable[bytes]) -> Iterator[bytes]:
    binary_file = None
    for line in lines:
        place = _PLACE.match(line)
        if not place:
            yield line
            continue
        file, number, column = place.groups()
        if file == binary_file:
            continue
        text = line[place.end() :].rstrip(b"\r\n")
        if not _is_binary(text):
            separator = b":" if column else b"-"
            yield separator.join([file, number, _excerpt(text, int(column or 1))]) + b"\n"
        elif column:
            binary_file = file
            yield file + b": binary file matches\n"


def _is_binary(text: bytes) -> bool:
    """A NUL alone doesn't make it so, since logs and source files can hold one."""
    return b"\0" in text and "\ufffd" in text.decode(errors="replace")


def _excerpt(line: bytes, column: int) -> bytes:
    text = line.decode(errors="replace")
    if len(text) > _WIDTH:
        text = _around(text, len(line[: column - 1].decode(errors="replace")))
    return _CONTROL.sub(_picture, text).encode()


def _around(text: str, place: int) -> str:
    """Cut between words if possible, since half of a secret would not be redacted."""
    start = max(0, min(place - _WIDTH // 3, len(text) - _WIDTH))
    end = start + _WIDTH
    start -= _word_length(text[max(0, start - _LONGEST_WORD) : start][::-1])
    end += _word_length(text[end : end + _LONGEST_WORD])
    before = f"[… {start} characters omitted] " if start else ""
    after = f" [… {len(text) - end} characters omitted]" if end < len(text) else ""
    return before + text[start:end] + after


def _word_length(text: str) -> int:
    word = _REST_OF_WORD.match(text)
    return word.end() if word else 0


def _picture(control: re.Match[str]) -> str:
    return chr(ord("␀") + ord(control[0]))
