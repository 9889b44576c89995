"""Finds the scripts that stand as a hook's or a server's own command, which are protected too.

A command's script is its first word, or else the first word after an interpreter and its options.
The other arguments are data, and what the script calls in turn is not followed.
"""

import json
import os
import re
import shlex
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from customtools_mcp.definitions.reading import Unreadable, parse
from customtools_mcp.paths import entries_of, read_small
from customtools_mcp.policy.protected import DEPENDENCY_FOLDERS, protected_in
from customtools_mcp.policy.repositories import Repository

# The words that may stand before a script: interpreters, launchers, options and assignments.
_BEFORE_A_SCRIPT = re.compile(
    r"""(.*/bin/)?(sh|bash|dash|zsh|pwsh|python[\d.]*|node|tsx|deno|bun|ruby|perl|php|env)
      | uv|poetry|npx|run|exec|if|then|else|\.|source|source_env|source_env_if_exists
      | -.* | \w+=.*""",
    re.VERBOSE,
)
_END_OF_A_COMMAND = re.compile(r"[;&|\n]")
_COMMENT_LINE = re.compile(r"^\s*#.*", re.MULTILINE)
_VARIABLE = re.compile(r"\$\([^()]*\)|\$\{[^{}]*\}|\$\w+")
_JSON_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//.*|/\*[\s\S]*?\*/')
_JSON_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*")|,(?=\s*[]}])')

_COMMAND_KEYS = ("command", "entry", "run")
_SETTINGS_ENDINGS = (".json", ".jsonc", ".toml", ".yaml", ".yml")
_RUN_ON_REQUEST = ("tasks.json", "launch.json")
# Package managers must be able to make these anew.
_INSTALLED = {*DEPENDENCY_FOLDERS, ".venv", "venv"}


def run_by_git(repository: Repository, environ: Mapping[str, str]) -> Iterator[str]:
    """Yield what a repository's config names, and the scripts that its hooks link to or run."""
    named = list(repository.named_files(environ))
    yield from named
    for folder in (os.path.join(repository.common_folder, "hooks"), *named):
        for hook in entries_of(folder):
            if hook.is_symlink():
                yield hook.path
            if not hook.name.endswith(".sample"):
                yield from _run_by_shell_script(hook.path, repository.top)


def run_by_settings(project: str) -> Iterator[str]:
    """Yield the scripts of the servers and hooks that a project's settings start by themselves."""
    for path in protected_in(project):
        files = [entry.path for entry in entries_of(path)] or [path]
        for file in files:
            name = os.path.basename(file)
            if name.startswith(".envrc") or os.path.basename(path) == ".husky":
                yield from _run_by_shell_script(file, project)
            elif name.endswith(_SETTINGS_ENDINGS) and name not in _RUN_ON_REQUEST:
                scripts = _scripts_in_settings(name, read_small(file))
                yield from _existing(scripts, project, project)


def _run_by_shell_script(file: str, project: str) -> Iterator[str]:
    scripts = _scripts_in_source(read_small(file))
    yield from _existing(scripts, project, project)
    yield from _existing(scripts, os.path.dirname(file), project)  # As in "$(dirname "$0")/check".


def _existing(scripts: Iterable[str], folder: str, project: str) -> Iterator[str]:
    for script in scripts:
        path = os.path.normpath(os.path.join(folder, os.path.expanduser(script)))
        if os.path.isfile(path) and _INSTALLED.isdisjoint(path.removeprefix(project).split(os.sep)):
            yield path


@lru_cache(maxsize=64)
def _scripts_in_source(source: str) -> list[str]:
    """Return each command's script. A variable in its path is taken for the current folder."""
    source = _COMMENT_LINE.sub("", source.replace("\0", "").replace("\\\n", " "))
    scripts = []
    for command in _END_OF_A_COMMAND.split(_VARIABLE.sub(".", source)):
        try:
            words = shlex.split(command)
        except ValueError:  # A quotation that goes on past this command.
            words = command.split()
        for word in words:
            if not _BEFORE_A_SCRIPT.fullmatch(word):
                scripts.append(word)
                break
            if word.startswith("-") and word == words[0]:  # The rest of an earlier line.
                break
    return scripts


@lru_cache(maxsize=64)
def _scripts_in_settings(name: str, text: str) -> list[str]:
    try:
        commands = list(_commands_in(_parsed(name, text)))
    except (ValueError, RecursionError, Unreadable):  # Its own reader will start nothing either.
        return []
    return _scripts_in_source("\n".join(commands))


def _parsed(name: str, text: str) -> object:
    if name.endswith(".toml"):
        return tomllib.loads(text)
    if name.endswith((".yaml", ".yml")):
        return parse(text).root
    return json.loads(_JSON_LAST_COMMA.sub(r"\1", _JSON_COMMENT.sub(r"\1", text)))


def _commands_in(settings: object) -> Iterator[str]:
    """Yield each command line at any depth, with the `args` that stand beside it."""
    if isinstance(settings, list):
        for item in settings:
            yield from _commands_in(item)
    elif isinstance(settings, dict):
        for key, value in settings.items():
            if key in _COMMAND_KEYS and isinstance(value, str | list):
                yield f"{_as_source(value)} {_as_source(settings.get('args', ''))}"
            else:
                yield from _commands_in(value)


def _as_source(value: object) -> str:
    return shlex.join(map(str, value)) if isinstance(value, list) else str(value)
