"""Parameters as a client's model sees them.

The schema is the plain kind that every provider takes: one type a property, no references or unions. Some clients strip
even defaults and limits, so each description says those again, along with whatever the schema can't hold.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from customtools_mcp.definitions import patterns
from customtools_mcp.definitions.json_schema import Schema
from customtools_mcp.definitions.model import Parameter
from customtools_mcp.definitions.values import compact_json

_PLAIN_TYPES = ("string", "integer", "number", "boolean", "object")


def input_schema(parameters: Mapping[str, Parameter]) -> Schema:
    properties = {name: _property(name, each) for name, each in parameters.items()}
    schema: Schema = {"type": "object", "properties": properties}
    required = [name for name, each in parameters.items() if each.must_be_given]
    if required:
        schema["required"] = required
    schema["additionalProperties"] = False
    return schema


def _property(name: str, parameter: Parameter) -> Schema:
    description = parameter.description
    if parameter.type == "object":
        schema = _plain_part({**(parameter.json_schema or {}), "type": "object"}, description)
        description = schema.get("description")
    elif parameter.type == "array":
        schema = {"type": "array", "items": _scalar(parameter)}
        schema |= _given({"minItems": parameter.min_items, "maxItems": parameter.max_items})
    else:
        schema = _scalar(parameter)
    # The schema has no type for a path, so the description says it unless the name does.
    if not description and parameter.scalar_type == "path" and name not in ("path", "paths"):
        description = "Relative to the working directory"
    description = _with_notes(description, list(_notes(parameter)))
    return schema | _given({"description": description, "default": parameter.default})


def _scalar(parameter: Parameter) -> Schema:
    schema: Schema = {"type": "string" if parameter.scalar_type == "path" else parameter.scalar_type}
    if _is_portable_enum(parameter.enum):
        schema["enum"] = list(parameter.enum)
    if parameter.pattern and not parameter.pattern_hint and patterns.is_portable(parameter.pattern):
        schema["pattern"] = f"^(?:{parameter.pattern})$"
    limits = {
        "minimum": parameter.min,
        "maximum": parameter.max,
        "minLength": parameter.min_length,
        "maxLength": parameter.max_length,
    }
    return schema | _given(limits)


def _notes(parameter: Parameter) -> Iterator[str | None]:
    if parameter.enum and not _is_portable_enum(parameter.enum):
        yield f"one of {', '.join(map(compact_json, parameter.enum))}"
    # "Not negative" and "not empty" go without saying.
    if parameter.min != 0 or parameter.max is not None:
        yield _range(parameter.min, parameter.max)
    if parameter.min_length != 1 or parameter.max_length is not None:
        yield _range(parameter.min_length, parameter.max_length, "character")
    if parameter.min_items != 1 or parameter.max_items is not None:
        yield _range(parameter.min_items, parameter.max_items, "item")
    if parameter.pattern_hint:
        yield parameter.pattern_hint
    else:
        yield parameter.pattern and f"must match {parameter.pattern}"
        yield parameter.not_pattern and f"must not contain {parameter.not_pattern}"
    if parameter.must_not_exist:
        yield "must not exist yet"
    if parameter.requires:
        yield f"needs {', '.join(parameter.requires)}"
    if parameter.conflicts:
        yield f"not with {', '.join(parameter.conflicts)}"
    if parameter.default is not None:
        yield f"default {compact_json(parameter.default)}"


def _range(least: float | None, most: float | None, unit: str = "") -> str | None:
    if least is None and most is None:
        return None
    if most is None:
        amount = f"at least {least}"
    elif least is None:
        amount = f"at most {most}"
    else:
        amount = f"{least} to {most}"
    if not unit:
        return amount
    return f"{amount} {unit}" if amount.endswith(" 1") else f"{amount} {unit}s"


def _with_notes(description: str | None, notes: Sequence[str | None]) -> str | None:
    said = "; ".join(filter(None, notes))
    if description and said:
        return f"{description.rstrip()} ({said})"
    return description or said or None


def _plain_part(schema: Schema, description: str | None = None) -> Schema:
    """An author's schema in plain keywords, with the others as JSON in its description."""
    rest = {keyword: value for keyword, value in schema.items() if keyword != "$schema"}
    own_description = rest.pop("description", None)
    plain = {"type": rest.pop("type")}
    if plain["type"] == "array":
        plain["items"] = _plain_part(rest.pop("items"))
    if plain["type"] == "string" and _is_portable_enum(rest.get("enum", ())):
        plain["enum"] = rest.pop("enum")
    properties = rest.get("properties")
    if plain["type"] == "object" and properties and all(map(_has_plain_type, properties.values())):
        plain["properties"] = {name: _plain_part(each) for name, each in rest.pop("properties").items()}
        if rest.get("required") and set(rest["required"]) <= properties.keys():
            plain["required"] = rest.pop("required")
        if rest.get("additionalProperties") is False and "patternProperties" not in rest:
            plain["additionalProperties"] = rest.pop("additionalProperties")
    notes = [f"JSON Schema: {compact_json(rest)}"] if rest else []
    return plain | _given({"description": _with_notes(description or own_description, notes)})


def _has_plain_type(schema: object) -> bool:
    if not isinstance(schema, dict):
        return False
    if schema.get("type") == "array":
        return "prefixItems" not in schema and _has_plain_type(schema.get("items"))
    return schema.get("type") in _PLAIN_TYPES


def _is_portable_enum(choices: Sequence[Any]) -> bool:
    return bool(choices) and all(isinstance(choice, str) and choice for choice in choices)


def _given(schema: Schema) -> Schema:
    return {keyword: value for keyword, value in schema.items() if value is not None}
