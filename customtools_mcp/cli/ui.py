"""`ui`."""

from pathlib import Path

import click

from customtools_mcp.cli import options
from customtools_mcp.cli.printing import show, tell
from customtools_mcp.state.host import Host


@click.command(
    epilog="""\b
Examples:
  customtools-mcp ui
  customtools-mcp ui --config tools.yaml --port 8700 --no-open
"""
)
@options.config
@options.workspace
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    help="The port on 127.0.0.1. Default: the last one, or a free one.",
)
@click.option("--no-open", is_flag=True, help="Print the link without opening a browser.")
def ui(config: tuple[Path, ...], workspace: Path | None, port: int, no_open: bool) -> None:
    """Edit the tools in a browser."""
    import threading
    import webbrowser

    from customtools_mcp.definitions.sources import Sources
    from customtools_mcp.page.web_server import serve_page
    from customtools_mcp.policy.workspace import Workspace

    def announce(url: str) -> None:
        show(url)
        tell("The link works once. Press Ctrl+C to stop the page.")
        if not no_open:  # Opening can block until the browser exits.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    host = Host.current()
    sources = Sources.choose(config, host)
    serve_page(sources, Workspace.choose(workspace, host), host, port, announce)
