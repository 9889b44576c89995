"""Rules on `output`."""

from collections.abc import Iterator

from customtools_mcp.definitions import json_schema
from customtools_mcp.definitions.diagnostics import Problem
from customtools_mcp.definitions.model import Output, Tool
from customtools_mcp.definitions.rules.findings import conflict, not_a_path


def is_coherent(tool: Tool) -> Iterator[Problem]:
    output = tool.output
    if output.json_schema is not None:
        yield from _schema_fits(output, output.json_schema)
    if output.parse != "binary" and output.mime_type:
        yield conflict(("output", "mimeType"), "`mimeType` needs `parse: binary`")
    if output.parse == "binary" and not output.mime_type:
        yield Problem("MISSING_KEY", ("output", "mimeType"), "binary output needs `mimeType`", "Such as image/png.")
    if output.file and tool.can_become_job:
        yield conflict(("output", "file"), "a job's result is what it prints, so it can't be a file")
    elif output.parse == "binary" and tool.can_become_job:
        yield conflict(("output", "parse"), "a job's output is read as text, so it can't be binary")
    elif output.is_json and tool.interactive:
        yield conflict(("output", "parse"), "a terminal shows prompts and echoes, so its output isn't JSON")


def _schema_fits(output: Output, schema: json_schema.Schema) -> Iterator[Problem]:
    path = ("output", "schema")
    if not output.is_json:
        yield conflict(path, "`schema` needs `parse: json` or `parse: jsonl`")
        return
    fault = json_schema.fault_in(schema)
    if fault:
        yield Problem("INVALID_SCHEMA", path, fault, "Write a self-contained JSON Schema.")
    elif output.parse == "jsonl" and "array" not in schema.get("type", "array"):
        hint = "Put the schema of one line under `items`: {type: array, items: {…}}."
        yield Problem("INVALID_SCHEMA", path, "`jsonl` gives an array, which this schema refuses", hint)


def file_is_a_path(tool: Tool) -> Iterator[Problem]:
    name, path = tool.output.file, ("output", "file")
    if name is None:
        return
    problem = not_a_path(path, name, tool)
    if problem:
        yield problem
    elif not tool.parameters[name].required and tool.parameters[name].default is None:
        yield conflict(path, f"a call without `{name}` would have no result", "Make it required, or give it a default.")
