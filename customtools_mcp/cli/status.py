"""`status` and `history`."""

import time
from itertools import islice
from typing import Any

import click

from customtools_mcp.cli import options
from customtools_mcp.cli.output import counted, show, show_json, show_table, tell
from customtools_mcp.state.host import Host

_MOST_NAMES = 40
_ARGUMENTS_WIDTH = 100


@click.command(epilog="\b\nExample:\n  customtools-mcp status --json\n")
@options.as_json
@options.ignored_config
def status(as_json: bool) -> None:
    """Show what each of your running servers serves."""
    from customtools_mcp.state.servers import running_servers

    servers = running_servers(Host.current().folders)
    if as_json:
        show_json(servers)
    elif not servers:
        tell("No server is running.")
    for server in servers if not as_json else ():
        _show_server(server)


def _show_server(server: dict[str, Any]) -> None:
    tools = server["tools"]
    show(f"Server {server['pid']} on {server['transport']}, since {_when(server['startedAt'])}", colour="cyan")
    show(f"  workspace   {server['workspace']}\n  config      {', '.join(server['config'])}")
    show(f"  generation  {server['generation']}")
    show(f"  {counted(len(tools), 'tool'):11} {', '.join(tools[:_MOST_NAMES])}{', …' * (len(tools) > _MOST_NAMES)}")
    for each in server["troubled"]:
        state = "on its last good version" if each["state"] == "last-good" else each["state"]
        show(f"  {each['tool']} is {state}: {each['why']}", colour="yellow")
    explained = {each["why"] for each in server["troubled"]}
    for error in server["errors"]:
        if error not in explained:
            show(f"  {error}", colour="red")
    for job in server["jobs"]:
        show(f"  job {job['id']}  {job['tool']}  {job['state']}")


@click.command(epilog="\b\nExample:\n  customtools-mcp history --tool git_commit -n 5\n")
@click.option("--limit", "-n", type=click.IntRange(min=0), default=50, help="How many calls; 0 is all. Default: 50.")
@click.option("--tool", shell_complete=options.complete_tool_name, help="Only this tool's calls.")
@options.as_json
@options.ignored_config
def history(limit: int, tool: str | None, as_json: bool) -> None:
    """Show recent calls, oldest first. Output is never recorded."""
    import json

    from customtools_mcp.state.history import recent_calls

    calls = list(
        islice((call for call in recent_calls(Host.current().folders) if tool in (None, call["tool"])), limit or None)
    )[::-1]
    if as_json:
        show_json(calls)
        return
    if not calls:
        tell("No calls yet.")
    rows = []
    for call in calls:
        arguments = json.dumps(call["arguments"], ensure_ascii=False)
        arguments = arguments if len(arguments) <= _ARGUMENTS_WIDTH else f"{arguments[:_ARGUMENTS_WIDTH]}…"
        rows.append([_when(call["time"]), call["tool"], call["code"] or "ok", f"{call['durationMs']} ms", arguments])
    show_table(rows)


def _when(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))
