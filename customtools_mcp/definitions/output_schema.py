"""A tool's `output.schema`: checking it, publishing it, and holding output to it. Nothing is ever fetched."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NoReturn

from customtools_mcp.definitions.diagnostics import dotted

Schema = dict[str, Any]

_LONGEST_MESSAGE = 200
_HOLD_DATA = ("const", "enum", "default", "examples")
_HOLD_NAMED_SCHEMAS = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")


def is_wrapped(schema: Schema) -> bool:
    """MCP carries only objects, so any other output travels as {"result": …}."""
    return schema.get("type") != "object"


def published(schema: Schema) -> Schema:
    schema = deepcopy(schema)
    if not is_wrapped(schema):
        # Some clients fail the whole tool list over a property whose schema is true or false.
        for name, inner in schema.get("properties", {}).items():
            if isinstance(inner, bool):
                schema["properties"][name] = {} if inner else {"not": {}}
        return schema
    schema.pop("$id", None)
    for inner in _subschemas(schema):
        if (reference := inner.get("$ref", "")) == "#" or reference.startswith("#/"):
            inner["$ref"] = f"#/properties/result{reference[1:]}"
    dialect = {"$schema": schema.pop("$schema")} if "$schema" in schema else {}
    return {**dialect, "type": "object", "properties": {"result": schema}, "required": ["result"]}


def fault_in(schema: Schema) -> str | None:
    """Why the schema can't be used."""
    try:
        _validator(schema)
    except ValueError as error:
        return _worded(error)
    return None


def mismatch(schema: Schema, value: object) -> str | None:
    """The first way in which `value` breaks the schema."""
    try:
        _validator(schema).validate(value)
    except ValueError as error:
        return _worded(error)
    return None


def _validator(schema: Schema) -> Any:
    import jsonschema_rs

    def refuse(_uri: str) -> NoReturn:
        raise ValueError("none is ever fetched")

    linear_time = jsonschema_rs.RegexOptions()
    return jsonschema_rs.validator_for(schema, retriever=refuse, pattern_options=linear_time, validate_formats=False)


def _worded(error: ValueError) -> str:
    message = str(getattr(error, "message", error))
    if len(message) > _LONGEST_MESSAGE:  # It starts with the whole value, and ends with what is wrong.
        message = f"… {message[-_LONGEST_MESSAGE:]}"
    return f"at {dotted(('$', *getattr(error, 'instance_path', ())))}: {message}"


def _subschemas(schema: object) -> Iterator[Schema]:
    if isinstance(schema, list):
        for item in schema:
            yield from _subschemas(item)
    elif isinstance(schema, dict):
        yield schema
        for keyword, value in schema.items():
            if keyword in _HOLD_NAMED_SCHEMAS and isinstance(value, dict):
                yield from _subschemas(list(value.values()))
            elif keyword not in _HOLD_DATA:
                yield from _subschemas(value)
