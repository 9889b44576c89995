"""Which keys have a control on the page, and what the models say of each."""

from typing import Any

from customtools_mcp.definitions.model import FileSettings, ServerSettings
from customtools_mcp.definitions.rules.parameters import TYPES_WITH_KEY
from customtools_mcp.definitions.rules.tools import MODE_KEYS
from customtools_mcp.definitions.schemas import Schema, model_schemas
from customtools_mcp.definitions.shells import SHELLS
from customtools_mcp.definitions.tree import Map, Node, Seq, child, is_null

SECTIONS = {
    "identity": ["name", "title", "description", "whenToUse"],
    "program": ["executable", "interpreter", "script", "command"],
    "execution": [
        *("cwd", "timeoutMs", "successCodes", "maxOutputBytes"),
        *("concurrency", "lock", "background", "readyWhen", "needs", "interactive"),
    ],
    "safety": ["approval", "sandbox", "network", "writableRoots", "hide", "reveal"],
    "hints": ["readOnly", "destructive", "idempotent", "openWorld"],
    "overrides": ["approval", "sandbox", "timeoutMs", "network"],
    "server": [key for key in ServerSettings.attributes() if key != "sandbox"],
    "file": [key for key in FileSettings.attributes() if key != "env"],
}
# In the order that a new tool is written in.
TOOL_KEYS = [
    *SECTIONS["identity"],
    *("enabled", "mode"),
    *SECTIONS["program"],
    *SECTIONS["execution"],
    *SECTIONS["safety"],
    "credentials",
    *SECTIONS["hints"],
    *("parameters", "args"),
]
SETTINGS_KEYS = ["tools", "use", "sandbox", "shells", *SECTIONS["server"], *SECTIONS["file"]]
_MODELS = [
    *("Tool", "Parameter", "Piece", "Credential"),
    *("FileSettings", "ServerSettings", "SandboxSettings", "Shell", "CmdShell"),
]


def fits_form(tool: Node | None) -> bool:
    """Whether the controls can show this tool. One that is too misshapen is edited as text."""
    if not isinstance(tool, Map):
        return False
    if not _credentials_fit(child(tool, "credentials")):
        return False
    return _pieces_fit(child(tool, "args")) and _parameters_fit(child(tool, "parameters"))


def _pieces_fit(pieces: Node | None) -> bool:
    if not isinstance(pieces, Seq):
        return is_null(pieces)
    return not any(isinstance(piece, Seq) for piece in pieces)


def _credentials_fit(credentials: Node | None) -> bool:
    if not isinstance(credentials, Seq):
        return is_null(credentials)
    return all(isinstance(each, Map) for each in credentials)


def _parameters_fit(parameters: Node | None) -> bool:
    if not isinstance(parameters, Map):
        return is_null(parameters)
    return all(isinstance(each, Map) or is_null(each) for each in parameters.values())


def describe_form() -> dict[str, Any]:
    schemas = model_schemas()
    fields = {}
    for model in _MODELS:
        fields[model] = {key: _field(each) for key, each in schemas[model]["properties"].items()}
    return {
        "fields": fields,
        "sections": SECTIONS,
        "otherKeys": {
            "Tool": [key for key in fields["Tool"] if key not in TOOL_KEYS],
            "FileSettings": [key for key in fields["FileSettings"] if key not in SETTINGS_KEYS],
        },
        "modeKeys": MODE_KEYS,
        "typesWithKey": TYPES_WITH_KEY,
        "shells": {name: model.__name__ for name, model in SHELLS.items()},
    }


def _field(schema: Schema) -> dict[str, Any]:
    choices = [choice for option in schema.get("anyOf", [schema]) for choice in _choices(option)]
    return {
        "help": schema["description"],
        "default": schema.get("default"),
        "choices": choices,
        "isList": schema.get("type") == "array",
        "isNumeric": schema.get("items", schema).get("type") in ("integer", "number"),
    }


def _choices(schema: Schema) -> list[str | bool]:
    if schema.get("type") == "boolean":
        return [True, False]
    return [schema["const"]] if "const" in schema else list(schema.get("enum", ()))
