"""`init`."""

import json
import sys
from pathlib import Path

import click

from customtools_mcp.cli import options
from customtools_mcp.cli.output import tell
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.failures import Refusal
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


@click.command(epilog="\b\nExamples:\n  customtools-mcp init\n  customtools-mcp init --config tools.yaml\n")
@options.config
def init(config: tuple[Path, ...]) -> None:
    """Write a starter file whose tools work on this machine."""
    from customtools_mcp.definitions.reading import parse
    from customtools_mcp.definitions.schemas import file_schema
    from customtools_mcp.definitions.sources import read_file
    from customtools_mcp.definitions.tree import to_json
    from customtools_mcp.state.files import locked, write_atomically

    host = Host.current()
    file = Sources.choose(config, host, must_exist=False).file_for_new_tools()
    text = _STARTER.format(schema=f"./{SCHEMA_FILE}", **(_ON_WINDOWS if sys.platform == "win32" else _ON_POSIX))
    if file.suffix.lower() == ".json":
        text = json.dumps({"$schema": f"./{SCHEMA_FILE}", **to_json(parse(text).root)}, indent=2) + "\n"
    with locked(file, host.folders):
        if read_file(file) != b"":
            raise Refusal(f"{file} already exists, and was left alone")
        write_atomically(file.with_name(SCHEMA_FILE), json.dumps(file_schema(), indent=2).encode())
        written = write_atomically(file, text.encode())
    tell(f"Wrote {written}")
    tell("Next: `customtools-mcp add --toolkit git`, then `customtools-mcp install claude-code` or another client.")
