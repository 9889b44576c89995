"""What a service says of itself, for `status` and the page."""

from collections.abc import Callable
from typing import Any

from customtools_mcp.calls.runner import Runner
from customtools_mcp.definitions.diagnostics import errors_among

_MOST_ERRORS = 100


def status_of(runner: Runner, hide: Callable[[str], str]) -> dict[str, Any]:
    snapshot = runner.snapshot
    troubled = []
    for name, entry in snapshot.entries.items():
        if entry.errors:
            why = hide(entry.errors[0].headline())
            troubled.append({"tool": name, "state": entry.state, "file": str(entry.file), "why": why})
    errors = errors_among(snapshot.diagnostics)[:_MOST_ERRORS]
    return {
        "workspace": runner.workspace.path,
        "config": [str(path) for path in snapshot.sources.paths],
        "generation": snapshot.generation,
        "tools": list(snapshot.served),
        "troubled": troubled,
        "errors": [hide(error.headline()) for error in errors],
        "jobs": [job | {"state": hide(job["state"])} for job in runner.jobs.summaries()],
    }
