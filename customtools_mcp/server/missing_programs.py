"""Which tools are left out of the list for lack of a program, and a cheap way to see that this still holds."""

import hashlib
import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from customtools_mcp.definitions.sources import read_used_file
from customtools_mcp.server.serve_options import Options

if TYPE_CHECKING:
    from customtools_mcp.catalog.snapshot import Snapshot

Stamps = dict[str, str]

_CONTENT = "content "  # How the stamp of a used file starts.


class MissingPrograms(NamedTuple):
    lacking: frozenset[str]
    stamps: Stamps  # Of each place where a program was looked for, and of each file under `use`.

    @classmethod
    def of(cls, snapshot: "Snapshot", options: Options) -> "MissingPrograms":
        used = {str(file): _content_stamp(each) for file, each in snapshot.used_contents.items()}
        needy = {name: each for name, each in snapshot.served.items() if each.tool.needs}
        if not needy:
            return cls(frozenset(), used)
        planner = snapshot.planner(options.workspace, options.host)
        places = {place for each in needy.values() for place in planner.places_of_needs(each)}
        stamps = {place: _stamp(place) for place in places}  # First, so that no change falls between.
        lacking = (name for name, each in needy.items() if planner.missing_needs(each))
        return cls(frozenset(lacking), stamps | used)


def still_hold(stamps: Stamps) -> bool:
    for place, stamp in stamps.items():
        is_used = stamp.startswith(_CONTENT)
        now = _content_stamp(read_used_file(Path(place))) if is_used else _stamp(place)
        if now != stamp:
            return False
    return True


def _content_stamp(content: bytes | OSError) -> str:
    return _CONTENT + (hashlib.sha256(content).hexdigest() if isinstance(content, bytes) else "")


def _stamp(place: str) -> str:
    try:
        status = os.stat(place)
    except (OSError, ValueError):
        return ""
    return f"{status.st_mode:o} {status.st_mtime_ns}"
