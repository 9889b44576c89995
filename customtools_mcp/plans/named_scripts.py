"""The scripts that protected files name. A hook is no safer than what it calls."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping

from customtools_mcp.plans.project_code import Reading
from customtools_mcp.plans.protected import DEPENDENCY_FOLDERS, entries_of, protected_in
from customtools_mcp.plans.repositories import Repository, read_small

# JSON, TOML and YAML alike: a `command`, and the `args` that go with it.
_STRING = r'"(?:[^"\\]|\\.)*"'
_SETTING = re.compile(rf'\b(command|args|entry|run)"?\s*[:=]\s*(\[(?:{_STRING}|[^]"])*\]|{_STRING}|.*)')
_SETTINGS_ENDINGS = (".json", ".jsonc", ".toml", ".yaml", ".yml")
_RUN_ON_REQUEST = ("tasks.json", "launch.json")
_SCRIPT_ENDINGS = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".ps1")
# Package managers must be able to make these anew.
_INSTALLED = {*DEPENDENCY_FOLDERS, ".venv", "venv"}


def run_by_git(repository: Repository, environ: Mapping[str, str]) -> Iterator[str]:
    """Besides its own files: what its config names, and what its hooks lead to or call."""
    named = list(repository.named_files(environ))
    yield from named
    for folder in (os.path.join(repository.common_folder, "hooks"), *named):
        for hook in entries_of(folder):
            if hook.is_symlink():
                yield hook.path
            if not hook.name.endswith(".sample"):
                yield from _called_by(read_small(hook.path), repository.top)


def run_by_settings(project: str) -> Iterator[str]:
    """The servers and hooks that a project's settings start by themselves."""
    for path in protected_in(project):
        for file in [path, *(entry.path for entry in entries_of(path))]:
            name = os.path.basename(file)
            if name.startswith(".envrc") or os.path.basename(path) == ".husky":
                yield from _called_by(read_small(file), project)
            elif name.endswith(_SETTINGS_ENDINGS) and name not in _RUN_ON_REQUEST:
                for command in _commands_in(read_small(file)):
                    yield from _called_by(command, project)
                    scripts = (word for word in command.split() if word.endswith(_SCRIPT_ENDINGS))
                    yield from _own_files((os.path.join(project, word) for word in scripts), project)


def _commands_in(settings: str) -> list[str]:
    commands = [""]
    for key, value in _SETTING.findall(settings):
        strings = [re.sub(r"\\(.)", r"\1", each[1:-1]) for each in re.findall(_STRING, value)]
        if value.startswith("["):
            text = shlex.join(strings)
        else:
            text = strings[0] if value.startswith('"') and strings else value
        if key == "args":
            commands[-1] += f" {text}"
        else:
            commands.append(text)
    return commands


def _called_by(source: str, project: str) -> Iterator[str]:
    reading = Reading(project, {"PATH": ""})
    reading.source(source)
    return _own_files(reading.paths, project)


def _own_files(paths: Iterable[str], project: str) -> Iterator[str]:
    for path in map(os.path.normpath, paths):
        if os.path.isfile(path) and _INSTALLED.isdisjoint(path.removeprefix(project).split(os.sep)):
            yield path
