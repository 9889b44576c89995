"""Keeping this server's status file up to date."""

from typing import Any

import anyio

from customtools_mcp import __version__
from customtools_mcp.calls.connection import Connection
from customtools_mcp.definitions.diagnostics import errors_among
from customtools_mcp.state.servers import StatusFile

_REST_SECONDS = 0.05
_MOST_ERRORS = 100


async def report_status(connection: Connection, file: StatusFile, transport: str) -> None:
    while True:
        changed = anyio.Event()
        connection.runner.on_change = changed.set
        file.publish({"version": __version__, "transport": transport, **_status_of(connection)})
        await anyio.sleep(_REST_SECONDS)  # A burst of jobs makes one write.
        await changed.wait()


def _status_of(connection: Connection) -> dict[str, Any]:
    runner = connection.runner
    snapshot, hide = runner.snapshot, connection.secrets().hide
    return {
        "workspace": runner.workspace.path,
        "config": list(map(str, snapshot.sources.paths)),
        "generation": snapshot.generation,
        "tools": list(snapshot.served),
        "troubled": [
            {"tool": name, "state": entry.state, "file": str(entry.file), "why": hide(entry.errors[0].headline())}
            for name, entry in snapshot.entries.items()
            if entry.errors
        ],
        "errors": [hide(error.headline()) for error in errors_among(snapshot.diagnostics)[:_MOST_ERRORS]],
        "jobs": runner.jobs.summaries(),
    }
