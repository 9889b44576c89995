"""What the server offers a client, as plain JSON data. It needs no SDK, so it can be answered before that is loaded."""

from collections.abc import Collection
from typing import Any

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.input_schema import input_schema
from customtools_mcp.server.builtins import Builtin, offered
from customtools_mcp.server.listing import Listing
from customtools_mcp.server.tool_listing import listed

_DEFERRED = "The user's own tools are not listed: find them with custom_tools_search."
_MOST_NAMED = 40


def listing_of(snapshot: Snapshot, without: Collection[str] = ()) -> Listing:
    served = {name: each for name, each in snapshot.served.items() if name not in without}
    is_deferred = snapshot.settings.defer_loading
    tools = [listed(each.tool) for each in served.values() if each.shell or not is_deferred]
    tools += [_listed_builtin(name, builtin) for name, builtin in offered(snapshot).items()]
    return Listing(tools, _instructions(snapshot, list(served)))


def _instructions(snapshot: Snapshot, names: list[str]) -> str | None:
    written = [document.settings.instructions for document in snapshot.documents.values()]
    texts = [text for text in written if text]
    if not texts and names:
        texts.append(_summary(names))
    if snapshot.settings.defer_loading:
        texts.append(_DEFERRED)
    return "\n\n".join(texts) or None


def _summary(names: list[str]) -> str:
    """Some clients show the model nothing else of a server until it searches for tools."""
    named = ", ".join(names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        named += f" and {len(names) - _MOST_NAMED} more"
    return f"Runs the commands that the user set up for you: {named}. Prefer these tools where they fit."


def _listed_builtin(name: str, builtin: Builtin) -> dict[str, Any]:
    schema = input_schema(builtin.parameters)
    annotations = {"readOnlyHint": builtin.read_only}
    return {"name": name, "description": builtin.description, "inputSchema": schema, "annotations": annotations}
