"""A cache of tool lists that a launch can answer with, keyed by all that went into them."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress

from customtools_mcp.installation import installation
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.writing import write_atomically

_FOLDER = "listings"
_MOST_KEPT = 64


def key_of(ingredients: Iterable[bytes]) -> str:
    digest = hashlib.sha256(os.fsencode(installation()))
    for ingredient in ingredients:
        digest.update(hashlib.sha256(ingredient).digest())
    return digest.hexdigest()


def narrowed(key: str, condition: str) -> str:
    return hashlib.sha256(os.fsencode(key + condition)).hexdigest()


def recall(key: str, folders: Folders) -> object:
    """Return the stored listing, or None unless its file is just as `remember` wrote it."""
    file = folders.state / _FOLDER / key
    with suppress(OSError, ValueError):
        if file.is_file():
            checksum, _, content = file.read_bytes().partition(b"\n")
            if checksum == _checksum(content):
                return json.loads(content)
    return None


def remember(key: str, listing: object, folders: Folders) -> None:
    content = json.dumps(listing).encode()
    with suppress(OSError):
        folder = folders.private(_FOLDER)
        write_atomically(folder / key, _checksum(content) + b"\n" + content, durable=False)
        for old in sorted(folder.iterdir(), key=os.path.getmtime)[:-_MOST_KEPT]:
            old.unlink()


def _checksum(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()
