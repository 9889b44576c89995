"""Mode `script`: an interpreter, a script, and then the pieces."""

import os
from collections.abc import Mapping

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.model import Tool
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.modes import executable, powershell
from customtools_mcp.plans.plan import Invocation


def lead(tool: Tool) -> list[str]:
    return [*executable.lead(tool), *_options(tool), tool.script or ""]


def invoke(definition: Definition, args: list[str], env: Mapping[str, str]) -> Invocation:
    script = definition.beside_file(str(definition.tool.script))
    if not (os.path.isfile(script) and os.access(script, os.R_OK)):
        raise Failure(Code.SCRIPT_UNAVAILABLE, f"there is no readable script at {script}")
    invocation = executable.invoke(definition, [*_options(definition.tool), script, *args], env)
    return invocation._replace(script=script)


def _options(tool: Tool) -> list[str]:
    if not powershell.is_powershell(tool.interpreter or ""):
        return []
    # Without -File, Windows PowerShell would run the script's arguments as code.
    return [*powershell.start_up_options(tool), "-File"]
