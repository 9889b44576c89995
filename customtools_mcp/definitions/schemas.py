"""What the models look like from outside: the file's schema for editors, and exports."""

import json
from typing import cast

from pydantic.json_schema import models_json_schema

from customtools_mcp.definitions.json_schema import Schema
from customtools_mcp.definitions.model import FileSettings, Model, ServerSettings, Tool, Toolkit
from customtools_mcp.definitions.shells import SHELLS

__all__ = ["Schema", "export", "file_schema", "model_schemas"]

_TEXT = ["string", "number", "boolean"]  # An editor sees `3.10` as a number, where we see text.


def export(tool: Tool) -> Schema:
    """The definition as JSON data that loads as the same tool."""
    data = tool.written()
    if "args" in data:
        data["args"] = list(map(_shortened, data["args"]))
    for parameter in data.get("parameters", {}).values():
        default = parameter.get("default")
        if isinstance(default, str) and default.startswith('"'):
            parameter["default"] = json.dumps(default)  # Or it would be read back as JSON text.
    return data


def _shortened(piece: Schema) -> Schema | str:
    if piece.keys() == {"literal"}:
        return str(piece["literal"])
    for key in ("concat", "file"):
        if piece.get(key):
            piece[key] = list(map(_shortened, piece[key]))
    return piece


def model_schemas() -> dict[str, Schema]:
    """Each model's keys, types, defaults and help, by the model's name."""
    models: list[type[Model]] = [Tool, Toolkit, FileSettings, ServerSettings, *SHELLS.values()]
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
        "properties": {name: _or_null(model) for name, model in SHELLS.items()},
        "additionalProperties": False,
    }
    use = {
        "description": "Toolkits to serve, and paths of files whose tools to serve: one, a list, or a mapping.",
        "type": ["object", "array", "string", "null"],
        "items": {"type": "string"},
        "additionalProperties": _or_null(Toolkit),
    }
    settings = definitions.pop("FileSettings")["properties"] | definitions.pop("ServerSettings")["properties"]
    whole = {
        "type": "object",
        "properties": {"$schema": {"type": "string"}, "use": use, "tools": tools, **settings, "shells": shells},
        "patternProperties": {"^x-": {}},
        "additionalProperties": False,
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "customtools-mcp definitions",
        "anyOf": [whole, tools, tool],
        "$defs": definitions,
    }


def _or_null(model: type[Model]) -> Schema:
    return {"anyOf": [{"$ref": f"#/$defs/{model.__name__}"}, {"type": "null"}]}


def _as_people_write(schema: Schema) -> Schema:
    """Allow the shorthands that the loader allows: any scalar for text, one item for a list, JSON text for a value."""
    if schema.get("type") == "string" and not schema.keys() & {"enum", "const"}:
        return {**schema, "type": _TEXT}
    if schema.get("type") == "array" and schema["items"].get("type") in ("string", "integer"):
        return {**schema, "type": ["array", *_TEXT], "items": _as_people_write(schema["items"])}
    if "anyOf" in schema:
        return {**schema, "anyOf": list(map(_as_people_write, schema["anyOf"]))}
    if schema.get("additionalProperties") is True:
        return {**schema, "type": ["object", "string"]}
    if isinstance(schema.get("additionalProperties"), dict):
        return {**schema, "additionalProperties": _as_people_write(schema["additionalProperties"])}
    if "patternProperties" in schema:
        by_name = {name: _as_people_write(each) for name, each in schema["patternProperties"].items()}
        return {**schema, "patternProperties": by_name}
    return schema
