"""Asking git about a repository without running any program that the repository names."""

import os
import posixpath
import re
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

NO_HOOKS = ("-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null")
PLAIN_NAMES = ("-c", "core.quotePath=false")
HOOK_KEYS = r"^hook\..*\.event$"
PROGRAM_KEYS = r"^(filter|hook)\..*\.(clean|smudge|process|event|required)$"
# A partial clone would fetch what it lacks, by the repository's own ssh command.
_NO_FETCHING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "no_protocol", "LC_ALL": "C"}
_NAMES_A_PROGRAM = re.compile(r"(filter|hook|merge|lfs\.extension)\..*\.(clean|smudge|process|event|driver|required)")
_GIT_LFS = {
    ("filter.lfs.clean", "git-lfs clean -- %f"),
    ("filter.lfs.smudge", "git-lfs smudge -- %f"),
    ("filter.lfs.smudge", "git-lfs smudge --skip -- %f"),
    ("filter.lfs.process", "git-lfs filter-process"),
    ("filter.lfs.process", "git-lfs filter-process --skip"),
    ("filter.lfs.required", "true"),
}


def read(*arguments: str, may_fail: bool = False) -> str:
    return os.fsdecode(output_of(arguments, may_fail=may_fail))


def output_of(arguments: Sequence[str], *, may_fail: bool = False, stdin: bytes = b"") -> bytes:
    env = {**os.environ, **_NO_FETCHING, "BLANK": "", "GIT_OPTIONAL_LOCKS": "0"}
    done = subprocess.run(["git", *NO_HOOKS, *arguments], env=env, input=stdin, capture_output=True)
    if done.returncode and not may_fail:
        sys.exit(done.stderr.decode(errors="replace").strip())
    return done.stdout


def blanking(pattern: str) -> list[str]:
    """Return the options that empty each matching setting. They need the variable BLANK."""
    keys = read("config", "--name-only", "--get-regexp", pattern, may_fail=True)
    return [f"--config-env={key}=BLANK" for key in keys.split("\n") if key]


def own_programs() -> dict[str, str]:
    """Return the settings by which the repository names a program, each with a harmless value.

    That is the user's own value, if there is one. Git LFS's usual settings don't count, as the
    repository doesn't choose that program.
    """
    fields = read("config", "-z", "--show-scope", "--list").split("\0")[:-1]
    users: dict[str, str] = {}
    found = {}
    for scope, entry in zip(fields[::2], fields[1::2], strict=True):
        key, _, value = entry.partition("\n")
        if scope in ("system", "global") and key.startswith("filter."):
            users[key] = value
        elif _NAMES_A_PROGRAM.fullmatch(key) and (key, value) not in _GIT_LFS:
            found[key] = users.get(key, "")
    return found


def switch_off(settings: Mapping[str, str]) -> list[str]:
    """Return the options that give each setting its value. `-c` can't spell every name."""
    options = []
    for number, (key, value) in enumerate(settings.items()):
        variable = "BLANK"  # On Windows, only a child's environment can hold an empty value.
        if value:
            variable = f"SETTING_{number}"
            os.environ[variable] = value
        options.append(f"--config-env={key}={variable}")
    return options


def filters_among(keys: Iterable[str]) -> str:
    """Return the names of the filters that these settings belong to, as a list for a person."""
    names = set()
    for key in keys:
        if key.startswith(("filter.", "lfs.")):
            names.add(key.removeprefix("filter.").rpartition(".")[0])
    return ", ".join(sorted(names))


class FileChange(NamedTuple):
    """A line of `git status`."""

    staged: str
    unstaged: str
    path: str  # From the current folder. That of a repository that isn't tracked ends in a slash.

    @property
    def is_conflict(self) -> bool:
        letters = self.staged + self.unstaged
        return "U" in letters or letters in ("AA", "DD")


def changes(pathspecs: Sequence[str], options: Sequence[str], *, untracked: bool) -> list[FileChange]:
    """It never looks into a submodule, which would run that repository's filters."""
    prefix = read("rev-parse", "--show-prefix").removesuffix("\n")
    status = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty"]
    status.append("--untracked-files=all" if untracked else "--untracked-files=no")
    found = []
    for line in read(*options, *status, "--", *pathspecs).split("\0")[:-1]:
        path = posixpath.relpath(f"/{line[3:]}", f"/{prefix}")
        found.append(FileChange(line[0], line[1], path + "/" if line.endswith("/") else path))
    return found


def literal(path: str, magic: str = "literal") -> str:
    return f":({magic}){path.replace(os.sep, '/')}"
