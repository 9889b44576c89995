"""What the server offers a client, as plain JSON data. It needs no SDK, so it can be answered before that is loaded."""

from collections.abc import Collection
from typing import Any

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions import output_schema
from customtools_mcp.definitions.arguments import parameters_of
from customtools_mcp.definitions.input_schema import input_schema
from customtools_mcp.definitions.model import Tool
from customtools_mcp.server.builtins import Builtin, offered
from customtools_mcp.server.offer import Offer

_DEFERRED = "The user's own tools are not listed: find them with custom_tools_search."
_MOST_NAMED = 40


def offer_of(snapshot: Snapshot, without: Collection[str] = ()) -> Offer:
    served = {name: each for name, each in snapshot.served.items() if name not in without}
    is_deferred = snapshot.settings.defer_loading
    tools = [listed(each.tool) for each in served.values() if each.shell or not is_deferred]
    tools += [_listed_builtin(name, builtin) for name, builtin in offered(snapshot).items()]
    return Offer(tools, _instructions(snapshot, list(served)))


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


def listed(tool: Tool) -> dict[str, Any]:
    description = _description(tool)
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
    annotations = {name: value for name, value in hints.items() if value is not None}
    if annotations:
        entry["annotations"] = annotations
    return entry


def _description(tool: Tool) -> str:
    paragraphs = [tool.description]
    if tool.when_to_use:
        paragraphs.append(f"When to use: {tool.when_to_use}")
    if tool.interactive:
        paragraphs.append("It runs as a job on a terminal: type into it with job_input.")
    elif tool.is_always_job:
        when = ", once it is ready," if tool.ready_when else ""
        paragraphs.append(f"It runs as a job: the call returns{when} a job id for job_output and job_kill.")
    return "\n\n".join(paragraphs)


def _listed_builtin(name: str, builtin: Builtin) -> dict[str, Any]:
    schema = input_schema(builtin.parameters)
    annotations = {"readOnlyHint": builtin.read_only}
    return {"name": name, "description": builtin.description, "inputSchema": schema, "annotations": annotations}
