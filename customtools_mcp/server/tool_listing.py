"""How one declared tool is described to a client."""

from typing import Any

from customtools_mcp.definitions import output_schema
from customtools_mcp.definitions.arguments import parameters_of
from customtools_mcp.definitions.input_schema import input_schema
from customtools_mcp.definitions.model import Tool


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
