"""The format's keys as Markdown tables, for the manual and for `custom_tools_schema`."""

import json
from functools import cache
from typing import Any

from customtools_mcp.definitions.schemas import model_schemas

_schemas = cache(model_schemas)
_TYPE_NAMES = {"string": "text", "object": "map"}
_SHAPES = {"Choice": "`{arg: NAME}`", "Condition": "`{when: …}`", "SandboxSettings": "`{mode: …}`"}


def key_table(model: str) -> str:
    schema = _schemas()[model]
    rows = ["| Key | Value | Default | Meaning |", "|---|---|---|---|"]
    for key, field in schema["properties"].items():
        default = "required" if key in schema.get("required", ()) else _default(field.get("default"))
        rows.append(f"| `{key}` | {_value(field)} | {default} | {field['description']} |")
    return "\n".join(rows)


def _default(value: object) -> str:
    if value in (None, "", [], {}):
        return ""
    return f"`{value}`" if isinstance(value, str) else f"`{json.dumps(value)}`"


def _value(field: dict[str, Any]) -> str:
    if "$ref" in field:
        model: str = field["$ref"].rpartition("/")[2]
        return _SHAPES.get(model, model.lower())
    if "anyOf" in field:
        return " or ".join(map(_value, field["anyOf"]))
    if "const" in field:
        return f"`{field['const']}`"
    if "enum" in field:
        return ", ".join(f"`{choice}`" for choice in field["enum"])
    if "items" in field:
        return f"list of {_value(field['items'])}"
    if "patternProperties" in field:
        (entry,) = field["patternProperties"].values()
        return f"map of {_value(entry)}"
    if "maximum" in field:
        return f"{field['minimum']} to {field['maximum']}"
    kind: str = field.get("type", "value")
    return _TYPE_NAMES.get(kind, kind)
