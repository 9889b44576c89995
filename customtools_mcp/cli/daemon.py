"""`daemon start`, `daemon status` and `daemon stop`."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from customtools_mcp import NAME
from customtools_mcp.cli import options
from customtools_mcp.cli.printing import counted, show, show_json, tell, when
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.host import Host


@click.group(epilog="\b\nExample:\n  customtools-mcp daemon stop\n")
def daemon() -> None:
    """Start, show or stop the daemons behind `serve --shared`."""


@daemon.command()
@options.workspace
@click.option("--print-folder", is_flag=True, hidden=True)
def start(workspace: Path | None, print_folder: bool) -> None:
    """Start a workspace's daemon ahead of its first client."""
    from customtools_mcp.daemon.starting import ensure_running, own_address
    from customtools_mcp.policy.workspace import Workspace

    host = Host.current()
    chosen = Workspace.choose(workspace, host)
    is_new = ensure_running(chosen, host)
    if print_folder:
        sys.stdout.buffer.write(os.fsencode(own_address(chosen.path, host).parent))
    else:
        tell("The daemon has started." if is_new else "The daemon is running already.")


@daemon.command()
@options.as_json
def status(as_json: bool) -> None:
    """Show each daemon, with its workspace, clients and running jobs."""
    from customtools_mcp.daemon.control import running_daemons

    daemons = running_daemons(Folders.current())
    if as_json:
        show_json(daemons)
        return
    for each in daemons:
        show_daemon(each)
    if not daemons:
        tell("No daemon is running.")


@daemon.command()
@click.option(
    "--workspace",
    metavar="DIRECTORY",
    help="Stop only this workspace's. Default: all of them.",
)
@options.ignored_config
def stop(workspace: str | None) -> None:
    """End the daemons, with their jobs and their clients' connections."""
    from customtools_mcp.daemon.control import stop_daemons

    folders = Folders.current()
    # The path goes first as it is written, since resolving it would hang on a stalled mount.
    stopped = stop_daemons(folders, workspace and os.path.abspath(workspace))
    if workspace and not stopped:
        stopped = stop_daemons(folders, os.path.realpath(workspace))
    for each in stopped:
        state = f"had {_load(each, ' and ')}" if each["answers"] else "did not answer"
        tell(f"Stopped {_name(each, 'daemon')}, which {state}.")
    if not stopped:
        tell(f"No daemon is running for {workspace}." if workspace else "No daemon is running.")


@daemon.command(hidden=True)
@click.argument("workspace")
def run(workspace: str) -> None:
    """Be the daemon. `start` runs this under its lock, and reads the one line that it prints."""
    from customtools_mcp.cli.serve import shared_options
    from customtools_mcp.daemon import address, starting
    from customtools_mcp.daemon.listener import Listener

    if starting.would_end_with_its_starter():
        click.echo(starting.JOB_IN_THE_WAY)
        return
    host, identity = Host.current(), address.identity(workspace)
    listener = Listener(starting.own_address(workspace, host))
    os.chdir(os.path.abspath(os.sep))  # It must not keep its first client's folder in use.
    click.echo(starting.READY)
    os.dup2(2, 1)

    from customtools_mcp.daemon.serving import serve_fronts

    serve_fronts(listener, identity, workspace, host, shared_options)


def show_daemon(facts: dict[str, Any]) -> None:
    name = _name(facts, "Daemon")
    if not facts["answers"]:
        show(f"{name} does not answer. `{NAME} daemon stop` ends it.", colour="yellow")
        return
    since = when(facts["startedAt"])
    show(f"{name}, version {facts['version']}, since {since}: {_load(facts, ', ')}", colour="cyan")


def _name(facts: dict[str, Any], noun: str) -> str:
    name = f"{noun} {facts['pid']}"
    return f"{name} of {facts['workspace']}" if facts["workspace"] else name


def _load(facts: dict[str, Any], separator: str) -> str:
    return separator.join([counted(facts["clients"], "client"), counted(facts["jobs"], "running job")])
