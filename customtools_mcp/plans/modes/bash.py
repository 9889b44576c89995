"""Mode `bash`: a fixed command, with the values in "$@"."""

import ntpath
import re
import sys
from collections.abc import Iterator, Mapping, Sequence

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.model import Tool
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.modes.cmd import batch_program_quoting
from customtools_mcp.plans.plan import Invocation
from customtools_mcp.policy.programs import NotFound, first_found, locate, on_path, runnable, search_path

# Here `bash` is the WSL launcher or its Store alias, which would run the command in another operating system.
_NOT_A_REAL_BASH = re.compile(r"(?i)\\(?:system32|sysnative|syswow64|windowsapps)$")
_INSTALLATIONS = (
    ("PROGRAMFILES", "Git"),
    ("PROGRAMW6432", "Git"),
    ("PROGRAMFILES(X86)", "Git"),
    ("USERPROFILE", r"scoop\apps\git\current"),
    ("USERPROFILE", r"scoop\apps\msys2\current"),
    ("LOCALAPPDATA", r"Programs\Git"),
    ("MSYS2_ROOT", ""),
)
_LONGEST_MSYS_WORD = 8000  # Its runtime silently cuts a quoted word at about 8192.


def lead(tool: Tool) -> list[str]:
    return [tool.executable or "bash", "-c", tool.command or "", "custom-tool"]


def invoke(definition: Definition, args: list[str], env: Mapping[str, str]) -> Invocation:
    tool = definition.tool
    bash = locate(tool.executable, definition, env) if tool.executable else find_bash(env)
    argv = (bash, *lead(tool)[1:], *args)
    if sys.platform != "win32":
        return Invocation(argv)
    if max(map(len, argv)) > _LONGEST_MSYS_WORD:
        message = f"on Windows, bash takes at most {_LONGEST_MSYS_WORD} characters in its command or in one argument"
        raise Failure(Code.INVALID_ARGUMENT, message, "Put long text in a file, or pass it on stdin.")
    quoting = batch_program_quoting(argv, env) or msys_quoting
    return Invocation(argv, _own_programs(bash, env), quoting=quoting)


def _own_programs(bash: str, env: Mapping[str, str]) -> dict[str, str]:
    r"""Git's bin\bash.exe puts `ls` and the rest on PATH. The one in usr\bin leaves that to a login profile."""
    folder = ntpath.dirname(bash)
    if not folder.lower().endswith(r"\usr\bin"):
        return {}
    return {"PATH": f"{folder};{env.get('PATH', '')}"}


def find_bash(env: Mapping[str, str]) -> str:
    if sys.platform != "win32":
        return first_found(("bash",), env)
    folders = list(_folders_on_windows(env))
    for folder in folders:
        found = runnable(rf"{folder}\bash.exe", env)
        if found:
            return found
    hint = "Install Git for Windows, or set `executable` to a bash.exe."
    raise NotFound("no real bash was found (WSL's launcher doesn't count)", folders, hint)


def _folders_on_windows(env: Mapping[str, str]) -> Iterator[str]:
    for folder in search_path(env):
        if not _NOT_A_REAL_BASH.search(ntpath.normpath(folder)):
            yield folder
    roots = []
    git = on_path("git", env)
    if git:  # It is in cmd, bin or mingw64\bin.
        above = ntpath.dirname(ntpath.dirname(git))
        roots += [above, ntpath.dirname(above)]
    for variable, below in _INSTALLATIONS:
        if env.get(variable):
            roots.append(ntpath.join(env[variable], below))
    for root in [*roots, r"C:\msys64"]:
        yield from (ntpath.join(root, "bin"), ntpath.join(root, "usr", "bin"))


def msys_quoting(argv: Sequence[str]) -> str:
    """MSYS programs split their own command line, and expand *, {} and ' in whatever isn't in double quotes."""

    def quoted(word: str) -> str:
        # Backslashes are read by other rules in a word that opens like a drive or a share. An empty '' hides that.
        opening = "''" if re.match(r".:|\\", word) else ""
        escaped = re.sub(r'([\\"])', r"\\\1", word)
        return f'{opening}"{escaped}"'

    return " ".join([f'"{argv[0]}"', *map(quoted, argv[1:])])
