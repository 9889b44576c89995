"""`add`, `enable`, `disable` and `remove`."""

from pathlib import Path

import click

from customtools_mcp.cli import options
from customtools_mcp.cli.output import show_table, tell
from customtools_mcp.state.host import Host


def _complete_toolkit(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    from customtools_mcp.toolkits import toolkit_files

    return [name for name in toolkit_files() if name.startswith(start)]


@click.command(
    epilog="""\b
Examples:
  customtools-mcp add --toolkit git
  customtools-mcp add deploy.yaml
  customtools-mcp add '{name: today, description: The date, executable: date}'
"""
)
@click.argument("document", metavar="[DOC]", required=False, type=click.Path(readable=False, allow_dash=True))
@click.option(
    "--toolkit",
    metavar="[NAME]",
    is_flag=False,
    flag_value="",
    shell_complete=_complete_toolkit,
    help="Add a bundled set of tools. Without a name, list the sets.",
)
@click.option("--yes", "-y", is_flag=True, help="Don't ask.")
@options.config
def add(document: str | None, toolkit: str | None, yes: bool, config: tuple[Path, ...]) -> None:
    """Add tools to your definitions: all of them, or none.

    DOC is a file, - for stdin, the YAML or JSON itself, or the base64:… that a model proposed.
    """
    from customtools_mcp.toolkits import summary_of, toolkit_files

    if (document is None) == (toolkit is None):
        raise click.UsageError("give either DOC or --toolkit")
    toolkits = toolkit_files()
    if toolkit == "":
        show_table([[name, summary_of(file)] for name, file in toolkits.items()])
        return
    if toolkit is not None and toolkit not in toolkits:
        raise click.BadParameter(f"{toolkit!r} is not one of {', '.join(toolkits)}", param_hint="--toolkit")
    from customtools_mcp.cli.adding import add_document

    add_document(str(toolkits[toolkit]) if toolkit else str(document), config, yes=yes)


@click.command(epilog="\b\nExample:\n  customtools-mcp enable git_commit\n")
@options.tool_name
@options.config
def enable(name: str, config: tuple[Path, ...]) -> None:
    """Offer a disabled tool again."""
    from customtools_mcp.catalog.editing import set_enabled

    tell(f"{name} is enabled in {set_enabled(options.load(config), name, Host.current().folders, enabled=True)}")


@click.command(epilog="\b\nExample:\n  customtools-mcp disable git_commit\n")
@options.tool_name
@options.config
def disable(name: str, config: tuple[Path, ...]) -> None:
    """Hide a tool from clients, and keep its definition."""
    from customtools_mcp.catalog.editing import set_enabled

    tell(f"{name} is disabled in {set_enabled(options.load(config), name, Host.current().folders, enabled=False)}")


@click.command(epilog="\b\nExample:\n  customtools-mcp remove git_commit\n")
@options.tool_name
@options.config
def remove(name: str, config: tuple[Path, ...]) -> None:
    """Delete a tool's definition."""
    from customtools_mcp.catalog.editing import remove_tool

    tell(f"Removed {name} from {remove_tool(options.load(config), name, Host.current().folders)}")
