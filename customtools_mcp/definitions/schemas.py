"""What the models look like from outside: input schemas for clients, the file's schema for editors, and exports."""

import json
from collections.abc import Mapping
from typing import Any, cast

from pydantic.json_schema import models_json_schema

from customtools_mcp.definitions.model import FileSettings, Model, Parameter, ServerSettings, Tool
from customtools_mcp.definitions.shells import SHELLS

Schema = dict[str, Any]

_TEXT = ["string", "number", "boolean"]  # An editor sees `3.10` as a number, where we see text.


def input_schema(parameters: Mapping[str, Parameter]) -> Schema:
    """The plain kind of schema that every client takes: flat, one type a property, no references or unions."""
    schema: Schema = {"type": "object", "properties": {name: _property(each) for name, each in parameters.items()}}
    if required := [name for name, each in parameters.items() if each.required and each.default is None]:
        schema["required"] = required
    return {**schema, "additionalProperties": False}


def _property(parameter: Parameter) -> Schema:
    is_path = parameter.scalar_type == "path"
    schema = {
        "type": "string" if is_path else parameter.scalar_type,
        "enum": list(parameter.enum) or None,
        "pattern": parameter.pattern and f"^(?:{parameter.pattern})$",
        "minimum": parameter.min,
        "maximum": parameter.max,
        "minLength": parameter.min_length,
        "maxLength": parameter.max_length,
    }
    if parameter.type == "array":
        schema = {"type": "array", "items": _given(schema)}
        schema |= {"minItems": parameter.min_items, "maxItems": parameter.max_items}
    description = parameter.description or ("Relative to the working directory" if is_path else None)
    return _given({**schema, "description": description, "default": parameter.default})


def _given(schema: Schema) -> Schema:
    return {keyword: value for keyword, value in schema.items() if value is not None}


def export(tool: Tool) -> Schema:
    """The definition as JSON data that loads as the same tool."""
    data = tool.written()
    if "args" in data:
        data["args"] = [piece["literal"] if piece.keys() == {"literal"} else piece for piece in data["args"]]
    for parameter in data.get("parameters", {}).values():
        if isinstance(default := parameter.get("default"), str) and default.startswith('"'):
            parameter["default"] = json.dumps(default)  # Or it would be read back as JSON text.
    return data


def model_schemas() -> dict[str, Schema]:
    """Each model's keys, types, defaults and help, by the model's name."""
    models: list[type[Model]] = [Tool, FileSettings, ServerSettings, *SHELLS.values()]
    definitions = models_json_schema([(model, "validation") for model in models])[1]["$defs"]
    for definition in definitions.values():
        for key, schema in definition.get("properties", {}).items():
            definition["properties"][key] = _without_null(schema)
    return cast(dict[str, Schema], definitions)


def _without_null(schema: Schema) -> Schema:
    options = [option for option in schema.get("anyOf", ()) if option != {"type": "null"}]
    rest = {word: value for word, value in schema.items() if word != "title" and value is not None}
    if len(options) == 1:
        del rest["anyOf"]
        return {**options[0], **rest}
    return rest


def file_schema() -> Schema:
    definitions = model_schemas()
    for definition in definitions.values():
        for key, schema in definition.get("properties", {}).items():
            definition["properties"][key] = _as_people_write(schema)
    definitions["Piece"] = {"anyOf": [{"type": _TEXT}, definitions["Piece"]]}
    tool = {"$ref": "#/$defs/Tool"}
    tools = {"type": ["array", "null"], "items": tool, "description": "The tools that this file declares."}
    shells = {
        "type": "object",
        "description": "Free-form shells, each off until it is named here.",
        "properties": {
            name: {"anyOf": [{"$ref": f"#/$defs/{model.__name__}"}, {"type": "null"}]} for name, model in SHELLS.items()
        },
        "additionalProperties": False,
    }
    settings = definitions.pop("FileSettings")["properties"] | definitions.pop("ServerSettings")["properties"]
    whole = {
        "type": "object",
        "properties": {"$schema": {"type": "string"}, "tools": tools, **settings, "shells": shells},
        "patternProperties": {"^x-": {}},
        "additionalProperties": False,
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "customtools-mcp definitions",
        "anyOf": [whole, tools, tool],
        "$defs": definitions,
    }


def _as_people_write(schema: Schema) -> Schema:
    """Allow the shorthands that the loader allows: any scalar for text, one item for a list, JSON text for a value."""
    if schema.get("type") == "string" and "enum" not in schema:
        return {**schema, "type": _TEXT}
    if schema.get("type") == "array" and schema["items"].get("type") in ("string", "integer"):
        return {**schema, "type": ["array", *_TEXT], "items": _as_people_write(schema["items"])}
    if schema.get("additionalProperties") is True:
        return {**schema, "type": ["object", "string"]}
    if by_name := schema.get("patternProperties"):
        return {**schema, "patternProperties": {name: _as_people_write(each) for name, each in by_name.items()}}
    return schema
