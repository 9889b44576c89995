"""pydantic's findings in our words, with the usual mistakes recognised and answered with the right shape."""

from collections.abc import Iterator
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from customtools_mcp.definitions import model
from customtools_mcp.definitions.diagnostics import Problem, nearest, suggest
from customtools_mcp.definitions.model import Model, Piece, Tool
from customtools_mcp.definitions.rules.findings import placeholder
from customtools_mcp.definitions.tree import KeyPath, Map, Node, child
from customtools_mcp.definitions.values import brief

_PARAMETERS_SHAPE = """Write one entry a parameter, with `required` on each:
parameters:
  pattern: {type: string, required: true, description: What to look for}
  files: {type: array, items: path}"""
_TOOL_SHAPE = """The program and its arguments stand directly in the tool:
name: search
description: Search the files.
executable: rg
parameters: {pattern: {type: string, required: true}}
args: [--line-number, {arg: pattern}]"""
_PATTERN_MEANINGS = {
    model.TOOL_NAME: "must start with a lower-case letter and hold at most 41 lower-case letters, digits and _",
    model.PARAMETER_NAME: "must start with a letter or _ and hold at most 64 letters, digits, _, . and -",
    model.LOCK_NAME: "must start with a letter or digit and hold at most 64 letters, digits, _, . and -",
    model.VARIABLE_NAME: "must be the name of a variable, without =",
    model.WITHOUT_NUL: r"holds a NUL character (in double quotes, \0 is one)",
}
_EXPECTED = {"dict": "a mapping", "model": "a mapping", "tuple": "a list", "string": "text", "int": "a whole number"}
_MOST_PROBLEMS = 200


def explain(error: ValidationError, root_model: type[Model], root: Node) -> list[Problem]:
    by_path: dict[KeyPath, Problem] = {}
    for detail in error.errors(include_url=False)[:_MOST_PROBLEMS]:
        problem = _usual_mistake(detail, root_model, root) or _plain_problem(detail, root_model, root)
        by_path.setdefault(problem.path, problem)
    # A misspelt key is one mistake, not also a missing key.
    for problem in list(by_path.values()):
        if problem.code == "UNKNOWN_KEY":
            *parent, name = problem.path
            meant = (*parent, nearest(str(name), _model_at(root_model, tuple(parent)).attributes()) or "")
            if meant in by_path and by_path[meant].code == "MISSING_KEY":
                del by_path[meant]
    return list(by_path.values())


def unknown_key(path: KeyPath, known: list[str]) -> Problem:
    name = str(path[-1])
    return Problem("UNKNOWN_KEY", path, f"{brief(name)} is not a key here", suggest(name, known, "keys"), at_key=True)


def _usual_mistake(detail: ErrorDetails, root_model: type[Model], root: Node) -> Problem | None:
    if root_model is not Tool:
        return None
    match detail["loc"]:
        case ("parameters", *_) if _is_json_schema(child(root, "parameters")):
            message = "`parameters` is a mapping of names, not a JSON Schema"
            return Problem("PARAMETERS_IS_SCHEMA", ("parameters",), message, _PARAMETERS_SHAPE)
        case ("parameters",) | ("parameters", _) if detail["type"] in ("dict_type", "model_type"):
            return Problem("INVALID_VALUE", detail["loc"], "must be a mapping", _PARAMETERS_SHAPE)
        case (str(name),) if detail["type"] == "extra_forbidden" and isinstance(detail["input"], Map):
            if nearest(name, Tool.attributes()) is None or name.startswith("exec"):
                problem = unknown_key((name,), list(Tool.attributes()))
                return problem._replace(hint=f"{_TOOL_SHAPE}\n{problem.hint}")
        case ("args", int(index), str(name)) if detail["type"] == "extra_forbidden":
            return _text_read_as_mapping(child(child(root, "args"), index), name, ("args", index))
        case ("args", int(index), "file" | "concat" as key, int(part), str(name)) if (
            detail["type"] == "extra_forbidden"
        ):
            parts = child(child(child(root, "args"), index), key)
            return _text_read_as_mapping(child(parts, part), name, ("args", index, key, part))
    return None


def _text_read_as_mapping(piece: Node | None, name: str, path: KeyPath) -> Problem | None:
    if not isinstance(piece, Map) or len(piece) != 1:
        return None
    if piece.flow and piece[name] == "":
        return placeholder(path, f"{{{name}}}", f"Write the piece {{arg: {name.strip('{} ')}}}.")
    if not piece.flow and isinstance(piece[name], str) and not nearest(name, Piece.attributes()):
        hint = f"For one argv element, use quotes: - '{name}: {piece[name]}'"
        return Problem("UNQUOTED_TEXT", path, "YAML reads `: ` as a mapping", hint)
    return None


def _is_json_schema(parameters: Node | None) -> bool:
    if not isinstance(parameters, Map):
        return False
    properties = parameters.get("properties")
    return parameters.get("type") == "object" or (
        isinstance(properties, Map) and all(isinstance(each, Map) for each in properties.values())
    )


def _plain_problem(detail: ErrorDetails, root_model: type[Model], root: Node) -> Problem:
    kind, context, location = detail["type"], detail.get("ctx", {}), detail["loc"]
    if kind == "extra_forbidden":
        return unknown_key(location, list(_model_at(root_model, location[:-1]).attributes()))
    path = location if kind == "missing" else tuple(_steps_in(root, location))
    hint = _help_for(root_model, path)
    if kind == "missing":
        return Problem("MISSING_KEY", path, f"`{path[-1]}` is required", hint)
    subject = kind.partition("_")[0]
    if kind == "value_error":
        message = str(context["error"])
    elif kind == "string_pattern_mismatch":
        message = _PATTERN_MEANINGS[context["pattern"]]
    elif kind.startswith("bool"):
        message = f"must be true or false, not {brief(detail['input'])}"
    elif kind.endswith(("_type", "_parsing")) and subject in _EXPECTED:
        message = f"must be {_EXPECTED[subject]}, not {brief(detail['input'])}"
    elif kind == "too_short":
        message = "must not be empty"
    else:
        message = f"{'must' + detail['msg'].partition('should')[2]}, not {brief(detail['input'])}"
    return Problem("INVALID_VALUE", path, message, hint, at_key=location[-1:] == ("[key]",))


def _steps_in(node: Node | None, location: KeyPath) -> Iterator[str | int]:
    """The part of pydantic's location that the document has; the rest names union members and shorthands."""
    for step in location:
        node = child(node, step)
        if node is None:
            return
        yield step


def _fields_along(owner: type[Model], path: KeyPath) -> Iterator[tuple[Any, type[Model]]]:
    """Each field on the path, with the model that applies from there on."""
    steps = iter(path)
    for step in steps:
        attribute = owner.attributes().get(str(step))
        if attribute is not None:
            field = owner.model_fields[attribute]
            owner = _model_in(field.annotation) or owner
            yield field, owner
            if attribute in ("parameters", "env", "map", "when"):
                next(steps, None)  # The author's own name, which may well be spelled like a key.


def _model_in(annotation: Any) -> type[Model] | None:
    if isinstance(annotation, type) and issubclass(annotation, Model):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _model_at(root_model: type[Model], path: KeyPath) -> type[Model]:
    return [root_model, *(owner for _, owner in _fields_along(root_model, path))][-1]


def _help_for(root_model: type[Model], path: KeyPath) -> str:
    descriptions = [field.description for field, _ in _fields_along(root_model, path)]
    if descriptions:
        return str(descriptions[-1])
    return _TOOL_SHAPE if root_model is Tool else "Write a mapping."
