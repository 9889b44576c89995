"""One small module for each mode, behind one interface."""

from collections.abc import Mapping
from typing import Protocol

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.model import Mode, Tool
from customtools_mcp.plans.modes import bash, cmd, executable, powershell, script
from customtools_mcp.plans.plan import Invocation


class ModeModule(Protocol):
    def lead(self, tool: Tool, /) -> list[str]:
        """The elements that come before the pieces, with the program as the definition names it."""

    def invoke(self, definition: Definition, args: list[str], env: Mapping[str, str], /) -> Invocation:
        """What really runs, given the filled pieces and the child's environment."""


MODES: dict[Mode, ModeModule] = {
    "executable": executable,
    "script": script,
    "bash": bash,
    "powershell": powershell,
    "cmd": cmd,
}
