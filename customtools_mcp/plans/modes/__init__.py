"""One small module for each mode. Each turns a definition and its filled argv pieces into an Invocation."""

from collections.abc import Callable, Mapping

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.model import Mode
from customtools_mcp.plans.modes import bash, cmd, powershell, program
from customtools_mcp.plans.plan import Invocation

MODES: dict[Mode, Callable[[Definition, list[str], Mapping[str, str]], Invocation]] = {
    "executable": program.invoke_executable,
    "script": program.invoke_script,
    "bash": bash.invoke,
    "powershell": powershell.invoke,
    "cmd": cmd.invoke,
}
