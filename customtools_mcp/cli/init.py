"""`init`."""

import json
import os
import shlex
import sys
from pathlib import Path

import click

from customtools_mcp import NAME
from customtools_mcp.cli import options
from customtools_mcp.cli.printing import tell
from customtools_mcp.cli.project import note_made, project_started_by
from customtools_mcp.definitions.sources import PROJECT_FOLDER, Sources, read_file
from customtools_mcp.failures import Refusal
from customtools_mcp.state.host import Host

_EXAMPLES = f"""\b
Examples:
  {NAME} init --project
  {NAME} init
  {NAME} init --config tools.yaml
"""


@click.command(epilog=_EXAMPLES)
@click.option(
    "--project",
    "for_project",
    is_flag=True,
    help=f"Write {PROJECT_FOLDER}/tools.yaml, with the toolkits and tasks that fit this project.",
)
@options.config_to_create
@options.workspace
def init(for_project: bool, config: tuple[Path, ...], workspace: Path | None) -> None:
    """Write a first definitions file, for you or for a project."""
    from customtools_mcp.cli import starters

    host = Host.current()
    if for_project:
        _init_project(config, workspace, host)
        return
    sources = Sources.choose(config, host, must_exist=False)
    _write(sources.file_for_new_tools(), starters.starter(), host, is_shared=False)
    naming = options.naming(sources, host) if config or sources.is_default else []
    adding = shlex.join([NAME, "add", "--toolkit", "git", *naming])
    installing = shlex.join([NAME, "install", "claude-code", *(naming if config else [])])
    tell(f"Next: `{adding}`, then `{installing}` or another client.")


def _init_project(config: tuple[Path, ...], given: Path | None, host: Host) -> None:
    from customtools_mcp.catalog.availability import missing_programs
    from customtools_mcp.catalog.snapshot import Snapshot
    from customtools_mcp.cli import starters
    from customtools_mcp.policy.workspace import Workspace

    workspace = Workspace.choose(given, host)
    folder = Path(workspace.path)
    if not workspace.is_boundary:
        raise Refusal(f"{folder} is too wide to be a project; run this in the project's top folder")
    sources = Sources.choose(config or [folder / PROJECT_FOLDER], host, must_exist=False)
    file = sources.file_for_new_tools()
    _refuse_to_replace(file)
    _write(file, starters.for_project(folder, host), host, is_shared=True)
    missing = missing_programs(Snapshot.load(sources), workspace, host)
    for message in dict.fromkeys(warning.message for warning in missing):
        tell(f"Some tools can't run yet: {message}", colour="yellow")
    tell("Tests and tasks run in a sandbox, with no network. Where it is missing, you are asked.")
    tell("The file shows how to add your database's port, or a host.")
    if sys.platform == "darwin":
        tell("It sets `openLoopback`, so they reach every port of this Mac, as a test's own server needs.")
    if not config:
        tell("In this project, `list`, `test`, `add`, `ui` and the like now take these tools.")
    command = [NAME, "install", "claude-code", "--scope", "project"]
    if config:
        command += options.naming(sources, host)
    if given:
        command += ["--workspace", str(given)]
    tell(f"Next: `{shlex.join(command)}`, or another client.")


def _refuse_to_replace(file: Path) -> None:
    if read_file(file) != b"":
        raise Refusal(f"{file} already exists, and was left alone; `{NAME} add` adds to it")


def _write(file: Path, text: str, host: Host, *, is_shared: bool) -> None:
    from customtools_mcp.cli.starters import SCHEMA_FILE
    from customtools_mcp.definitions.documents import read_document
    from customtools_mcp.definitions.edits.accepting import accept_edit
    from customtools_mcp.definitions.reading import parse
    from customtools_mcp.definitions.schemas import file_schema
    from customtools_mcp.definitions.tree import to_json
    from customtools_mcp.state.writing import locked, write_atomically

    # A project's file gets no schema beside it, since that would be committed too.
    if file.suffix.lower() == ".json":
        schema = {} if is_shared else {"$schema": f"./{SCHEMA_FILE}"}
        text = json.dumps({**schema, **to_json(parse(text).root)}, indent=2) + "\n"
    new_project = project_started_by(file)
    with locked(file, host.folders):
        _refuse_to_replace(file)
        if not is_shared:
            write_atomically(file.with_name(SCHEMA_FILE), json.dumps(file_schema(), indent=2).encode())
        accept_edit(read_document(file, b""), text.encode(), host.folders)
        written = write_atomically(file, text.encode())
    if is_shared:  # Like any other file of the project, and not for its owner only.
        os.chmod(written, 0o666 & ~host.umask)
    if new_project:
        note_made(new_project, host)
    tell(f"Wrote {written}")
