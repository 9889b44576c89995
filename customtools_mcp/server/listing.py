"""What the server offers a client, as plain JSON data. It needs no SDK, so it can be answered before that is loaded."""

from typing import Any

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions import output_schema
from customtools_mcp.definitions.arguments import parameters_of
from customtools_mcp.definitions.model import Tool
from customtools_mcp.definitions.schemas import input_schema
from customtools_mcp.server.builtins import BUILTINS, Builtin
from customtools_mcp.server.offer import Offer

_DEFERRED = "The user's own tools are not listed: find them with custom_tools_search."


def offer_of(snapshot: Snapshot) -> Offer:
    is_deferred = snapshot.settings.defer_loading
    tools = [listed(each.tool) for each in snapshot.served.values() if each.shell or not is_deferred]
    tools += [_listed_builtin(name, builtin) for name, builtin in BUILTINS.items() if builtin.is_offered(snapshot)]
    texts = [document.settings.instructions for document in snapshot.documents.values()]
    return Offer(tools, "\n\n".join(filter(None, [*texts, _DEFERRED if is_deferred else None])) or None)


def listed(tool: Tool) -> dict[str, Any]:
    description = f"{tool.description}\n\nWhen to use: {tool.when_to_use}" if tool.when_to_use else tool.description
    if tool.background == "always":
        description += "\n\nIt runs as a job: the call returns a job id for job_output and job_kill."
    entry: dict[str, Any] = {"name": tool.name, "description": description}
    entry["inputSchema"] = input_schema(parameters_of(tool))
    if tool.title:
        entry["title"] = tool.title
    if tool.output.json_schema is not None and not tool.can_become_job:
        entry["outputSchema"] = output_schema.published(tool.output.json_schema)
    hints = {
        "readOnlyHint": tool.read_only,
        "destructiveHint": tool.destructive,
        "idempotentHint": tool.idempotent,
        "openWorldHint": tool.open_world,
    }
    if annotations := {name: value for name, value in hints.items() if value is not None}:
        entry["annotations"] = annotations
    return entry


def _listed_builtin(name: str, builtin: Builtin) -> dict[str, Any]:
    schema = input_schema(builtin.parameters)
    if builtin.object_parameter:
        schema["properties"][builtin.object_parameter] = {"type": "object"}
    annotations = {"readOnlyHint": builtin.read_only}
    return {"name": name, "description": builtin.description, "inputSchema": schema, "annotations": annotations}
