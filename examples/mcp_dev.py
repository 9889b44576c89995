"""Serves declared tools through the MCP SDK's own commands. From the top of this repository:

    mcp dev examples/mcp_dev.py    # in the Inspector
    mcp run examples/mcp_dev.py    # on stdio

The tools are those of the tools.yaml beside this file, and they work in the current folder.
Never add `--with customtools-mcp`: this project is not on PyPI, so that would fetch someone else's package.
"""

from pathlib import Path
from typing import Any

from mcp.server import MCPServer

from customtools_mcp.definitions.sources import Sources
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.server.serve_options import Options
from customtools_mcp.server.stdio.alone import serve_stdio
from customtools_mcp.state.host import Host


class DeclaredTools(MCPServer):
    """Those commands accept only an MCPServer, and all they do with it is call `run`."""

    def run(self, transport: str = "stdio", **_options: Any) -> None:
        if transport != "stdio":
            raise SystemExit("This file serves stdio. For HTTP, run `customtools-mcp serve --http`.")
        host = Host.current()
        sources = Sources.choose([Path(__file__).with_name("tools.yaml")], host)
        serve_stdio(Options(sources, Workspace.choose(None, host), host))


server = DeclaredTools("customtools-mcp")
