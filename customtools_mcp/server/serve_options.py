"""What one `serve` command asks for, whether its own process serves it or the daemon."""

from typing import NamedTuple

from customtools_mcp.definitions.sources import Sources
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.host import Host


class Options(NamedTuple):
    sources: Sources
    workspace: Workspace
    host: Host
    trust_edits: bool = False
    allow_unconfined: bool = False
