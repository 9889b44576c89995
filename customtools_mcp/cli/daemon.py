"""`daemon start`, `daemon status` and `daemon stop`."""

import os
import sys

import click

from customtools_mcp.cli import options
from customtools_mcp.cli.printing import counted, show_json, tell
from customtools_mcp.state.host import Host


@click.group(epilog="\b\nExample:\n  customtools-mcp daemon stop\n")
def daemon() -> None:
    """Start, show or stop the daemon behind `serve --shared`."""


@daemon.command()
@click.option("--print-folder", is_flag=True, hidden=True)
def start(print_folder: bool) -> None:
    """Start it ahead of the first client, which would otherwise."""
    from customtools_mcp.daemon.starting import ensure_running, own_address

    host = Host.current()
    is_new = ensure_running(host)
    if print_folder:
        sys.stdout.buffer.write(os.fsencode(own_address(host).parent))
    else:
        tell("The daemon has started." if is_new else "The daemon is running already.")


@daemon.command()
@options.as_json
def status(as_json: bool) -> None:
    """Show it, with the number of its clients and running jobs."""
    from customtools_mcp.cli.status import show_daemon
    from customtools_mcp.daemon.control import running_daemons

    daemons = running_daemons(Host.current().folders)
    if as_json:
        show_json(daemons)
        return
    for each in daemons:
        show_daemon(each)
    if not daemons:
        tell("No daemon is running.")


@daemon.command()
@options.ignored_config
def stop() -> None:
    """End it, with its jobs and its clients' connections."""
    from customtools_mcp.daemon.control import stop_daemons

    stopped = stop_daemons(Host.current().folders)
    for each in stopped:
        had = f"{counted(each['clients'], 'client')} and {counted(each['jobs'], 'running job')}"
        tell(f"Stopped daemon {each['pid']}, which had {had}.")
    if not stopped:
        tell("No daemon is running.")


@daemon.command(hidden=True)
def run() -> None:
    """Be the daemon. `start` runs this under its lock, and reads the one line that it prints."""
    from customtools_mcp.cli.serve import shared_options
    from customtools_mcp.daemon import address, starting
    from customtools_mcp.daemon.listener import Listener

    if starting.would_end_with_its_starter():
        click.echo(starting.JOB_IN_THE_WAY)
        return
    host, identity = Host.current(), address.identity()
    listener = Listener(starting.own_address(host))
    os.chdir(os.path.abspath(os.sep))  # It must not keep its first client's folder in use.
    click.echo(starting.READY)
    os.dup2(2, 1)

    from customtools_mcp.daemon.serving import serve_fronts

    serve_fronts(listener, identity, host, shared_options)
