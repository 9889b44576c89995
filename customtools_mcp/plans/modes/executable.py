"""Mode `executable`."""

import os
from collections.abc import Mapping

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.model import Tool
from customtools_mcp.plans.modes.cmd import batch_program_quoting
from customtools_mcp.plans.plan import Invocation
from customtools_mcp.policy.programs import locate


def lead(tool: Tool) -> list[str]:
    program = tool.executable or tool.interpreter or ""
    if os.path.basename(program).lower() not in ("java", "java.exe") or not tool.defaults_to_utf8:
        return [program]
    options = [*(piece.literal or "" for piece in tool.args), *tool.env.values()]
    is_overridden = any("-Dfile.encoding=" in option for option in options)
    return [program] if is_overridden else [program, "-Dfile.encoding=UTF-8"]


def invoke(definition: Definition, args: list[str], env: Mapping[str, str]) -> Invocation:
    program, *fixed = lead(definition.tool)
    argv = (locate(program, definition, env), *fixed, *args)
    return Invocation(argv, quoting=batch_program_quoting(argv, env))
