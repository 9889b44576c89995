"""Options that several commands share."""

import os
import re
from collections.abc import Callable
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

from customtools_mcp.cli.choice import Choice
from customtools_mcp.cli.project import known_project_around
from customtools_mcp.definitions.sources import FIRST_FILE, Sources
from customtools_mcp.failures import Refusal
from customtools_mcp.state.host import Host

_SECONDS_IN = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def definitions(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command --config, --user and --workspace, and pass it the `choice` that they make."""

    @wraps(command)
    def choosing(config: tuple[Path, ...], workspace: Path | None, user: bool, **rest: Any) -> None:
        choice = Choice.of(config, workspace, user)
        choice.announce()
        command(choice=choice, **rest)

    return _paths_to_read(help=_ELSE_PROJECTS)(user(workspace(choosing)))


def naming(sources: Sources, host: Host) -> list[str]:
    """The options that give these sources to another command."""
    if sources.is_default:
        return ["--user"] if known_project_around(Path(host.cwd), host) else []
    return [word for path in sources.paths for word in ("--config", str(path))]


def seconds_in(text: str) -> int | None:
    """Read a length of time such as 30m or 7d. Return None for any other text."""
    if not re.fullmatch(r"[0-9]{1,6}[smh]|[0-9]{1,4}d", text):
        return None
    return int(text[:-1]) * _SECONDS_IN[text[-1]]


def complete_tool_name(context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    from customtools_mcp.catalog.snapshot import Snapshot

    given = context.params
    try:
        choice = Choice.of(given.get("config") or (), given.get("workspace"), bool(given.get("user")))
    except (Refusal, click.UsageError):
        return []
    return [name for name in Snapshot.load(choice.sources).entries if name.startswith(start)]


def _as_paths_to_write(
    _context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]
) -> tuple[Path, ...]:
    """A Path forgets its final slash, which is all that marks a folder that isn't there yet."""
    paths = []
    for text in given:
        is_a_new_folder = text.endswith(("/", os.sep)) and not os.path.exists(os.path.expanduser(text))
        paths.append(Path(text, FIRST_FILE) if is_a_new_folder else Path(text))
    return tuple(paths)


_CONFIG_HELP = "A definitions file or a folder of them; repeatable. Default: $CUSTOMTOOLS_CONFIG, "
_ELSE_OWN = _CONFIG_HELP + "else your own tools.yaml."
_ELSE_PROJECTS = _CONFIG_HELP + "else those of a project that you have made or served, else your own."

_paths_to_read = partial(click.option, "--config", "-c", multiple=True, type=click.Path(path_type=Path))
_paths_to_write = partial(click.option, "--config", "-c", multiple=True, type=click.Path(), callback=_as_paths_to_write)
config = _paths_to_read(help=_ELSE_OWN)
config_to_create = _paths_to_write(help=_ELSE_OWN)
config_to_add_to = _paths_to_write(help=_ELSE_PROJECTS)
user = click.option("--user", is_flag=True, help="Take your own tools.yaml, even in a project.")
workspace = click.option(
    "--workspace",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="The folder that tools work in. Default: the current one.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
tool_name = click.argument("name", shell_complete=complete_tool_name)
# For commands that concern all of a user's servers, so that the same options can follow any command.
ignored_config = click.option("--config", "-c", multiple=True, hidden=True, expose_value=False)
always_json = click.option("--json", is_flag=True, hidden=True, expose_value=False)
