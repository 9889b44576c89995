"""Telling one copy of this program from another, and from what it was before an upgrade or a `git pull`."""

import os
import zlib

from customtools_mcp import __version__


def installation() -> str:
    """Changes with any file of the package, the bundled toolkits included."""
    package = os.path.dirname(os.path.abspath(__file__))
    stamps = repr(sorted(_stamps(package)))
    return f"{__version__} {zlib.crc32(stamps.encode()):08x} {package}"


def _stamps(folder: str) -> list[tuple[str, int, int]]:
    stamps = []
    try:
        for entry in list(os.scandir(folder)):
            if entry.name.startswith((".", "__pycache__")):
                continue
            if entry.is_dir():
                stamps += _stamps(entry.path)
            else:
                status = entry.stat()
                stamps.append((entry.path, status.st_size, status.st_mtime_ns))
    except OSError:  # It is being replaced right now.
        return []
    return stamps
