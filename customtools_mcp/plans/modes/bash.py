"""Mode `bash`: a fixed command, with the values in "$@"."""

import ntpath
import re
import sys
from collections.abc import Iterator, Mapping, Sequence

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.model import Tool
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.plan import Invocation
from customtools_mcp.plans.programs import first_found, locate, on_path, runnable, search_path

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


def lead(tool: Tool) -> list[str]:
    return [tool.executable or "bash", "-c", tool.command or "", "custom-tool"]


def invoke(definition: Definition, args: list[str], env: Mapping[str, str]) -> Invocation:
    tool = definition.tool
    bash = locate(tool.executable, definition, env) if tool.executable else find_bash(env)
    return Invocation((bash, *lead(tool)[1:], *args), quoting=msys_quoting)


def find_bash(env: Mapping[str, str]) -> str:
    if sys.platform != "win32":
        return first_found(("bash",), env)
    folders = list(_folders_on_windows(env))
    if found := next(filter(None, (runnable(ntpath.join(folder, "bash.exe"), env) for folder in folders)), None):
        return found
    message = f"no real bash was found (WSL's launcher doesn't count). Looked in: {';'.join(folders)}"
    raise Failure(Code.EXECUTABLE_NOT_FOUND, message, "Install Git for Windows, or set `executable` to a bash.exe.")


def _folders_on_windows(env: Mapping[str, str]) -> Iterator[str]:
    yield from (folder for folder in search_path(env) if not _NOT_A_REAL_BASH.search(ntpath.normpath(folder)))
    roots = []
    if git := on_path("git", env):  # It is in cmd, bin or mingw64\bin.
        roots += [above := ntpath.dirname(ntpath.dirname(git)), ntpath.dirname(above)]
    roots += [ntpath.join(env[variable], below) for variable, below in _INSTALLATIONS if env.get(variable)]
    for root in [*roots, r"C:\msys64"]:
        yield from (ntpath.join(root, "bin"), ntpath.join(root, "usr", "bin"))


def msys_quoting(argv: Sequence[str]) -> str:
    """MSYS programs split their own command line, and expand *, {} and ' in whatever isn't in double quotes."""

    def quoted(word: str) -> str:
        # A word that opens with a drive is read by other rules; an empty pair of quotes in front prevents that.
        return ('""' if word[1:2] == ":" else "") + '"' + re.sub(r'([\\"])', r"\\\1", word) + '"'

    return " ".join([f'"{argv[0]}"', *map(quoted, argv[1:])])
