"""Rules on a tool's own keys."""

import re
from collections.abc import Iterator

from customtools_mcp.definitions import patterns
from customtools_mcp.definitions.command_lines import advice_on, is_placeholder
from customtools_mcp.definitions.diagnostics import Problem
from customtools_mcp.definitions.model import Choice, Tool
from customtools_mcp.definitions.rules.findings import KEEP_ONE, as_warning, conflict, not_a_path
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
_ESCAPE_IN_PATH = re.compile(rf"(?!(?<=\\)\n){_ESCAPED}")  # A backslash and a line end continue a line.
_ESCAPE_AFTER_DRIVE = re.compile(rf"(?:^|=)[A-Za-z]:{_ESCAPED}\w")


def name_is_free(tool: Tool) -> Iterator[Problem]:
    if tool.name in _RESERVED or tool.name.startswith("custom_tools_"):
        yield Problem("RESERVED_NAME", ("name",), f"`{tool.name}` belongs to a built-in tool", "Choose another name.")


def paths_are_whole(tool: Tool) -> Iterator[Problem]:
    paths: dict[KeyPath, object] = {}
    for key in ("executable", "interpreter", "script", "cwd"):
        paths[(key,)] = getattr(tool, key)
    for key, listed in (("writableRoots", tool.writable_roots), ("hide", tool.hide), ("reveal", tool.reveal)):
        for index, each in enumerate(listed):
            paths[key, index] = each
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
    if strays:
        key = strays[0]
        modes = [mode for mode, keys in MODE_KEYS.items() if key in keys[0]]
        hint = f"Set `mode` to {' or '.join(modes)}, or use {' and '.join(f'`{each}`' for each in needed)} instead."
        if key == "command":
            hint += "\nFor a program: `executable: git` and `args: [log, {arg: revision}]`."
        yield Problem("WRONG_MODE", (key,), f"`{key}` has no meaning in mode {tool.mode}", hint, at_key=True)
        return
    for key in needed:
        if key not in given:
            hint = str(Tool.model_fields[key].description)
            yield Problem("MISSING_KEY", (key,), f"mode {tool.mode} needs `{key}`", hint)


def program_has_no_arguments(tool: Tool) -> Iterator[Problem]:
    for key in ("executable", "interpreter"):
        line = getattr(tool, key) or ""
        if _has_arguments(line):
            yield _split_it(key, line)
        elif re.fullmatch(r"\s*\S+(\s+[a-z][a-z:_-]*)+\s*", line):
            yield as_warning(_split_it(key, line))  # It may be a file's name, with a space in it.
    programs: dict[KeyPath, str] = {("needs", index): each for index, each in enumerate(tool.needs)}
    if tool.approval_preview:
        programs["approvalPreview", 0] = tool.approval_preview[0]
    for path, text in programs.items():
        if _has_arguments(text):
            hint = advice_on(text, "Write a list: [{program}, {pieces}].")
            yield Problem("EXECUTABLE_HAS_ARGUMENTS", path, "this item names one program, without arguments", hint)


def _has_arguments(text: str) -> bool:
    """The text is a file's name until it is plainly more, so quotes mean nothing here."""
    program, *rest = text.split() or [""]
    if not rest:
        return False
    has_a_value = any(is_placeholder(word.strip("'\"")) for word in rest)
    return has_a_value or rest[0].startswith("-") or not re.search(r"[/\\]", program)


def _split_it(key: str, line: str) -> Problem:
    template = "Write `executable: {program}` and `args: [{pieces}]`."
    if key == "interpreter":
        template = "Use mode executable, with `executable: {program}` and `args: [{pieces}, SCRIPT]`."
    message = f"`{key}` names a program, without arguments"
    return Problem("EXECUTABLE_HAS_ARGUMENTS", (key,), message, advice_on(line, template))


def folder_is_a_path(tool: Tool) -> Iterator[Problem]:
    if not isinstance(tool.cwd, Choice):
        return
    name, path = tool.cwd.arg, ("cwd", "arg")
    problem = not_a_path(path, name, tool)
    if problem:
        yield problem
        return
    parameter = tool.parameters[name]
    if parameter.kind == "file" or parameter.must_not_exist or parameter.create_parents:
        hint = f"Remove `kind: file`, `mustNotExist` and `createParents` from `{name}`."
        yield conflict(path, "a program can only run in a folder that exists", hint)


def job_is_coherent(tool: Tool) -> Iterator[Problem]:
    if tool.interactive and tool.background is True:
        yield conflict(("background",), "an interactive tool is always a job", KEEP_ONE)
    if tool.detach_after_ms is not None and tool.is_always_job and tool.background != "always":
        cause = "interactive" if tool.interactive else "readyWhen"
        yield conflict(("detachAfterMs",), f"`{cause}` makes it a job from its start", KEEP_ONE)
    if tool.ready_when is not None and patterns.found_in(tool.ready_when, ""):
        hint = "Write what the program prints once it is ready, such as `Listening on`."
        yield Problem("INVALID_VALUE", ("readyWhen",), "matches before anything is printed", hint)


def lock_is_coherent(tool: Tool) -> Iterator[Problem]:
    if tool.lock and tool.concurrency == "parallel":
        yield conflict(("lock",), "calls that share a `lock` can't be `parallel`", KEEP_ONE)
