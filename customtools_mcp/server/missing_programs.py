"""Which tools are left out of the list for lack of a program, and a cheap way to see that this still holds."""

import os
from typing import TYPE_CHECKING, NamedTuple

from customtools_mcp.server.serve_options import Options

if TYPE_CHECKING:
    from customtools_mcp.catalog.snapshot import Snapshot

Stamps = dict[str, str]


class MissingPrograms(NamedTuple):
    lacking: frozenset[str]
    stamps: Stamps  # Of each place where a program was looked for.

    @classmethod
    def of(cls, snapshot: "Snapshot", options: Options) -> "MissingPrograms":
        needy = {name: each for name, each in snapshot.served.items() if each.tool.needs}
        if not needy:
            return cls(frozenset(), {})
        planner = snapshot.planner(options.workspace, options.host)
        places = {place for each in needy.values() for place in planner.places_of_needs(each)}
        stamps = {place: _stamp(place) for place in places}  # First, so that no change falls between.
        lacking = (name for name, each in needy.items() if planner.missing_needs(each))
        return cls(frozenset(lacking), stamps)


def still_hold(stamps: Stamps) -> bool:
    return all(_stamp(place) == stamp for place, stamp in stamps.items())


def _stamp(place: str) -> str:
    try:
        status = os.stat(place)
    except (OSError, ValueError):
        return ""
    return f"{status.st_mode:o} {status.st_mtime_ns}"
