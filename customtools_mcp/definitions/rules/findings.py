"""Findings that several rules share."""

from customtools_mcp.definitions.diagnostics import Problem, suggest
from customtools_mcp.definitions.model import Tool
from customtools_mcp.definitions.tree import KeyPath

KEEP_ONE = "Keep one of them."


def conflict(
    path: KeyPath, message: str, hint: str = "Remove this key, or change the one that it depends on."
) -> Problem:
    return Problem("CONFLICTING_KEYS", path, message, hint, at_key=True)


def as_warning(problem: Problem) -> Problem:
    return problem._replace(severity="warning")


def placeholder(path: KeyPath, written: str, right_way: str) -> Problem:
    message = f"{written} is not filled in: nothing in a file is interpolated"
    return Problem("PLACEHOLDER", path, message, right_way)


def unknown_parameter(path: KeyPath, name: str, tool: Tool) -> Problem:
    hint = f"Declare it under `parameters`. {suggest(name, tool.parameters, 'parameters')}"
    return Problem("UNKNOWN_PARAMETER", path, f"`{name}` is not a parameter", hint)


def not_a_path(path: KeyPath, name: str, tool: Tool) -> Problem | None:
    if name not in tool.parameters:
        return unknown_parameter(path, name, tool)
    if tool.parameters[name].type != "path":
        return conflict(path, f"`{name}` is not a path", "Give it `type: path`, so that it is confined.")
    return None
