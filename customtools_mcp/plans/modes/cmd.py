"""Mode `cmd`, and all else that has to get past cmd.exe.

cmd.exe parses its command line a second time, so command text never goes there: it goes into a batch file.
"""

import ntpath
import re
import sys
from collections.abc import Mapping, Sequence
from functools import partial

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.model import Tool
from customtools_mcp.definitions.shells import CmdShell
from customtools_mcp.definitions.values import brief
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.plan import BATCH_FILE, Batch, Invocation, Quoting
from customtools_mcp.policy.programs import first_found, locate, runnable

MAX_COMMAND_LINE = 8191

# No quoting keeps cmd.exe, or a `call` inside the script, from acting on these.
_UNQUOTABLE = re.compile(r'["%!^\r\n\x1a]')
_NEEDS_NO_QUOTES = re.compile(r"[\w#$*+\-./:?@\\]+", re.ASCII)
_NOT_FROM_THE_WORKING_DIRECTORY = {"NoDefaultCurrentDirectoryInExePath": "1"}


def lead(tool: Tool) -> list[str]:
    return [tool.executable or "cmd.exe", "/d", "/c", BATCH_FILE]


def invoke(definition: Definition, _args: list[str], env: Mapping[str, str]) -> Invocation:
    tool = definition.tool
    settings = definition.shell if isinstance(definition.shell, CmdShell) else CmdShell.model_construct()
    shell = locate(tool.executable, definition, env) if tool.executable else find_cmd(env)
    lines = ["@echo off"]
    if settings.set_code_page:
        # By its full path, or a chcp.bat in the working directory would run instead. It would also swallow stdin.
        lines.append(rf'"%SystemRoot%\System32\chcp.com" {settings.code_page} <nul >nul')
    if any(slot.target == "env" for slot in definition.slots):
        lines.append("setlocal EnableDelayedExpansion")
    lines += re.split(r"\r\n?|\n", str(tool.command).rstrip("\r\n"))
    folder = settings.script_dir and definition.beside_file(settings.script_dir)
    batch = Batch("".join(f"{line}\r\n" for line in lines).encode(), folder)
    variables = {} if definition.shell else _NOT_FROM_THE_WORKING_DIRECTORY
    return Invocation((shell, *lead(tool)[1:]), variables, batch, _batch_file_quoting)


def find_cmd(env: Mapping[str, str]) -> str:
    in_system_folder = ntpath.join(env.get("SYSTEMROOT", ""), "System32", "cmd.exe")
    for path in (env.get("COMSPEC", ""), in_system_folder):
        found = ntpath.isabs(path) and runnable(path, env)
        if found:
            return found
    return first_found(("cmd.exe",), env)


def check_directory(invocation: Invocation, cwd: str) -> None:
    """cmd.exe can't start on a share, and would run the command in the Windows folder instead."""
    if cwd.startswith("\\\\") and (invocation.batch or _is_batch_program(invocation.argv[0])):
        message = f"cmd.exe can't run in {cwd}, which is not on a local drive"
        raise Failure(Code.CWD_UNAVAILABLE, message, "Use a local folder, or PowerShell.")


def _is_batch_program(path: str) -> bool:
    return sys.platform == "win32" and path.lower().endswith((".bat", ".cmd"))


def _batch_file_quoting(argv: Sequence[str]) -> str:
    # cmd.exe strips one pair of quotes. The other keeps a folder with & or ( in its name whole.
    return f'"{argv[0]}" /d /c ""{argv[-1]}""'


def batch_program_quoting(argv: Sequence[str], env: Mapping[str, str]) -> Quoting | None:
    """For a .bat or .cmd program, how to start it so that it gets each word exactly. Fails if that can't be done."""
    if not _is_batch_program(argv[0]):
        return None
    quoting = partial(_batch_program_line, find_cmd(env))
    quoting(argv)  # To refuse now. It is done again at the start, when `file` pieces have their paths.
    return quoting


def _batch_program_line(cmd: str, argv: Sequence[str]) -> str:
    words = " ".join([f'"{argv[0]}"', *map(_batch_word, argv[1:])])
    line = f'"{cmd}" /d /e:on /v:off /s /c "{words}"'
    if len(line) > MAX_COMMAND_LINE:
        message = f"the arguments are over cmd.exe's limit of {MAX_COMMAND_LINE} characters"
        raise Failure(Code.INVALID_ARGUMENT, message)
    return line


def _batch_word(word: str) -> str:
    if _NEEDS_NO_QUOTES.fullmatch(word):
        return word
    # A backslash before the closing quote would escape it, for the program that the script hands %* to.
    if _UNQUOTABLE.search(word) or word.endswith("\\"):
        message = f"{brief(word)} can't reach a .bat or .cmd program unchanged"
        hint = 'Leave out ", %, !, ^, line breaks and a final backslash, which cmd.exe would interpret.'
        raise Failure(Code.INVALID_ARGUMENT, message, hint)
    return f'"{word}"'
