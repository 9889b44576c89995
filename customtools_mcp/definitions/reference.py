"""The format's keys as Markdown tables, for the manual and for `custom_tools_schema`."""

import json
from functools import cache
from typing import Any

from customtools_mcp.definitions.schemas import model_schemas

_schemas = cache(model_schemas)


def key_table(model: str) -> str:
    schema = _schemas()[model]
    rows = ["| Key | Value | Default | Meaning |", "|---|---|---|---|"]
    for key, field in schema["properties"].items():
        default = "required" if key in schema.get("required", ()) else _default(field.get("default"))
        rows.append(f"| `{key}` | {_value(field)} | {default} | {field['description']} |")
    return "\n".join(rows)


def _default(value: object) -> str:
    return "" if value in (None, "", [], {}) else f"`{value if isinstance(value, str) else json.dumps(value)}`"


def _value(field: dict[str, Any]) -> str:
    if "$ref" in field:
        return str(field["$ref"].rpartition("/")[2].lower())
    if "anyOf" in field:
        return " or ".join(map(_value, field["anyOf"]))
    if choices := field.get("enum") or ([field["const"]] if "const" in field else None):
        return ", ".join(f"`{choice}`" for choice in choices)
    if field.get("type") == "array":
        return f"list of {_value(field['items'])}"
    if by_name := field.get("patternProperties"):
        return f"map of {_value(next(iter(by_name.values())))}"
    if isinstance(field.get("additionalProperties"), dict):
        return f"map of {_value(field['additionalProperties'])}"
    if "maximum" in field:
        return f"{field['minimum']} to {field['maximum']}"
    return {"string": "text", "object": "map", "": "value"}.get(kind := field.get("type", ""), str(kind))
