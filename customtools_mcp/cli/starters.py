"""The files that `init` writes: a starter for anywhere, or one that fits a project."""

import re
import sys
from pathlib import Path
from typing import Any

from customtools_mcp.cli.printing import tell
from customtools_mcp.definitions.edits.drafts import to_node
from customtools_mcp.definitions.edits.rendering import Style
from customtools_mcp.failures import Refusal
from customtools_mcp.policy.programs import on_path
from customtools_mcp.projects.detection import fitting_toolkits, tools_in
from customtools_mcp.projects.importing import import_tasks, task_files_in
from customtools_mcp.state.host import Host

# A dot-file, or a config folder would read it as definitions.
SCHEMA_FILE = ".tools.schema.json"

_STARTER = """\
# yaml-language-server: $schema={schema}
#
# Each tool is one program with declared arguments. A running server picks up every save.
#   customtools-mcp check                 finds mistakes
#   customtools-mcp preview NAME JSON     shows what a call would run
#   customtools-mcp test                  runs the examples
#   customtools-mcp add --toolkit         lists ready-made tools

tools:
  - name: current_time
    description: Give the local date and time.
{time}
    readOnly: true
    concurrency: parallel
    examples:
      - {{name: has a year, expect: {{matches: '\\d{{4}}'}}}}

  - name: list_folder
    description: List the files in a folder of the project.
{listing}
    readOnly: true
    concurrency: parallel
    parameters:
      # A path can't leave the workspace, whatever the model sends.
      folder: {{type: path, default: ., kind: directory, mustExist: true}}
    # Each piece says where a value goes. No shell ever reads one as code.
    args: {pieces}
    examples:
      - {{name: the top folder, args: {{folder: .}}}}

# A free-form shell, confined to the workspace, is off until you name it:
# shells:
#   {shell}: {{}}
"""
_ON_POSIX = {
    "time": "    executable: date",
    "listing": "    executable: ls",
    "pieces": "[-A, -p, --, {arg: folder}]",
    "shell": "bash",
}
_ON_WINDOWS = {
    "time": "    mode: cmd\n    command: echo %DATE% %TIME%",
    "listing": '    mode: cmd\n    command: dir /a /b "!FOLDER!"',
    "pieces": "[{arg: folder, env: FOLDER}]",
    "shell": "cmd",
}
_HERE = _ON_WINDOWS if sys.platform == "win32" else _ON_POSIX

_FOR_A_PROJECT = """\
# This project's tools for agents. A client gets them with `--config .customtools`.

# Tests and tasks run whatever code the agent has written, so they are confined: they write
# only in the project, can't read your keys, and reach only the hosts and ports listed here.
sandbox:
  network: []
  # With your database's port and a host, that line would be:
  # network: ["localhost:5432", api.example.com]
{loopback}
{use}

# A free-form shell, in the same sandbox, is off until you name it:
# shells:
#   {shell}: {{}}
"""
_LOOPBACK_ON_MACOS = """\
  # macOS has no private loopback. This lets tests reach a server that they start, and with
  # that every other port of this machine. Other systems ignore it.
  openLoopback: true
"""
_RUNS_TESTS = re.compile(r"_(?:tests?|specs?|e2e)(?:_|$)|^pytest$")
_NO_TESTS = (
    "Found no way to test this project. Add your test command to the file as a tool, or import"
    " a task with `customtools-mcp add --from FILE`."
)


def starter() -> str:
    return _STARTER.format(schema=f"./{SCHEMA_FILE}", **_HERE)


def for_project(folder: Path, host: Host) -> str:
    style = Style()
    use = fitting_toolkits(folder)
    text = _FOR_A_PROJECT.format(
        loopback=_LOOPBACK_ON_MACOS if sys.platform == "darwin" else "",
        use=style.document(to_node({"use": use})),
        shell=_HERE["shell"],
    )
    tell(f"Toolkits: {', '.join(use)}")
    toolkit_tools = tools_in(use)
    tasks: dict[str, object] = {}
    for file in task_files_in(folder):
        tasks |= _tasks_of(file, folder, host, toolkit_tools)
    if tasks:
        text += f"\n{style.document(to_node({'tools': list(tasks.values())}))}\n"
    if not any(map(_RUNS_TESTS.search, [*toolkit_tools, *tasks])):
        tell(_NO_TESTS, colour="yellow")
    return text


def _tasks_of(file: Path, folder: Path, host: Host, toolkit_tools: list[str]) -> dict[str, Any]:
    try:
        imported = import_tasks(file, folder, on_path("just", host.environ), toolkit_tools)
    except Refusal as refusal:
        tell(f"Skipped {file.name}: {refusal}", colour="yellow")
        return {}
    tell(f"From {file.name}: {', '.join(imported.tools) or 'no task'}")
    for note in imported.notes:
        tell(f"  {note}", colour="yellow")
    return imported.tools
