"""What it takes to get a client's file back exactly, beyond cutting the entry out.

A file doesn't show whether `install` made the object around the entry, or the file itself, or found them there empty.
A receipt holds just that difference, and no copy of the file, which may have secrets in it.
"""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from customtools_mcp.state.folders import Folders
from customtools_mcp.state.writing import write_atomically


class Receipt(NamedTuple):
    """The remainder is the file's text with the entry cut out. Replacing its `start:end` gives the original."""

    remainder_digest: str
    start: int
    end: int
    replacement: str
    # The file, then the folders above it, that did not exist.
    created: list[str]
    # For the setting that turns a shell off: the value that it had, within the tables that existed.
    setting_before: dict[str, Any] | None = None

    def fits(self, remainder: str) -> bool:
        """Whether the rest of the file is as it was."""
        return self.remainder_digest == _digest(remainder)

    def delete_created(self) -> None:
        file, *folders = self.created
        os.unlink(file)
        with suppress(OSError):  # A folder that has gained other files stays.
            for folder in folders:
                os.rmdir(folder)

    def original(self, remainder: str) -> str:
        return remainder[: self.start] + self.replacement + remainder[self.end :]


class ReceiptFile:
    """Where the receipt for one edit of a client's file is kept."""

    def __init__(self, file: Path, folders: Folders, suffix: str = "") -> None:
        self._suffix = suffix
        self._file = file
        self._folders = folders

    def keep(self, original: str, remainder: str, setting_before: dict[str, Any] | None = None) -> None:
        """Call this before writing the client's file."""
        start = _shared_start(original, remainder)
        shared_end = _shared_start(original[start:][::-1], remainder[start:][::-1])
        receipt = Receipt(
            remainder_digest=_digest(remainder),
            start=start,
            end=len(remainder) - shared_end,
            replacement=original[start : len(original) - shared_end],
            created=[str(path) for path in (self._file, *self._file.parents) if not path.exists()],
            setting_before=setting_before,
        )
        write_atomically(self._location(), json.dumps(receipt).encode())

    def find(self) -> Receipt | None:
        """None when the edit was made elsewhere."""
        try:
            return Receipt(*json.loads(self._location().read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None

    def discard(self) -> None:
        self._location().unlink(missing_ok=True)

    def _location(self) -> Path:
        name = _digest(os.path.normcase(self._file)) + self._suffix
        return self._folders.private("receipts") / name


def _shared_start(one: str, other: str) -> int:
    for index, (mine, theirs) in enumerate(zip(one, other, strict=False)):
        if mine != theirs:
            return index
    return min(len(one), len(other))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
