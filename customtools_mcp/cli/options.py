"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from customtools_mcp.failures import Refusal
from customtools_mcp.state.host import Host

if TYPE_CHECKING:
    from customtools_mcp.catalog.snapshot import Snapshot


def load(config: tuple[Path, ...]) -> "Snapshot":
    from customtools_mcp.catalog.snapshot import Snapshot
    from customtools_mcp.definitions.sources import Sources

    return Snapshot.load(Sources.choose(config, Host.current()))


def complete_tool_name(context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    try:
        return [name for name in load(context.params.get("config") or ()).entries if name.startswith(start)]
    except Refusal:
        return []


config = click.option(
    "--config",
    "-c",
    "config",
    multiple=True,
    type=click.Path(path_type=Path),
    help="A definitions file or a folder of them; repeatable. Default: $CUSTOMTOOLS_CONFIG, else your own tools.yaml.",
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
