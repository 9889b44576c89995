"""`status`."""

from pathlib import Path
from typing import Any

import click

from customtools_mcp import NAME
from customtools_mcp.cli import options
from customtools_mcp.cli.daemon import show_daemon
from customtools_mcp.cli.printing import counted, show, show_json, tell, when
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.writing import paths_matching

_MOST_NAMES = 40


@click.command(epilog="\b\nExample:\n  customtools-mcp status --json\n")
@options.as_json
@options.ignored_config
def status(as_json: bool) -> None:
    """Show what each of your running servers serves."""
    from customtools_mcp.daemon.control import running_daemons
    from customtools_mcp.state import allowances, trusted_edits
    from customtools_mcp.state.servers import running_servers

    folders = Folders.current()
    servers = running_servers(folders)
    allowed = allowances.everywhere(folders)
    daemons = running_daemons(folders)
    silent = [daemon["pid"] for daemon in daemons if not daemon["answers"]]
    for server in servers:
        # A silent daemon's files may lie on a mount that has stalled.
        server["waiting"] = [] if server["pid"] in silent else _waiting_changes(server, folders)
        server["allowed"] = [
            {"kind": each.kind, "tool": each.tool, "host": each.host}
            for each in allowed
            if each.workspace == server["workspace"]
        ]
    _mention_set_aside(folders)
    if as_json:
        show_json(servers)
        return
    for server in servers:
        _show_server(server)
    for daemon in daemons:
        show_daemon(daemon)
    if not (servers or daemons):
        tell("No server is running.")
    for grant in trusted_edits.current(folders):
        tools = grant.tool or "sandboxed tools"
        show(f"Edits to {tools} in {grant.file} need no yes until {when(grant.until)}")
    for allowance in allowed:
        show(allowance.describe())
    if allowed:
        tell(f"`{NAME} trust --forget` in a workspace takes back what is allowed there.")


def _mention_set_aside(folders: Folders) -> None:
    """Point at what the sandbox of 0.2.0 moved out of workspaces. It may be the person's own work."""
    folder = folders.state / "set-aside"
    kept = paths_matching(folder)
    if kept:
        tell(
            f"An earlier version moved {counted(len(kept), 'item')} out of your projects, to {folder}. "
            "Take back what is yours, and delete the rest when you like.",
            colour="yellow",
        )


def _waiting_changes(server: dict[str, Any], folders: Folders) -> list[dict[str, str]]:
    """Read from the files as they are now, since accepting a change doesn't touch a server's status."""
    from customtools_mcp.state.accepted import Accepted

    paths = [Path(path) for path in server["config"]]
    if server.get("trustsEdits") or not Accepted(folders).served_paths():
        return []
    from customtools_mcp.catalog.acceptance import waiting_under

    return [
        {"file": change.version.file, "subject": change.version.subject, "heading": change.heading()}
        for change in waiting_under(paths, folders)
    ]


def _show_server(server: dict[str, Any]) -> None:
    where = f"on {server['transport']}"
    if server["transport"] == "shared":
        where = f"in the daemon, with {counted(server.get('clients', 0), 'client')}"
    show(f"Server {server['pid']} {where}, since {when(server['startedAt'])}", colour="cyan")
    show(f"  workspace   {server['workspace']}")
    show(f"  config      {', '.join(server['config'])}")
    show(f"  generation  {server['generation']}")
    tools = server["tools"]
    names = tools if len(tools) <= _MOST_NAMES else [*tools[:_MOST_NAMES], "…"]
    show(f"  {counted(len(tools), 'tool'):11} {', '.join(names)}")
    for each in server["troubled"]:
        state = "on its last good version" if each["state"] == "last-good" else each["state"]
        show(f"  {each['tool']} is {state}: {each['why']}", colour="yellow")
    explained = {each["why"] for each in server["troubled"]}
    for error in server["errors"]:
        if error not in explained:
            show(f"  {error}", colour="red")
    for change in server["waiting"]:
        show(f"  {change['heading']}, and waits for `{NAME} trust`", colour="yellow")
    for job in server["jobs"]:
        show(f"  job {job['id']}  {job['tool']}  {job['state']}")
