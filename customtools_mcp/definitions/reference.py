"""The format's keys as Markdown tables, for the manual and for `custom_tools_schema`."""

import json
from typing import Any

from customtools_mcp.definitions.schemas import model_schemas


def key_table(model: str, *, without: str | None = None) -> str:
    """`without` names a model whose keys are left out."""
    schemas = model_schemas()
    schema, known = schemas[model], schemas[without]["properties"] if without else {}
    rows = ["| Key | Value | Default | Meaning |", "|---|---|---|---|"]
    for key, field in schema["properties"].items():
        if key not in known:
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
    if "maximum" in field:
        return f"{field['minimum']} to {field['maximum']}"
    return {"string": "text", "object": "map", "": "value"}.get(kind := field.get("type", ""), str(kind))
