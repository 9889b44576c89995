"""Which clients are set up to start this server."""

from pathlib import Path
from typing import NamedTuple

from customtools_mcp.clients.config_file import ConfigFile, Unreadable
from customtools_mcp.clients.known import CLIENTS


class Standing(NamedTuple):
    client: str
    file: Path
    installed: bool
    # Why the file can't be read. One that is absent has no problem.
    problem: str | None = None


def survey() -> list[Standing]:
    """How each client's user-scope file stands. Writes nothing."""
    return [_standing(name, ConfigFile(client)) for name, client in CLIENTS.items()]


def _standing(name: str, file: ConfigFile) -> Standing:
    try:
        return Standing(name, file.path, file.has_entry())
    except Unreadable as unreadable:
        return Standing(name, file.path, installed=False, problem=unreadable.cause)
