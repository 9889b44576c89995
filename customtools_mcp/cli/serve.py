"""`serve`."""

import os
from pathlib import Path

import click

from customtools_mcp.cli import options
from customtools_mcp.cli.output import tell
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.failures import Refusal
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.state.host import Host

DEFAULT_PORT = 8765


@click.command(
    epilog="""\b
Examples:
  customtools-mcp serve --config tools.yaml --workspace ~/project
  customtools-mcp serve --http 9000
"""
)
@options.config
@options.workspace
@click.option(
    "--http",
    metavar="[[HOST:]PORT]",
    is_flag=False,
    flag_value=str(DEFAULT_PORT),
    help=f"Serve Streamable HTTP at /mcp instead of stdio. Default: 127.0.0.1:{DEFAULT_PORT}; port 0 picks a free one.",
)
@click.option("--no-auth", is_flag=True, help="Ask for no bearer token. Only on loopback.")
@click.option(
    "--allow-host", multiple=True, metavar="HOST[:PORT]", help="Another Host header to accept, as of a proxy."
)
def serve(
    config: tuple[Path, ...], workspace: Path | None, http: str | None, no_auth: bool, allow_host: tuple[str, ...]
) -> None:
    """Serve the tools to an MCP client."""
    host = Host.current()
    sources = Sources.choose(config, host)
    for path in sources.paths:
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise Refusal(f"{path} is not a file or a folder, so it can't be read again when it changes")
    if http is not None:
        return _serve_http(sources, Workspace.choose(workspace, host), host, http, no_auth, allow_host)
    if no_auth or allow_host:
        raise click.UsageError("--no-auth and --allow-host go with --http")
    from customtools_mcp.server.stdio import serve_stdio

    if os.isatty(0):
        tell("Serving MCP on stdio, and waiting for a client. `customtools-mcp install` sets one up; Ctrl+C stops.")
    return serve_stdio(sources, Workspace.choose(workspace, host), host)


def _serve_http(
    sources: Sources, workspace: Workspace, host: Host, address: str, no_auth: bool, hosts: tuple[str, ...]
) -> None:
    from customtools_mcp.state.token import bearer_token
    from customtools_mcp.web.gate import authority, is_loopback, listen

    interface, _, port = address.rpartition(":")
    interface = interface.strip("[]") or "127.0.0.1"
    if not (port.isdecimal() and int(port) < 65536):
        raise click.BadParameter(f"{address!r} is not [HOST:]PORT", param_hint="--http")
    if no_auth and not is_loopback(interface):
        raise click.UsageError(f"--no-auth is refused on {interface}: anyone who can reach it could run your tools")
    token = None if no_auth else bearer_token(host)
    with listen(interface, int(port)) as listener:
        from customtools_mcp.server.http import PATH, serve_http

        here = authority(interface, listener.getsockname()[1])
        url = f"http://{here}{PATH}"
        tell(f"Serving MCP at {url}" + (" (`customtools-mcp token` prints the bearer token)" if token else ""))
        is_everywhere = interface in ("0.0.0.0", "::")
        serve_http(sources, workspace, host, listener, url, token, [*hosts, *([] if is_everywhere else [here])])
