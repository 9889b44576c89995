"""`trust`."""

import re
import time
from pathlib import Path

import click

from customtools_mcp.cli import options
from customtools_mcp.cli.printing import confirm, counted, has_terminal, tell
from customtools_mcp.cli.project import known_project_around
from customtools_mcp.failures import Refusal
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.host import Host

_EXAMPLES = """\b
Examples:
  customtools-mcp trust
  customtools-mcp trust --for 1h deploy
  customtools-mcp trust --forget
"""


def _seconds(_context: click.Context, _option: click.Parameter, text: str | None) -> int | None:
    if text is None:
        return None
    seconds = 0 if text == "0" else options.seconds_in(text)
    if seconds is None:
        raise click.BadParameter("write a time such as 30m, 1h or 1d, or 0 to end it")
    return seconds


@click.command(epilog=_EXAMPLES)
@click.argument("tools", metavar="[TOOL]...", nargs=-1, shell_complete=options.complete_tool_name)
@click.option(
    "--for",
    "seconds",
    metavar="TIME",
    callback=_seconds,
    help="Also let edits through for this long, such as 1h: to sandboxed tools, and to each TOOL. 0 ends that.",
)
@click.option(
    "--forget",
    is_flag=True,
    help="Take back the hosts and the missing sandbox that you allowed here, or each TOOL's hosts.",
)
@options.config
@options.workspace
def trust(
    tools: tuple[str, ...],
    seconds: int | None,
    forget: bool,
    config: tuple[Path, ...],
    workspace: Path | None,
) -> None:
    """Accept the changes that wait in a project's definitions.

    Without --config, go through every file and folder that a server has had in its workspace. With --for, only
    those under --workspace, or else this project or the current folder.
    """
    from customtools_mcp.definitions.model import TOOL_NAME
    from customtools_mcp.definitions.sources import Sources
    from customtools_mcp.state.accepted import Accepted

    if forget:
        if seconds is not None:
            raise click.UsageError("--forget and --for don't go together")
        _forget(tools, workspace, Host.current())
        return
    if tools and not seconds:
        raise click.UsageError("a TOOL needs a time, as in `trust --for 1h TOOL`")
    for tool in tools:
        if not re.fullmatch(TOOL_NAME, tool):
            raise click.UsageError(f"{tool!r} can't be a tool's name")
    if seconds != 0 and not has_terminal():
        raise Refusal("accepting changes needs a person at a terminal, and stdin is not one")
    host = Host.current()
    sources = Sources.choose(config, host)
    paths = list(sources.paths)
    if sources.is_default:
        paths = [path for path in Accepted(host.folders).served_paths() if path.exists()]
        if workspace or seconds is not None:
            here = Path(host.cwd).resolve()
            folder = workspace or known_project_around(here, host) or here
            paths = [path for path in paths if path.parent.resolve().is_relative_to(folder)]
    if seconds is not None and not paths:
        raise Refusal("no definitions under this folder have been served; name them with --config")

    if seconds != 0 and not _accept_waiting(paths, host.folders):
        raise SystemExit(1)
    if seconds is not None:
        for file in Sources(tuple(paths)).files():
            _let_through(file, tools, seconds, host.folders)


def _forget(tools: tuple[str, ...], workspace: Path | None, host: Host) -> None:
    """Drop what is allowed in the workspaces under a folder, and in those that it lies in."""
    from customtools_mcp.state import allowances

    folder = Path(workspace or host.cwd).resolve()
    has_forgotten = False
    for allowance in allowances.everywhere(host.folders):
        place = Path(allowance.workspace)
        is_here = place.is_relative_to(folder) or folder.is_relative_to(place)
        if is_here and (not tools or allowance.tool in tools):
            allowances.forget(allowance, host.folders)
            tell(f"Forgotten: {allowance.describe()}")
            has_forgotten = True
    if not has_forgotten:
        tell(f"There is nothing to forget in {folder}.")


def _accept_waiting(paths: list[Path], folders: Folders) -> bool:
    """Ask about each path's changes, and return whether all were accepted."""
    from customtools_mcp.catalog.acceptance import waiting_under
    from customtools_mcp.definitions.versions import accept
    from customtools_mcp.state.accepted import Accepted

    answers = []
    for path in paths:
        changes = waiting_under([path], folders)
        if changes:
            shown = "\n".join(change.describe() for change in changes)
            answers.append(confirm(shown, f"Accept {counted(len(changes), 'change')}?"))
            if answers[-1]:
                accept([change.version for change in changes], Accepted(folders))
            tell("Accepted." if answers[-1] else "Not accepted.")
    if not answers:
        tell("No change is waiting.")
    return all(answers)


def _let_through(file: Path, tools: tuple[str, ...], seconds: int, folders: Folders) -> None:
    from customtools_mcp.definitions.versions import real_path
    from customtools_mcp.state import trusted_edits

    if not seconds:
        trusted_edits.revoke(real_path(file), folders)
        tell(f"Edits to {file} ask again.")
        return
    for tool in (None, *tools):
        trusted_edits.grant(real_path(file), folders, tool, seconds)
    until = time.strftime("%Y-%m-%d %H:%M", time.localtime(time.time() + seconds))
    which = ", and to ".join(["sandboxed tools", *tools])
    tell(f"Until {until}, edits in {file} need no yes: those to {which}. Guard keys and settings still ask.")
