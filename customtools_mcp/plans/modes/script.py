"""Mode `script`: an interpreter, a script, and then the pieces."""

import ntpath
import os
from collections.abc import Mapping

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.model import Tool
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.modes import executable
from customtools_mcp.plans.plan import Invocation


def lead(tool: Tool) -> list[str]:
    return [*executable.lead(tool), *_script_option(tool), tool.script or ""]


def invoke(definition: Definition, args: list[str], env: Mapping[str, str]) -> Invocation:
    script = definition.beside_file(str(definition.tool.script))
    if not (os.path.isfile(script) and os.access(script, os.R_OK)):
        raise Failure(Code.SCRIPT_UNAVAILABLE, f"there is no readable script at {script}")
    return executable.invoke(definition, [*_script_option(definition.tool), script, *args], env)._replace(script=script)


def _script_option(tool: Tool) -> list[str]:
    # Without it, Windows PowerShell would run the script's arguments as code.
    is_windows_powershell = ntpath.basename(tool.interpreter or "").lower() in ("powershell", "powershell.exe")
    return ["-File"] if is_windows_powershell else []
