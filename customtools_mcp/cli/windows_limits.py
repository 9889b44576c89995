"""The warnings of `check` and `doctor` about the Windows sandbox. Finding them runs programs."""

import sys
from collections.abc import Iterator

from customtools_mcp.catalog.availability import in_service
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.diagnostics import Diagnostic, Problem
from customtools_mcp.failures import Failure
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.host import Host


def windows_limits(snapshot: Snapshot, workspace: Workspace, host: Host) -> Iterator[Diagnostic]:
    """Yield a warning for each kind of ordinary work that fails in the Windows sandbox."""
    if sys.platform != "win32":
        return
    from customtools_mcp.sandbox.windows.token_limits import limits

    planner = snapshot.planner(workspace, host)
    programs, places = {}, {}
    for document, path, definition in in_service(snapshot):
        if planner.policies.mode_of(definition) not in ("read-only", "workspace-write-partial"):
            continue
        try:
            programs[definition.tool.name] = planner.bare_invocation(definition).argv[0]
        except Failure:  # `missing_programs` reports it.
            continue
        places[definition.tool.name] = document, path
    for limit in limits(programs, host.environ):
        document, path = places[limit.tool]
        problem = Problem("SANDBOX_LIMIT", ("sandbox",), limit.message, limit.hint, severity="warning")
        yield document.diagnose(problem, path)
