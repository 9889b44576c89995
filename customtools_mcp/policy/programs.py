"""Finding a program. A bare name is looked up on the child's PATH, and never in the working directory."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from customtools_mcp.definitions.command_lines import advice_on
from customtools_mcp.definitions.documents import Definition
from customtools_mcp.failures import Code, Failure
from customtools_mcp.paths import is_within

_RUNNABLE_ON_WINDOWS = (".com", ".exe", ".bat", ".cmd")
TOOLKIT_PREFIXES = ("project:", "bundled:")


class NotFound(Failure):
    """A program is in none of the folders that were searched."""

    def __init__(self, summary: str, folders: Iterable[str], hint: str | None = None) -> None:
        message = f"{summary}. Looked in: {os.pathsep.join(folders)}"
        super().__init__(Code.EXECUTABLE_NOT_FOUND, message, hint)
        self.summary = summary


def locate(program: str, definition: Definition, env: Mapping[str, str]) -> str:
    """Return the absolute path of a program as its definition names it."""
    if not os.path.dirname(program):
        return first_found((program,), env)
    path = os.path.normpath(program) if os.path.isabs(program) else definition.beside_file(program)
    found = runnable(path, env)
    if found:
        return found
    if os.path.isfile(path):
        raise Failure(Code.SPAWN_FAILED, f"{path} is not executable", "Run chmod +x on it, or use mode script.")
    message = f"there is no program at {path}"
    first, *rest = program.split()
    if rest and runnable(definition.beside_file(first), env):
        hint = advice_on(program, "Name the program alone, as `{program}`, and put the rest in `args: [{pieces}]`.")
        raise Failure(Code.EXECUTABLE_NOT_FOUND, message, hint)
    raise Failure(Code.EXECUTABLE_NOT_FOUND, message)


def is_installed(program: str, definition: Definition, env: Mapping[str, str]) -> bool:
    try:
        locate(program, definition, env)
    except Failure:
        return False
    return True


def places_of(program: str, definition: Definition, env: Mapping[str, str]) -> list[str]:
    """Return where `locate` looks: each folder, and the program's path in it."""
    if os.path.dirname(program):
        path = definition.beside_file(program)
        return [os.path.dirname(path), path]
    return [place for folder in search_path(env) for place in (folder, folder + os.sep + program)]


def declared_files(definition: Definition, env: Mapping[str, str], workspace: str) -> Iterator[str]:
    """Yield a tool's script and programs, and where in the workspace a namesake would be found."""
    tool = definition.tool
    if tool.script:
        yield definition.beside_file(tool.script)
    shell = "pwsh" if tool.mode == "powershell" else tool.mode
    for program in [tool.executable or tool.interpreter or shell, *tool.approval_preview[:1]]:
        if not program.startswith(TOOLKIT_PREFIXES):
            yield from files_of(program, definition, env, workspace)


def files_of(program: str, definition: Definition, env: Mapping[str, str], workspace: str) -> Iterator[str]:
    """Yield a program's file, and where in the workspace a namesake would be found before it."""
    if os.path.dirname(program):
        path = definition.beside_file(program)
        yield runnable(path, env) or path
        return
    for folder in search_path(env):
        path = os.path.join(folder, program)
        found = runnable(path, env)
        if found:
            yield found
            return
        if is_within(path, workspace):
            yield path


def first_found(names: tuple[str, ...], env: Mapping[str, str]) -> str:
    for name in names:
        found = on_path(name, env)
        if found:
            return found
    raise NotFound(f"`{names[0]}` was not found on PATH", search_path(env))


def on_path(name: str, env: Mapping[str, str]) -> str | None:
    for folder in search_path(env):
        found = runnable(folder + os.sep + name, env)
        if found:
            return found
    return None


def search_path(env: Mapping[str, str]) -> tuple[str, ...]:
    return _absolute_folders(env.get("PATH", os.defpath))


@lru_cache(maxsize=64)
def _absolute_folders(path: str) -> tuple[str, ...]:
    folders = (folder.strip('"') for folder in path.split(os.pathsep))
    return tuple(folder.rstrip(os.sep) for folder in folders if os.path.isabs(folder))


def runnable(path: str, env: Mapping[str, str]) -> str | None:
    if sys.platform == "win32":
        return _runnable_on_windows(path, env)
    return path if os.access(path, os.X_OK) and os.path.isfile(path) else None


def _runnable_on_windows(path: str, env: Mapping[str, str]) -> str | None:
    path = os.path.normpath(path)  # cmd.exe reads a forward slash in its own path as a switch.
    candidates = [path]
    if not path.lower().endswith(_RUNNABLE_ON_WINDOWS):
        listed = env.get("PATHEXT", "").lower().split(";")
        endings = [each for each in listed if each in _RUNNABLE_ON_WINDOWS]
        candidates = [path + ending for ending in endings or _RUNNABLE_ON_WINDOWS]
    for candidate in candidates:
        # Not isfile: a Store app's alias is a reparse point that can be run but not followed.
        if os.path.lexists(candidate) and not os.path.isdir(candidate):
            return candidate
    return None
