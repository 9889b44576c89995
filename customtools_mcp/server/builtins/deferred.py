"""With `deferLoading`, the model finds the declared tools and calls them through these two."""

from collections.abc import Mapping
from typing import Any

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.values import compact_json
from customtools_mcp.results.result import Result
from customtools_mcp.server.builtins.entry import Builtin, Context, parameter
from customtools_mcp.server.tool_listing import listed

_MOST_FOUND = 8


async def _search(context: Context, query: str) -> Result:
    served = context.snapshot.served
    planner = context.connection.planner
    found = context.snapshot.index.search(query)
    names = [name for name in found if not planner.missing_needs(served[name])]
    if not names:
        return Result.of_text("No tool matches. Try other words; an empty query lists all names.")
    if not query.strip():
        return Result.of_text(", ".join(names))
    lines = [compact_json(listed(served[name].tool)) for name in names[:_MOST_FOUND]]
    if len(names) > _MOST_FOUND:
        lines.append(f"[{len(names) - _MOST_FOUND} more match less well]")
    return Result.of_text("\n".join(lines))


async def _call(context: Context, name: str, arguments: Mapping[str, Any] | None = None) -> Result:
    return await context.call_declared(name, arguments or {}, context.caller)


def _is_deferred(snapshot: Snapshot) -> bool:
    return snapshot.settings.defer_loading


TOOLS = {
    "custom_tools_search": Builtin(
        _search,
        "Find the user's tools by keywords. Gives each one's description and input schema, for custom_tools_call.",
        {"query": parameter("string", "What you want to do; empty lists all names", required=True)},
        _is_deferred,
    ),
    "custom_tools_call": Builtin(
        _call,
        "Call a tool that custom_tools_search found.",
        {"name": parameter("string", required=True), "arguments": parameter("object")},
        _is_deferred,
        read_only=False,
    ),
}
