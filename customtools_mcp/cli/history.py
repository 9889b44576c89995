"""`history`."""

import json
import math
import re
import shutil
import sys
import textwrap
import time
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

import click

from customtools_mcp.cli import options
from customtools_mcp.cli.printing import show, show_json, show_table, tell, when
from customtools_mcp.failures import Code, visible
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.history import Approval, recent_calls
from customtools_mcp.state.host import Host

Row = dict[str, Any]

_INDENT = "    "
_MOST_ARGUMENT_LINES = 3
_APPROVALS: dict[str, str] = {
    Approval.NOT_ASKED: "not asked",
    Approval.IN_CLIENT: "approved in the client",
    Approval.AT_TERMINAL: "approved at a terminal",
    Approval.STORED: "approved by a stored yes",
    Approval.REFUSED: "refused",
    Approval.UNANSWERED: "asked, with no answer",
}
_NETWORKS = {"all": "whole network", "listed": "listed hosts", "none": "no network"}
_EXAMPLES = """\b
Examples:
  customtools-mcp history --since 2h --failed
  customtools-mcp history --tool git_commit -n 5
  customtools-mcp history --all --since 2026-03-01 --until 2026-03-02 --json
"""


def _moment(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    age = options.seconds_in(text)
    if age is not None:
        return time.time() - age
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError, OSError):
        forms = "an age such as 30m, 2h or 7d, or a date such as 2026-03-01 or '2026-03-01 14:30'"
        raise click.BadParameter(f"write {forms}") from None


@click.command(epilog=_EXAMPLES)
@click.option("--all", "everywhere", is_flag=True, help="The calls of every workspace.")
@options.workspace
@click.option("--since", metavar="TIME", callback=_moment, help="An age such as 2h, or a date.")
@click.option("--until", metavar="TIME", callback=_moment, help="Only calls before this.")
@click.option("--failed", is_flag=True, help="Only calls that failed or were refused.")
@click.option("--tool", shell_complete=options.complete_tool_name, help="Only this tool's calls.")
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(min=0),
    default=50,
    help="How many calls; 0 is all. Default: 50.",
)
@options.as_json
@options.ignored_config
def history(
    everywhere: bool,
    workspace: Path | None,
    since: float | None,
    until: float | None,
    failed: bool,
    tool: str | None,
    limit: int,
    as_json: bool,
) -> None:
    """Show this workspace's recent calls, oldest first.

    Each has its client, how it was approved, its confinement and the hosts that it reached.
    Output is never recorded.
    """
    if everywhere and workspace:
        raise click.UsageError("--all and --workspace don't go together")
    host = Host.current()
    folder = None if everywhere else str(workspace or _this_workspace(host))
    earliest = -math.inf if since is None else since
    latest = math.inf if until is None else until

    def is_wanted(call: Row) -> bool:
        return (
            (folder is None or _is_in(call, folder))
            and earliest <= call["time"] < latest
            and (call["code"] is not None or not failed)
            and tool in (None, call["tool"])
        )

    wanted = filter(is_wanted, recent_calls(host.folders))
    calls = list(islice(wanted, limit or None))
    calls.reverse()
    if as_json:
        show_json(calls)
    elif not calls and folder:
        tell(f"No such calls in {visible(folder)}. --all shows every workspace.")
    elif not calls:
        tell("No such calls.")
    elif sys.stdout.isatty():
        _show_to_read(calls)
    else:
        show_table([_cells(call, with_workspace=everywhere) for call in calls])
    if next(wanted, None):
        tell(f"These are the last {limit}. -n 0 shows them all.")


def _this_workspace(host: Host) -> str:
    """Find the nearest folder that has calls, from the current one up, and short of home."""
    here = Workspace.choose(None, host).path
    recorded = set()
    for call in recent_calls(host.folders):
        if _is_in(call, here):
            return here
        recorded.add(str(call.get("workspace")))
    workspaces = set(map(Path, recorded))
    for folder in Path(here).parents:
        if folder in workspaces and Workspace.choose(None, host._replace(cwd=str(folder))).is_boundary:
            return str(folder)
    return here


def _is_in(call: Row, workspace: str) -> bool:
    return call.get("workspace") == workspace


def _show_to_read(calls: list[Row]) -> None:
    """Only a heading starts at the margin, so no text in a call can pass for another call."""
    width = max(shutil.get_terminal_size().columns, 40)
    wrap = textwrap.TextWrapper(width, _INDENT, _INDENT, break_on_hyphens=False).wrap
    workspace = None
    for call in calls:
        if call.get("workspace") != workspace:
            workspace = call.get("workspace")
            show(visible(f"In {workspace}"), colour="cyan")
        show(visible("  ".join(_heading(call)).rstrip()), colour="red" if call["code"] else None)
        for line in wrap(visible(", ".join(_circumstances(call)))):
            click.secho(line, dim=True)
        for line in _in_lines(visible(_arguments(call)), width - len(_INDENT)):
            show(_INDENT + line)


def _in_lines(text: str, width: int) -> list[str]:
    """Cut by length alone, since wrapping by words would drop spaces from a value."""
    most = width * _MOST_ARGUMENT_LINES
    if len(text) > most:
        text = f"{text[: most - 1]}…"
    return [text[start : start + width] for start in range(0, len(text), width)]


def _cells(call: Row, *, with_workspace: bool) -> list[str]:
    workspace = [str(call.get("workspace", ""))] if with_workspace else []
    return [*_heading(call), *workspace, ", ".join(_circumstances(call)), _arguments(call)]


def _heading(call: Row) -> list[str]:
    outcome = call["code"] or "ok"
    if call.get("exitCode"):
        outcome += f" (exit {call['exitCode']})"
    was_cut_off = call["code"] == Code.ABORTED and not call["durationMs"]
    return [when(call["time"]), call["tool"], outcome, "" if was_cut_off else f"{call['durationMs']} ms"]


def _circumstances(call: Row) -> Iterator[str]:
    """Yield what is known of a call. A row of an earlier version has none of it."""
    if call.get("client"):
        yield _quoted(call["client"])
    approval = str(call.get("approval"))
    if approval in _APPROVALS:
        yield _APPROVALS[approval]
    if call.get("confinement"):
        yield str(call["confinement"])
    network = str(call.get("network"))
    if network in _NETWORKS:
        yield _NETWORKS[network]
    hosts = call.get("hosts")
    if hosts and isinstance(hosts, list):
        yield "reached " + " ".join(map(str, hosts))


def _arguments(call: Row) -> str:
    words = []
    for name, value in call["arguments"].items():
        shown = name if re.fullmatch(r"[\w-]+", name) else _quoted(name)
        words.append(f"{shown}={_quoted(value)}")
    return " ".join(words)


def _quoted(value: object) -> str:
    """Quote what a client or a model chose, so that it can't pass for the words around it."""
    return json.dumps(value, ensure_ascii=False)
