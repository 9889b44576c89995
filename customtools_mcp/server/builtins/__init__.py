"""The tools that the server brings itself.

Their listings are brief, because every word costs the model context. Listing them is part of a
launch, so what only a handler needs is imported in the handler.
"""

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.server.builtins import authoring, deferred, jobs
from customtools_mcp.server.builtins.entry import Builtin

BUILTINS: dict[str, Builtin] = {**deferred.TOOLS, **jobs.TOOLS, **authoring.TOOLS}

__all__ = ["BUILTINS", "Builtin", "offered"]


def offered(snapshot: Snapshot) -> dict[str, Builtin]:
    """Those to list, each with only the parameters that these definitions have a use for."""
    tools = {}
    for name, builtin in BUILTINS.items():
        if builtin.is_offered(snapshot):
            tools[name] = builtin.as_offered(snapshot)
    return tools
