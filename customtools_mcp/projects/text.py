"""Reading one of a project's files. The bundled programs use this too, so it imports no other library."""

import json
import os
import stat
from pathlib import Path

from customtools_mcp.paths import without_waiting

MOST_BYTES = 5_000_000


def read_text(file: Path) -> str:
    """A ValueError says why it can't be read. It never waits, even if the file is a named pipe."""
    try:
        with open(file, "rb", opener=without_waiting) as opened:
            if not stat.S_ISREG(os.fstat(opened.fileno()).st_mode):
                raise ValueError(f"{file} is not a regular file")
            content = opened.read(MOST_BYTES + 1)
    except OSError as error:
        raise ValueError(f"{file} can't be read: {error.strerror}") from None
    if len(content) > MOST_BYTES:
        raise ValueError(f"{file} is larger than 5 MB")
    return content.decode(json.detect_encoding(content), "replace").replace("\r\n", "\n")


def text_or_nothing(file: Path) -> str:
    try:
        return read_text(file)
    except ValueError:
        return ""


def texts_in(value: object) -> list[str]:
    """Return the strings of what a project's file should have given as a list of them."""
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, str)]
