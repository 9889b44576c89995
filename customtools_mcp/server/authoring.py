"""Helping the model draft a tool. Nothing here writes: only a person adds one."""

import base64
import re
import sys
from pathlib import Path

from customtools_mcp import NAME
from customtools_mcp.catalog.editing import file_for
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.diagnostics import errors_among, report
from customtools_mcp.definitions.edits.additions import BASE64_PREFIX, read_addition
from customtools_mcp.definitions.reference import key_table
from customtools_mcp.failures import Code, Failure, Refusal
from customtools_mcp.results.result import Result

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
_MOST_LISTED = 200
_NEEDS_NO_QUOTES = re.compile(r"[\w/.:+-]+", re.ASCII)
# Special inside double quotes to bash, PowerShell (which also takes curly quotes) or cmd.exe.
_SPECIAL_IN_DOUBLE_QUOTES = re.compile('["$`\\\\!%\u201c-\u201e]')


def describe_format(snapshot: Snapshot) -> Result:
    tables = [f"## {model}\n{key_table(model)}" for model in ("Tool", "Parameter", "Piece", "Output")]
    tables += [f"## {model}\n{key_table(model)}" for model in ("Credential", "Example", "Expectation")]
    names = [
        name if entry.state == "enabled" else f"{name} ({entry.state})" for name, entry in snapshot.entries.items()
    ]
    errors = [each.headline() for each in errors_among(snapshot.diagnostics)]
    sections = [_INTRODUCTION, f"## One example of each mode\n```yaml\n{EXAMPLES}\n```", *tables]
    sections.append(f"## Current tools\n{', '.join(_at_most(names)) or 'none'}")
    sections.append("## Load errors\n" + ("\n".join(_at_most(errors)) or "none"))
    return Result.of_text("\n\n".join(sections))


def propose(definition: str, snapshot: Snapshot) -> Result:
    document, diagnostics = read_addition("definition", definition.encode())
    if errors_among(diagnostics):
        hint = "Correct it and propose again; custom_tools_schema shows the format."
        raise Failure(Code.INVALID_CONFIG, f"the definition is not valid:\n{report(diagnostics)}", hint)
    replaced = [name for each in document.declarations if (name := each.name) and name in snapshot.entries]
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
    return BASE64_PREFIX + base64.b64encode(data).decode()


def _at_most(lines: list[str]) -> list[str]:
    return lines if len(lines) <= _MOST_LISTED else [*lines[:_MOST_LISTED], f"and {len(lines) - _MOST_LISTED} more"]
