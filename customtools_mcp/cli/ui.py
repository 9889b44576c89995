"""`ui`."""

import click

from customtools_mcp.cli import options
from customtools_mcp.cli.choice import Choice
from customtools_mcp.cli.printing import show, tell


@click.command(
    epilog="""\b
Examples:
  customtools-mcp ui
  customtools-mcp ui --config tools.yaml --port 8700 --no-open
"""
)
@options.definitions
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    help="The port on 127.0.0.1. Default: the last one, or a free one.",
)
@click.option("--no-open", is_flag=True, help="Print the link without opening a browser.")
def ui(choice: Choice, port: int, no_open: bool) -> None:
    """Edit the tools in a browser."""
    import threading
    import webbrowser

    from customtools_mcp.page.web_server import serve_page

    def announce(url: str) -> None:
        show(url)
        tell("The link works once. Press Ctrl+C to stop the page.")
        if not no_open:  # Opening can block until the browser exits.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    serve_page(choice.sources, choice.workspace(), choice.host, port, announce)
