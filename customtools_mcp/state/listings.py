"""Tool lists by the content of the files that gave them. With that key, one can never be out of date."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from customtools_mcp import __version__
from customtools_mcp.state.files import write_atomically
from customtools_mcp.state.folders import Folders

_FOLDER = "listings"
_MOST_KEPT = 16


def recall(contents: Iterable[object], folders: Folders) -> Any:
    try:
        return json.loads((folders.state / _FOLDER / _key(contents)).read_bytes())
    except (OSError, ValueError):
        return None


def remember(contents: Iterable[object], listing: object, folders: Folders) -> None:
    with suppress(OSError):
        folder = folders.private(_FOLDER)
        write_atomically(folder / _key(contents), json.dumps(listing).encode(), durable=False)
        for old in sorted(folder.iterdir(), key=os.path.getmtime)[:-_MOST_KEPT]:
            old.unlink()


def _key(contents: Iterable[object]) -> str:
    installation = (__version__, __file__, os.stat(__file__).st_mtime_ns)
    digest = hashlib.sha256(repr(installation).encode())
    for content in contents:
        digest.update(hashlib.sha256(content if isinstance(content, bytes) else b"").digest())
    return digest.hexdigest()
