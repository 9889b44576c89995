"""Rules on a tool's own keys."""

import re
from collections.abc import Iterator

from customtools_mcp.definitions import output_schema
from customtools_mcp.definitions.diagnostics import Problem
from customtools_mcp.definitions.model import Execution, Tool
from customtools_mcp.definitions.shells import SHELLS
from customtools_mcp.definitions.tree import KeyPath

_RESERVED = ("job_output", "job_kill", "job_list", "job_input", *SHELLS)
_SHELL_KEYS = ("command",), ("executable",)
# The keys that a mode needs, and those that it may also have.
MODE_KEYS = {
    "executable": (("executable",), ()),
    "script": (("interpreter", "script"), ()),
    "bash": _SHELL_KEYS,
    "powershell": _SHELL_KEYS,
    "cmd": _SHELL_KEYS,
}
_ESCAPED = r"[\x00-\x1f\x85\xa0\u2028\u2029]"
_ESCAPE_IN_PATH = re.compile(_ESCAPED)
_ESCAPE_AFTER_DRIVE = re.compile(rf"(?:^|=)[A-Za-z]:{_ESCAPED}\w")


def name_is_free(tool: Tool) -> Iterator[Problem]:
    if tool.name in _RESERVED or tool.name.startswith("custom_tools_"):
        yield Problem("RESERVED_NAME", ("name",), f"`{tool.name}` belongs to a built-in tool", "Choose another name.")


def paths_are_whole(tool: Tool) -> Iterator[Problem]:
    paths: dict[KeyPath, object] = {
        (key,): getattr(tool, key) for key in ("executable", "interpreter", "script", "cwd")
    }
    paths |= {("writableRoots", index): root for index, root in enumerate(tool.writable_roots)}
    texts: dict[KeyPath, object] = {("args", index): piece.literal for index, piece in enumerate(tool.args)}
    texts |= {("env", name): value for name, value in tool.env.items()}
    for name, parameter in tool.parameters.items():
        paths |= {("parameters", name, "roots", index): root for index, root in enumerate(parameter.roots)}
        texts["parameters", name, "default"] = parameter.default
    for values, escape in ((paths, _ESCAPE_IN_PATH), (texts, _ESCAPE_AFTER_DRIVE)):
        for path, value in values.items():
            if isinstance(value, str) and escape.search(value):
                message = "the backslashes in this path were read as escapes"
                hint = r"Use single quotes ('C:\tools\run.exe'), forward slashes, or \\ in JSON."
                yield Problem("BACKSLASH_ESCAPE", path, message, hint)


def mode_has_its_keys(tool: Tool) -> Iterator[Problem]:
    needed, allowed = MODE_KEYS[tool.mode]
    given = [key for key in ("executable", "interpreter", "script", "command") if getattr(tool, key)]
    strays = [key for key in given if key not in needed + allowed]
    for key in strays[:1]:
        modes = [mode for mode, keys in MODE_KEYS.items() if key in keys[0]]
        hint = f"Set `mode` to {' or '.join(modes)}, or use {' and '.join(f'`{each}`' for each in needed)} instead."
        if key == "command":
            hint += "\nFor a program: `executable: git` and `args: [log, {arg: revision}]`."
        yield Problem("WRONG_MODE", (key,), f"`{key}` has no meaning in mode {tool.mode}", hint, at_key=True)
    for key in needed if not strays else ():
        if key not in given:
            hint = str(Tool.model_fields[key].description)
            yield Problem("MISSING_KEY", (key,), f"mode {tool.mode} needs `{key}`", hint)


def program_has_no_arguments(tool: Tool) -> Iterator[Problem]:
    for key in ("executable", "interpreter"):
        program, *rest = (getattr(tool, key) or "").split() or [""]
        if rest and (rest[0].startswith("-") or not re.search(r"[/\\]", program)):
            rest = [re.sub(r"^(?:\{+|<<)(\w+)(?:\}+|>>)$", r"{arg: \1}", word) for word in rest]
            hint = f"Write `{key}: {program}` and `args: [{', '.join(rest)}]`."
            if key == "interpreter":
                hint = f"Use mode executable, with `executable: {program}` and `args: [{', '.join(rest)}, SCRIPT]`."
            yield Problem("EXECUTABLE_HAS_ARGUMENTS", (key,), f"`{key}` names a program, without arguments", hint)


def output_is_coherent(tool: Tool) -> Iterator[Problem]:
    output = tool.output
    if output.json_schema is not None:
        if not output.is_json:
            yield conflict(("output", "schema"), "`schema` needs `parse: json`")
        elif fault := output_schema.fault_in(output.json_schema):
            yield Problem("INVALID_SCHEMA", ("output", "schema"), fault, "Write a self-contained JSON Schema.")
    if output.parse == "binary":
        if not output.mime_type:
            yield Problem("MISSING_KEY", ("output", "mimeType"), "binary output needs `mimeType`", "Such as image/png.")
        if tool.can_become_job:
            yield conflict(("output", "parse"), "a job's output is read as text, so it can't be binary")
    elif output.mime_type:
        yield conflict(("output", "mimeType"), "`mimeType` needs `parse: binary`")


def confinement_is_coherent(tool: Execution) -> Iterator[Problem]:
    if tool.writable_roots and tool.sandbox not in ("workspace-write", "workspace-write-partial", "inherit"):
        yield conflict(("writableRoots",), "`writableRoots` needs `sandbox: workspace-write`")
    if isinstance(tool, Tool) and tool.keep_children and (tool.sandbox != "danger-full-access" or not tool.network):
        yield conflict(("keepChildren",), "nothing outlives a call in the sandbox")


def conflict(
    path: KeyPath, message: str, hint: str = "Remove this key, or change the one that it depends on."
) -> Problem:
    return Problem("CONFLICTING_KEYS", path, message, hint, at_key=True)
