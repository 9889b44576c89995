"""Which clients are set up to start this server."""

from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from customtools_mcp.clients.config_file import ConfigFile, UnreadableConfig
from customtools_mcp.clients.known import CLIENTS
from customtools_mcp.failures import Refusal
from customtools_mcp.state.host import Host

Scope = Literal["user", "project"]


class Standing(NamedTuple):
    client: str
    scope: Scope
    file: Path
    installed: bool
    # Why the file can't be read. One that is absent has no problem.
    problem: str | None = None


def survey(host: Host, project: Path | None = None) -> list[Standing]:
    """How each client's own file stands, and its file in `project` if that exists."""
    standings = []
    for name, client in CLIENTS.items():
        standings.append(_standing(name, "user", ConfigFile.of_user(client, host)))
        if project is None:
            continue
        with suppress(Refusal):  # The client has no project scope, or this is the home folder.
            file = ConfigFile.of_project(client, host, project)
            if file.path.exists():
                standings.append(_standing(name, "project", file))
    return standings


def _standing(name: str, scope: Scope, file: ConfigFile) -> Standing:
    try:
        return Standing(name, scope, file.path, file.has_entry())
    except UnreadableConfig as unreadable:
        return Standing(name, scope, file.path, installed=False, problem=unreadable.cause)
