"""The `serve` command, over stdio or HTTP."""

import os
from pathlib import Path

import click

from customtools_mcp import NAME
from customtools_mcp.cli import options
from customtools_mcp.cli.printing import tell
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.failures import Refusal
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.server.serve_options import Options
from customtools_mcp.state.host import Host

DEFAULT_PORT = 8765


@click.command(
    epilog="""\b
Examples:
  customtools-mcp serve --config tools.yaml --workspace ~/project
  customtools-mcp serve --shared
  customtools-mcp serve --http 9000
"""
)
@options.config
@click.option(
    "--workspace",
    # It is checked later, since in the daemon it is relative to another process's folder.
    type=click.Path(path_type=Path),
    metavar="DIRECTORY",
    help="The folder that tools work in. Default: the current one.",
)
@click.option("--shared", is_flag=True, help="Serve through the workspace's daemon, which keeps its jobs.")
@click.option("--trust-edits", is_flag=True, help="Run changed tools in the workspace without asking first.")
@click.option(
    "--allow-unconfined",
    is_flag=True,
    help="Where the sandbox is missing or partial, run tools without asking first. It is for CI.",
)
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
    config: tuple[Path, ...],
    workspace: Path | None,
    shared: bool,
    trust_edits: bool,
    allow_unconfined: bool,
    http: str | None,
    no_auth: bool,
    allow_host: tuple[str, ...],
) -> None:
    """Serve the tools to an MCP client."""
    # With --shared, `__main__` has tried the daemon already, so this process serves alone.
    chosen = _options(config, workspace, trust_edits, allow_unconfined, Host.current())
    problem = chosen.host.folders.write_problem()
    if problem:
        tell(f"{NAME}: {problem}")
    if http is not None:
        if shared:
            raise click.UsageError("--shared goes with stdio; an HTTP server is shared by its clients as it is")
        _serve_http(chosen, http, no_auth, allow_host)
        return
    if no_auth or allow_host:
        raise click.UsageError("--no-auth and --allow-host go with --http")
    from customtools_mcp.server.stdio.alone import serve_stdio

    if os.isatty(0):
        tell("Serving MCP on stdio, and waiting for a client. `customtools-mcp install` sets one up; Ctrl+C stops.")
    serve_stdio(chosen)


def shared_options(arguments: list[str], host: Host) -> Options | None:
    """Parse a front's command line. Return None if `serve` would refuse it."""
    try:
        given = serve.make_context("serve", arguments, help_option_names=[]).params
        if given["http"] is not None or given["no_auth"] or given["allow_host"]:
            return None
        trust_edits, allow_unconfined = given["trust_edits"], given["allow_unconfined"]
        return _options(given["config"], given["workspace"], trust_edits, allow_unconfined, host)
    except (click.ClickException, Refusal, OSError):
        return None


def parse_address(address: str) -> tuple[str, int]:
    """Split `--http`'s value into an interface and a port."""
    interface, _, port = address.rpartition(":")
    if "/" in interface or not (port.isdecimal() and int(port) < 65536):
        raise click.BadParameter(f"{address!r} is not [HOST:]PORT", param_hint="--http")
    return interface.strip("[]") or "127.0.0.1", int(port)


def _options(
    config: tuple[Path, ...],
    workspace: Path | None,
    trust_edits: bool,
    allow_unconfined: bool,
    host: Host,
) -> Options:
    if workspace is not None and not os.path.isdir(os.path.join(host.cwd, workspace)):
        raise click.BadParameter(f"{str(workspace)!r} is not a folder", param_hint="--workspace")
    sources = Sources.choose(config, host)
    for path in sources.paths:
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise Refusal(f"{path} is not a file or a folder, so it can't be read again when it changes")
    return Options(sources, Workspace.choose(workspace, host), host, trust_edits, allow_unconfined)


def _serve_http(chosen: Options, address: str, no_auth: bool, allowed_hosts: tuple[str, ...]) -> None:
    from customtools_mcp.state.token import bearer_token
    from customtools_mcp.web.gate import authority, is_loopback, listen

    interface, port = parse_address(address)
    if no_auth and not is_loopback(interface):
        raise click.UsageError(f"--no-auth is refused on {interface}: anyone who can reach it could run your tools")
    token = None if no_auth else bearer_token(chosen.host)
    with listen(interface, port) as listener:
        from customtools_mcp.server.http.application import PATH, serve_http

        here = authority(interface, listener.getsockname()[1])
        url = f"http://{here}{PATH}"
        advice = " (`customtools-mcp token` prints the bearer token)" if token else ""
        tell(f"Serving MCP at {url}{advice}")
        hosts = list(allowed_hosts)
        if interface not in ("0.0.0.0", "::"):
            hosts.append(here)
        serve_http(chosen, listener, url, token, hosts)
