"""What confinement a call is to have."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.model import SandboxSetting
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.state.host import Host

if TYPE_CHECKING:
    from customtools_mcp.plans.plan import Invocation


class Policy(NamedTuple):
    mode: SandboxSetting
    network: bool
    writable: tuple[str, ...]


class Policies:
    def __init__(self, served: Mapping[str, Definition], workspace: Workspace, host: Host) -> None:
        self._served = served
        self._workspace = workspace
        self._host = host

    def of(self, definition: Definition, invocation: "Invocation", env: Mapping[str, str]) -> Policy | None:
        """None is unconfined."""
        tool = definition.tool
        if tool.sandbox == "danger-full-access":
            return None if tool.network else Policy(tool.sandbox, False, (os.path.abspath(os.sep),))
        if tool.sandbox == "read-only":
            return Policy(tool.sandbox, tool.network, ())
        # These stay unresolved, so that the sandbox can see a symlink that an earlier call may have planted.
        workspace = self._workspace.boundary(".")
        roots = (os.path.abspath(os.path.join(workspace, os.path.expanduser(root))) for root in tool.writable_roots)
        return Policy(tool.sandbox, tool.network, (workspace, *roots))
