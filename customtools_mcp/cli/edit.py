"""`add`, `enable`, `disable` and `remove`."""

from pathlib import Path

import click

from customtools_mcp.cli import options
from customtools_mcp.cli.choice import Choice
from customtools_mcp.cli.printing import show_table, tell
from customtools_mcp.cli.project import note_made, project_of, project_started_by
from customtools_mcp.toolkits import summary_of, toolkit_files


def _complete_toolkit(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    return [name for name in toolkit_files() if name.startswith(start)]


_ADD_EXAMPLES = """\b
Examples:
  customtools-mcp add --toolkit git --toolkit python
  customtools-mcp add --from Makefile
  customtools-mcp add deploy.yaml
  customtools-mcp add '{name: today, description: The date, executable: date}'
"""


@click.command(epilog=_ADD_EXAMPLES)
@click.argument("document", metavar="[DOC]", required=False, type=click.Path(readable=False, allow_dash=True))
@click.option(
    "--toolkit",
    "toolkits",
    metavar="[NAME]",
    multiple=True,
    is_flag=False,
    flag_value="",
    shell_complete=_complete_toolkit,
    help="Use a bundled set of tools; repeatable. Without a name, list the sets.",
)
@click.option("--copy", is_flag=True, help="Copy the toolkit's definitions into your file. Copies get no fixes.")
@click.option(
    "--from",
    "task_files",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Make a tool of each task in a justfile, a Makefile or package.json; repeatable.",
)
@click.option("--yes", "-y", is_flag=True, help="Don't ask.")
@options.config_to_add_to
@options.user
@options.workspace
def add(
    document: str | None,
    toolkits: tuple[str, ...],
    copy: bool,
    task_files: tuple[Path, ...],
    yes: bool,
    config: tuple[Path, ...],
    user: bool,
    workspace: Path | None,
) -> None:
    """Add tools to your definitions: all of them, or none.

    DOC is a file, - for stdin, the YAML or JSON itself, or the base64:… that a model proposed.
    """
    if [document is not None, bool(toolkits), bool(task_files)].count(True) != 1:
        raise click.UsageError("give one of DOC, --toolkit and --from")
    if copy and not toolkits:
        raise click.UsageError("--copy goes with --toolkit")
    if toolkits == ("",):
        _list_toolkits()
        return
    toolkits = _known_toolkits(toolkits)
    from customtools_mcp.cli.adding import Adding, decoded_path

    choice = Choice.of([decoded_path(path) for path in config], workspace, user, must_exist=False)
    choice.announce()
    file = choice.sources.file_for_new_tools()
    new_project = project_started_by(file)
    adding = Adding(choice.sources, choice.host, yes=yes)
    if document is not None:
        adding.document(document)
    elif task_files:
        # A project's definitions are served from its top folder, wherever `add` runs.
        adding.tasks(task_files, workspace or project_of(file) or Path(choice.workspace().path))
    elif copy:
        adding.copies(toolkits)
    else:
        adding.toolkits(toolkits)
    if new_project:
        note_made(new_project, choice.host)


def _list_toolkits() -> None:
    show_table([[name, summary_of(file)] for name, file in toolkit_files().items()])


def _known_toolkits(names: tuple[str, ...]) -> tuple[str, ...]:
    known = toolkit_files()
    for name in names:
        if name not in known:
            raise click.BadParameter(f"{name!r} is not one of {', '.join(known)}", param_hint="--toolkit")
    return tuple(dict.fromkeys(names))


@click.command(epilog="\b\nExample:\n  customtools-mcp enable git_commit\n")
@options.tool_name
@options.definitions
def enable(name: str, choice: Choice) -> None:
    """List a disabled tool again."""
    from customtools_mcp.catalog.editing import set_enabled

    file = set_enabled(choice.load(), name, choice.host.folders, enabled=True)
    tell(f"{name} is enabled in {file}")


@click.command(epilog="\b\nExample:\n  customtools-mcp disable git_commit\n")
@options.tool_name
@options.definitions
def disable(name: str, choice: Choice) -> None:
    """Hide a tool from clients, and keep its definition."""
    from customtools_mcp.catalog.editing import set_enabled

    file = set_enabled(choice.load(), name, choice.host.folders, enabled=False)
    tell(f"{name} is disabled in {file}")


@click.command(epilog="\b\nExample:\n  customtools-mcp remove git_commit\n")
@click.argument("names", metavar="NAME...", nargs=-1, required=True, shell_complete=options.complete_tool_name)
@options.definitions
def remove(names: tuple[str, ...], choice: Choice) -> None:
    """Delete tools' definitions, or leave them out of their toolkit."""
    from customtools_mcp.catalog.editing import remove_tool

    folders = choice.host.folders
    snapshot = choice.load()
    for name in names:
        snapshot.entry(name)  # A slip in one name removes nothing.
    for name in dict.fromkeys(names):
        tell(f"Removed {name} from {remove_tool(snapshot, name, folders)}")
        snapshot = snapshot.following(snapshot.sources.read())
        if name in snapshot.served:
            tell(f"A toolkit's or another file's {name} serves now, from {snapshot.entries[name].file}")
