"""`install`: put this server in a client's config, or take it out."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from customtools_mcp import NAME
from customtools_mcp.cli import options
from customtools_mcp.cli.printing import show, tell
from customtools_mcp.cli.serve import DEFAULT_PORT, parse_address
from customtools_mcp.clients.known import CLIENTS, ENTRY_NAME, KnownClient
from customtools_mcp.definitions.sources import Sources, project_definitions
from customtools_mcp.state.host import Host

if TYPE_CHECKING:
    from customtools_mcp.clients.config_file import ConfigFile
    from customtools_mcp.clients.entries import ServerEntry
    from customtools_mcp.clients.shell_switch import ShellSwitch

EXAMPLES = f"""\b
Examples:
  {NAME} install claude-code
  {NAME} install claude-code --replace-shell
  {NAME} install claude-desktop --workspace ~/code/app
  {NAME} install vscode --scope project
  {NAME} install codex --shared
  {NAME} install gemini --http 9000
  {NAME} install cursor --uninstall
"""
HELP = f"""Add this server to an MCP client's config.

CLIENT is one of {", ".join(CLIENTS)}.

Everything else in the client's file stays as it is. Without --workspace, tools work in the folder
that the client starts the server in.
"""


@click.command(help=HELP, epilog=EXAMPLES)
@click.argument("client_name", metavar="CLIENT", type=click.Choice(list(CLIENTS)))
@click.option(
    "--scope",
    type=click.Choice(["user", "project"]),
    default="user",
    show_default=True,
    help="For you on this machine, or in a file to commit, in the workspace.",
)
@click.option("--shared", is_flag=True, help="Attach to the daemon that your agents share.")
@click.option(
    "--http",
    metavar="[[HOST:]PORT]",
    is_flag=False,
    flag_value=str(DEFAULT_PORT),
    help=f"Connect to a `serve --http` that you run. Default: 127.0.0.1:{DEFAULT_PORT}.",
)
@click.option("--replace-shell", is_flag=True, help="Also turn off the client's own shell tool.")
@click.option("--uninstall", is_flag=True, help="Remove the entry, and undo --replace-shell.")
@click.option("--print", "only_print", is_flag=True, help="Print the entry and write nothing.")
@options.config
@options.workspace
def install(
    client_name: str,
    scope: str,
    shared: bool,
    http: str | None,
    replace_shell: bool,
    uninstall: bool,
    only_print: bool,
    config: tuple[Path, ...],
    workspace: Path | None,
) -> None:
    from customtools_mcp.clients.config_file import ConfigFile
    from customtools_mcp.clients.entries import http_entry, project_entry, user_entry
    from customtools_mcp.clients.shell_switch import ShellSwitch
    from customtools_mcp.state.token import bearer_token

    if uninstall and only_print:
        raise click.UsageError("--print shows the entry to add, so it can't go with --uninstall")
    if shared and http is not None:
        raise click.UsageError("--shared and --http are two ways to connect; choose one")
    host = Host.current()
    client = CLIENTS[client_name]
    folder = Path(workspace or host.cwd).resolve()
    file = ConfigFile.of_user(client, host)
    if scope == "project":
        file = ConfigFile.of_project(client, host, folder)
    switch = ShellSwitch.of(client, host, file.path, folder if scope == "project" else None)
    if uninstall:
        # The two edits may be in one file, so the later one is undone first.
        if switch:
            _restore_shell(switch, client)
        _uninstall(file)
        return

    if http is not None:
        url = _url(http)
        may_hold_token = scope == "user" and not only_print and not file.is_in_a_repository()
        entry = http_entry(client, url, bearer_token(host) if may_hold_token else None)
        entry.caveats.append(f"Keep this running: {_serve_http(http, config, workspace)}")
    elif scope == "project":
        entry = project_entry(client, host, config, folder, shared=shared)
    else:
        entry = user_entry(client, host, config, workspace, shared=shared)
        _point_out_project(entry, client_name, Sources.choose(config, host), folder)

    if only_print:
        tell(f"For {file.path}:")
        show(file.snippet(entry).rstrip())
    else:
        _install(file, entry, client)
    if switch is None:
        tell(_why_shell_stays(client), colour="yellow" if replace_shell else None)
    elif replace_shell and only_print:
        tell(f"To turn off its shell, for {switch.path}:")
        show(switch.snippet().rstrip())
    elif replace_shell and switch.turn_off():
        tell(f"Turned off {client.title}'s own shell in {switch.path}", colour="green")
    elif switch.is_off():
        tell(f"{client.title}'s own shell is off in {switch.path}")
    else:
        tell(f"{client.title}'s own shell stays on; --replace-shell turns it off.")
    for caveat in entry.caveats:
        tell(caveat, colour="yellow")


def _install(file: "ConfigFile", entry: "ServerEntry", client: KnownClient) -> None:
    change = file.install(entry)
    if change == "unchanged":
        tell(f"`{ENTRY_NAME}` is up to date in {file.path}")
    else:
        tell(f"{change.capitalize()} `{ENTRY_NAME}` in {file.path}", colour="green")
        tell(client.next_step)


def _uninstall(file: "ConfigFile") -> None:
    if file.uninstall():
        tell(f"Removed `{ENTRY_NAME}` from {file.path}")
    else:
        tell(f"No `{ENTRY_NAME}` in {file.path}")


def _restore_shell(switch: "ShellSwitch", client: KnownClient) -> None:
    if switch.restore():
        tell(f"Restored {client.title}'s own shell setting in {switch.path}")
    elif switch.is_off():
        tell(
            f"{client.title}'s own shell stays off: `{switch.name}` in {switch.path} "
            "was not set by `install` on this machine."
        )


def _why_shell_stays(client: KnownClient) -> str:
    if client.shell:
        return f"{client.title}'s own shell stays on; --replace-shell needs --scope user there."
    return f"Any shell of {client.title}'s own stays on; --replace-shell can't turn it off."


def _url(address: str) -> str:
    from customtools_mcp.web.gate import authority

    interface, port = parse_address(address)
    if port == 0:
        raise click.BadParameter("a client needs a fixed port", param_hint="--http")
    # A server that listens everywhere is reached through loopback.
    interface = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(interface, interface)
    return f"http://{authority(interface, port)}/mcp"


def _serve_http(address: str, config: tuple[Path, ...], workspace: Path | None) -> str:
    argv = [NAME, "serve", "--http", address]
    for path in config:
        argv += ["--config", str(path)]
    if workspace:
        argv += ["--workspace", str(workspace)]
    return shlex.join(argv)


def _point_out_project(entry: "ServerEntry", client_name: str, sources: Sources, folder: Path) -> None:
    """A user's entry serves in every folder, so it doesn't take up one project's tools unasked."""
    own = project_definitions(folder)
    if own is None or any(path.resolve().is_relative_to(own.resolve()) for path in sources.paths):
        return
    way = "--scope project"
    if not CLIENTS[client_name].project_files:
        way = f"--config {own.name} --workspace ."
    entry.caveats.append(
        f"This entry leaves out the tools in {own}. "
        f"To serve them, run this in that project: {NAME} install {client_name} {way}"
    )
