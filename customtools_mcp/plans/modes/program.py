"""Modes `executable` and `script`."""

import os
import sys
from collections.abc import Mapping

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.modes.cmd import batch_program_quoting
from customtools_mcp.plans.plan import Invocation
from customtools_mcp.plans.programs import locate


def invoke_executable(definition: Definition, args: list[str], env: Mapping[str, str]) -> Invocation:
    return _invoke(str(definition.tool.executable), definition, args, env)


def invoke_script(definition: Definition, args: list[str], env: Mapping[str, str]) -> Invocation:
    script = definition.beside_file(str(definition.tool.script))
    if not (os.path.isfile(script) and os.access(script, os.R_OK)):
        raise Failure(Code.SCRIPT_UNAVAILABLE, f"there is no readable script at {script}")
    return _invoke(str(definition.tool.interpreter), definition, [script, *args], env)._replace(script=script)


def _invoke(name: str, definition: Definition, args: list[str], env: Mapping[str, str]) -> Invocation:
    program = locate(name, definition, env)
    is_java = os.path.basename(program).lower() in ("java", "java.exe")
    if is_java and definition.tool.defaults_to_utf8 and not _sets_java_encoding(args, env):
        args = ["-Dfile.encoding=UTF-8", *args]
    if sys.platform == "win32" and program.lower().endswith((".bat", ".cmd")):
        return Invocation((program, *args), quoting=batch_program_quoting([program, *args], env))
    return Invocation((program, *args))


def _sets_java_encoding(args: list[str], env: Mapping[str, str]) -> bool:
    options = [*args, env.get("JAVA_TOOL_OPTIONS", ""), env.get("JDK_JAVA_OPTIONS", "")]
    return any("-Dfile.encoding=" in option for option in options)
