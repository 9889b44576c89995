"""Helping the model draft a tool. Nothing here writes: only a person adds one."""

import base64
import re
import sys
from pathlib import Path

from customtools_mcp import NAME
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.diagnostics import errors_among, report
from customtools_mcp.failures import Code, Failure, Refusal
from customtools_mcp.results.result import Result
from customtools_mcp.server.builtins.entry import Builtin, Context, parameter

EXAMPLES = r"""- name: git_log
  description: Show recent commits.
  executable: git
  readOnly: true
  parameters:
    count: {type: integer, default: 10, min: 1, max: 100}
    paths: {type: array, items: path}
    stat: {type: boolean, description: List the changed files}
  args: [log, --oneline, {arg: count, option: -n}, {flag: stat, as: --stat}, --, {arg: paths}]
- name: report
  description: Summarise a CSV file as JSON.
  mode: script
  interpreter: python3
  script: report.py
  parameters: {file: {type: path, required: true, mustExist: true}}
  args: [{arg: file}]
  output: {parse: json}
- name: count_word
  description: Count the lines of a file that hold a word.
  mode: bash
  command: grep -cF -e "$WORD" -- "$1"
  successCodes: [0, 1]
  parameters: {file: {type: path, required: true}, word: {type: string, required: true}}
  args: [{arg: file}, {arg: word, env: WORD}]
- name: find_process
  description: Find running processes by name.
  mode: powershell
  command: Get-Process -Name $env:NAME
  parameters: {name: {type: string, required: true}}
  args: [{arg: name, env: NAME}]
- name: list_folder
  description: List a folder on Windows.
  mode: cmd
  command: dir /b "!FOLDER!"
  parameters: {folder: {type: path, default: .}}
  args: [{arg: folder, env: FOLDER}]"""

_INTRODUCTION = (
    "A tool is one fixed program with declared arguments. Nothing is interpolated: a value reaches the program only "
    "through a piece in `args`, and every parameter needs one. Pass a definition to custom_tools_propose."
)
_MODELS = ("Tool", "Parameter", "Piece", "Output", "Condition", "Choice", "Credential", "Example", "Expectation")
_MOST_LISTED = 200
_NEEDS_NO_QUOTES = re.compile(r"[\w/.:+-]+", re.ASCII)
# Special inside double quotes to bash, PowerShell (which also takes curly quotes) or cmd.exe.
_SPECIAL_IN_DOUBLE_QUOTES = re.compile('["$`\\\\!%\u201c-\u201e]')


async def _describe_format(context: Context) -> Result:
    from customtools_mcp.definitions.reference import key_table

    snapshot = context.snapshot
    tables = [f"## {model}\n{key_table(model)}" for model in _MODELS]
    names = []
    for name, entry in snapshot.entries.items():
        names.append(name if entry.state == "enabled" else f"{name} ({entry.state})")
    errors = [each.headline() for each in errors_among(snapshot.diagnostics)]
    sections = [_INTRODUCTION, f"## One example of each mode\n```yaml\n{EXAMPLES}\n```", *tables]
    sections.append(f"## Current tools\n{', '.join(_at_most(names)) or 'none'}")
    sections.append("## Load errors\n" + ("\n".join(_at_most(errors)) or "none"))
    return Result.of_text("\n\n".join(sections))


async def _propose(context: Context, definition: str) -> Result:
    import anyio

    return await anyio.to_thread.run_sync(_judge_proposal, definition, context.snapshot)


def _judge_proposal(definition: str, snapshot: Snapshot) -> Result:
    from customtools_mcp.catalog.editing import file_for
    from customtools_mcp.definitions.edits.additions import read_addition

    document, diagnostics = read_addition("definition", definition.encode())
    if errors_among(diagnostics):
        hint = "Correct it and propose again; custom_tools_schema shows the format."
        raise Failure(Code.INVALID_CONFIG, f"the definition is not valid:\n{report(diagnostics)}", hint)
    names = [each.name for each in document.declarations if each.name]
    replaced = [name for name in names if name in snapshot.entries]
    try:
        file = file_for(snapshot, replaced)
    except Refusal as refusal:
        raise Failure(Code.INVALID_CONFIG, str(refusal), "Propose them one at a time.") from None
    line = f"{NAME} add --config {_pasteable(file)} {_encoded(definition.encode())}"
    advice = "The definition is valid. Nothing was written: give the user that line to run in a terminal."
    if replaced:
        advice += f" It would replace {', '.join(replaced)}."
    return Result.of_text(line, "\n".join([advice, *map(str, diagnostics)]))


def _pasteable(file: Path) -> str:
    """The path as one word that bash, PowerShell and cmd.exe all read alike."""
    path = file.as_posix()
    if _NEEDS_NO_QUOTES.fullmatch(path):
        return path
    if path.isprintable() and not _SPECIAL_IN_DOUBLE_QUOTES.search(path):
        return f'"{path}"'
    return _encoded(path.encode(sys.getfilesystemencoding(), "surrogateescape"))


def _encoded(data: bytes) -> str:
    from customtools_mcp.definitions.edits.additions import BASE64_PREFIX

    return BASE64_PREFIX + base64.b64encode(data).decode()


def _at_most(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST_LISTED:
        return lines
    return [*lines[:_MOST_LISTED], f"and {len(lines) - _MOST_LISTED} more"]


def _is_allowed(snapshot: Snapshot) -> bool:
    return snapshot.settings.authoring


TOOLS = {
    "custom_tools_schema": Builtin(
        _describe_format,
        "The format for declaring a new tool, with examples, the current tools and their load errors.",
        {},
        _is_allowed,
    ),
    "custom_tools_propose": Builtin(
        _propose,
        "Validate a new tool's definition. Writes nothing: gives a command line with which the user can add it.",
        {"definition": parameter("string", "YAML or JSON; see custom_tools_schema", required=True)},
        _is_allowed,
        takes_json_as_text="definition",
    ),
}
