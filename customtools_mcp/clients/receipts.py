"""What it takes to get a client's file back exactly, beyond cutting the entry out.

A file doesn't show whether `install` made the object around the entry, or the file itself, or found them there empty.
A receipt holds just that difference, and no copy of the file, which may have secrets in it.
"""

import hashlib
import json
import operator
import os
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from customtools_mcp.state.files import write_atomically
from customtools_mcp.state.folders import Folders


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


def keep_receipt(file: Path, original: str, remainder: str) -> None:
    """Call this before writing `file`."""
    start = _shared_start(original, remainder)
    shared_end = _shared_start(original[start:][::-1], remainder[start:][::-1])
    receipt = Receipt(
        remainder_digest=_digest(remainder),
        start=start,
        end=len(remainder) - shared_end,
        replacement=original[start : len(original) - shared_end],
        created=[str(path) for path in (file, *file.parents) if not path.exists()],
    )
    write_atomically(_location(file), json.dumps(receipt).encode())


def find_receipt(file: Path, remainder: str) -> Receipt | None:
    """None when the entry was installed elsewhere, or the rest of the file has changed since."""
    try:
        receipt = Receipt(*json.loads(_location(file).read_bytes()))
    except FileNotFoundError:
        return None
    return receipt if receipt.remainder_digest == _digest(remainder) else None


def discard_receipt(file: Path) -> None:
    _location(file).unlink(missing_ok=True)


def _shared_start(one: str, other: str) -> int:
    return sum(takewhile(bool, map(operator.eq, one, other)))


def _location(file: Path) -> Path:
    return Folders.current().private("receipts") / _digest(os.path.normcase(file))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
