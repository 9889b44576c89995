"""`install`: put this server in a client's config, or take it out."""

from pathlib import Path

import click

from customtools_mcp import NAME
from customtools_mcp.cli import options
from customtools_mcp.cli.output import show, tell
from customtools_mcp.clients.known import CLIENTS

EXAMPLES = f"""\b
Examples:
  {NAME} install claude-code
  {NAME} install claude-desktop --workspace ~/code/app
  {NAME} install vscode --scope project --config tools.yaml
  {NAME} install codex --print
  {NAME} install cursor --uninstall
"""


@click.command(epilog=EXAMPLES)
@click.argument("client_name", metavar="CLIENT", type=click.Choice(list(CLIENTS)))
@click.option(
    "--scope",
    type=click.Choice(["user", "project"]),
    default="user",
    show_default=True,
    help="For you on this machine, or in a file to commit, in the workspace.",
)
@click.option("--uninstall", is_flag=True, help="Remove the entry.")
@click.option("--print", "only_print", is_flag=True, help="Print the entry and write nothing.")
@options.config
@options.workspace
def install(
    client_name: str, scope: str, uninstall: bool, only_print: bool, config: tuple[Path, ...], workspace: Path | None
) -> None:
    """Add this server to an MCP client's config.

    CLIENT is claude-code, claude-desktop, cursor, vscode, codex or gemini.

    Everything else in the client's file stays as it is. Without --workspace, tools work in the folder that the client
    starts the server in.
    """
    from customtools_mcp.clients.config_file import ENTRY_NAME, ConfigFile
    from customtools_mcp.clients.entries import project_entry, user_entry

    if uninstall and only_print:
        raise click.UsageError("--print shows the entry to add, so it can't go with --uninstall")
    client = CLIENTS[client_name]
    project = (workspace or Path.cwd()).resolve() if scope == "project" else None
    file = ConfigFile(client, project)
    if uninstall:
        tell(f"Removed `{ENTRY_NAME}` from {file.path}" if file.uninstall() else f"No `{ENTRY_NAME}` in {file.path}")
        return

    entry = project_entry(client, config, project) if project else user_entry(client, config, workspace)
    if only_print:
        tell(f"For {file.path}:")
        show(file.snippet(entry).rstrip())
    elif (change := file.install(entry)) == "unchanged":
        tell(f"`{ENTRY_NAME}` is up to date in {file.path}")
    else:
        tell(f"{change.capitalize()} `{ENTRY_NAME}` in {file.path}", colour="green")
        tell(client.next_step)
    for caveat in entry.caveats:
        tell(caveat, colour="yellow")
