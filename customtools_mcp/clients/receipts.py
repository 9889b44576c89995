"""What it takes to get a client's file back exactly, beyond cutting the entry out.

A file doesn't show whether `install` made the object around the entry, or the file itself, or found them there empty.
A receipt holds just that difference, and no copy of the file, which may have secrets in it.
"""

import hashlib
import json
import os
from pathlib import Path
from typing import NamedTuple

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

    def original(self, remainder: str) -> str:
        return remainder[: self.start] + self.replacement + remainder[self.end :]


class ReceiptFile:
    """Where the receipt for one client's file is kept."""

    def __init__(self, file: Path, folders: Folders) -> None:
        self._file = file
        self._folders = folders

    def keep(self, original: str, remainder: str) -> None:
        """Call this before writing the client's file."""
        start = _shared_start(original, remainder)
        shared_end = _shared_start(original[start:][::-1], remainder[start:][::-1])
        receipt = Receipt(
            remainder_digest=_digest(remainder),
            start=start,
            end=len(remainder) - shared_end,
            replacement=original[start : len(original) - shared_end],
            created=[str(path) for path in (self._file, *self._file.parents) if not path.exists()],
        )
        write_atomically(self._location(), json.dumps(receipt).encode())

    def find(self, remainder: str) -> Receipt | None:
        """None when the entry was installed elsewhere, or the rest of the file has changed."""
        try:
            receipt = Receipt(*json.loads(self._location().read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return None
        return receipt if receipt.remainder_digest == _digest(remainder) else None

    def discard(self) -> None:
        self._location().unlink(missing_ok=True)

    def _location(self) -> Path:
        return self._folders.private("receipts") / _digest(os.path.normcase(self._file))


def _shared_start(one: str, other: str) -> int:
    for index, (mine, theirs) in enumerate(zip(one, other, strict=False)):
        if mine != theirs:
            return index
    return min(len(one), len(other))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
