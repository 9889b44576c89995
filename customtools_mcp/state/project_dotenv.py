"""Finding and reading a project's own dotenv files, of which the model may have made anything."""

import json
import os
import stat
import sys

MOST_FILES = 32  # In one folder.
MOST_BYTES = 1 << 18  # Of one file.

_EXAMPLE_WORDS = {"example", "sample", "template", "dist"}


def is_dotenv_name(name: str) -> bool:
    name = name.lower()
    if name.startswith(".env.") or name.endswith(".env"):
        return _EXAMPLE_WORDS.isdisjoint(name.split("."))
    return name in (".envrc", ".dev.vars")


def dotenv_files_in(folder: str) -> list[str]:
    """Return their paths with the usual names first, so that no flood of others displaces them."""
    try:
        names = [name for name in os.listdir(folder) if is_dotenv_name(name)]
    except OSError:
        return []
    names.sort(key=lambda name: (not name.startswith("."), len(name), name))
    return [os.path.join(folder, name) for name in names]


def read_start(real_path: str) -> str:
    """Return the text at a file's start. It never waits, and a pipe or a device reads as empty."""
    try:
        status = os.lstat(real_path)
        if not stat.S_ISREG(status.st_mode):  # Even opening a pipe would wake its writer.
            return ""
        with open(real_path, "rb", opener=_open_in_place) as file:
            content = file.read(min(status.st_size, MOST_BYTES)) or b""
    except OSError:
        return ""
    encoding = json.detect_encoding(content)
    # Bytes that aren't UTF-8 are kept, since a program prints them as they are.
    return content.decode(encoding, "surrogateescape" if "8" in encoding else "replace")


def _open_in_place(path: str, flags: int) -> int:
    if sys.platform != "win32":
        flags |= os.O_NONBLOCK | os.O_NOFOLLOW  # It may have been replaced since it was looked at.
    return os.open(path, flags)
