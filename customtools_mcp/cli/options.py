"""Options that several commands share."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from customtools_mcp.cli.printing import tell
from customtools_mcp.definitions.sources import FIRST_FILE, Sources, project_definitions
from customtools_mcp.failures import Refusal
from customtools_mcp.state.host import Host

if TYPE_CHECKING:
    from customtools_mcp.catalog.snapshot import Snapshot


def load(config: tuple[Path, ...], workspace: Path | None = None) -> "Snapshot":
    from customtools_mcp.catalog.snapshot import Snapshot

    host = Host.current()
    sources = Sources.choose(config, host)
    point_out_project(sources, workspace or Path(host.cwd))
    return Snapshot(sources).following(sources.read(takes_pipes=True))


def point_out_project(sources: Sources, folder: Path) -> None:
    definitions = project_definitions(folder)
    if definitions is None:
        return
    if not any(file.resolve().is_relative_to(definitions.resolve()) for file in sources.files()):
        shown = definitions.name if os.path.samefile(folder, os.curdir) else definitions
        tell(f"This project has definitions of its own. To use them, add: --config {shown}", colour="yellow")


def naming(sources: Sources) -> list[str]:
    """The options that give these sources to another command."""
    if sources.is_default:
        return []
    return [word for path in sources.paths for word in ("--config", str(path))]


def complete_tool_name(context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    from customtools_mcp.catalog.snapshot import Snapshot

    try:
        sources = Sources.choose(context.params.get("config") or (), Host.current())
    except Refusal:
        return []
    return [name for name in Snapshot.load(sources).entries if name.startswith(start)]


def _as_paths_to_write(
    _context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]
) -> tuple[Path, ...]:
    """A Path forgets its final slash, which is all that marks a folder that isn't there yet."""
    paths = []
    for text in given:
        is_a_new_folder = text.endswith(("/", os.sep)) and not os.path.exists(os.path.expanduser(text))
        paths.append(Path(text, FIRST_FILE) if is_a_new_folder else Path(text))
    return tuple(paths)


_CONFIG_HELP = (
    "A definitions file or a folder of them; repeatable. Default: $CUSTOMTOOLS_CONFIG, else your own tools.yaml."
)

config = click.option("--config", "-c", multiple=True, type=click.Path(path_type=Path), help=_CONFIG_HELP)
config_to_write = click.option(
    "--config", "-c", multiple=True, type=click.Path(), callback=_as_paths_to_write, help=_CONFIG_HELP
)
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
