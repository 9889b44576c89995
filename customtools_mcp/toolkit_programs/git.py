"""git's arguments for the calls that ask nobody, and so run no program that the repository names.

Most repositories name none, and git is then started directly. Wherever one might, a bundled
program first asks git what the config says.
"""

import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from customtools_mcp.paths import ancestors, is_within, read_small
from customtools_mcp.policy.repositories import Repository

VARIABLES = {
    # A partial clone would fetch what it lacks, by the repository's own ssh command.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "no_protocol",  # The same, before git 2.39.4.
    "GIT_OPTIONAL_LOCKS": "0",
}
_SETTINGS = (
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "status.submoduleSummary=false",
    "core.quotePath=false",
    "i18n.logOutputEncoding=UTF-8",
    "color.status=false",
    "blame.coloring=none",
    "advice.statusHints=false",
)
_SECTION_WITH_PROGRAMS = re.compile(r"(?i)\[(filter|hook|include|(lfs|merge)[^\]])")
_LONGEST_CONFIG = 100_000
_MOVES_THE_CONFIG = ("GIT_DIR", "GIT_COMMON_DIR")
# What a stopped rebase, am, merge, cherry-pick, revert or bisect leaves in the git folder.
_UNFINISHED = (
    "rebase-merge",
    "rebase-apply",
    "sequencer",
    "BISECT_LOG",
    "MERGE_HEAD",
    "MERGE_MSG",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
)
_HAS_A_TIME = re.compile(r"ago|hour|minute|second|now|\d{9}")


class GitCommand(NamedTuple):
    args: list[str]
    bundled: str | None = None  # The bundled program that takes them, if git itself doesn't.


def reading(args: Sequence[str], cwd: str, env: Mapping[str, str]) -> GitCommand:
    end = args.index("--") if "--" in args else len(args)
    words = [_from_midnight(word) for word in args[:end]]
    paths = list(args[end + 1 :])
    if words[:1] == ["status"] and is_unfinished(cwd, _UNFINISHED):
        words.append("--long")  # The short form has no word for it.
    if words[:1] != ["blame"]:  # It takes a file's name, and no pattern.
        paths = [_pathspec(path, cwd) for path in paths]
    whole = [*options(), *words, *args[end : end + 1], *paths]
    return GitCommand(whole, None if names_no_program(cwd, env) else "git-read")


def staging(paths: Sequence[str], cwd: str, env: Mapping[str, str], hidden: Sequence[str]) -> GitCommand:
    """Only a folder can hold what must be left out, or be a submodule with a config of its own."""
    are_files = all(os.path.isfile(os.path.join(cwd, path)) for path in paths)
    if are_files and names_no_program(cwd, env):
        return GitCommand([*options(), "--literal-pathspecs", "add", "--verbose", "--", *paths])
    secrets = [f"./{os.path.relpath(path, cwd)}" for path in hidden if is_within(path, cwd)]
    return GitCommand([*secrets, "--", *paths], "git-add")


def options() -> list[str]:
    words = []
    for setting in _SETTINGS:
        words += ["-c", setting]
    return words


def names_no_program(cwd: str, env: Mapping[str, str]) -> bool:
    """Whether this is surely a repository whose config has no section that could name one.

    Git passes over a repository that is damaged, so those further up count too.
    """
    if any(name in env for name in _MOVES_THE_CONFIG):
        return False
    configs = []
    cwd = os.path.realpath(cwd)
    for folder in (cwd, *ancestors(cwd)):
        if os.path.lexists(os.path.join(folder, "HEAD")):  # It may be a bare repository.
            return False
        repository = Repository.at(folder)
        if repository:
            configs.append(read_small(os.path.join(repository.common_folder, "config")))
            configs.append(read_small(os.path.join(repository.git_folder, "config.worktree")))
    text = "".join(configs)
    return 0 < len(text) < _LONGEST_CONFIG and not _SECTION_WITH_PROGRAMS.search(text)


def is_unfinished(cwd: str, signs: Sequence[str]) -> bool:
    repository = Repository.around(os.path.realpath(cwd))
    if repository is None:
        return False
    return any(os.path.lexists(os.path.join(repository.git_folder, sign)) for sign in signs)


def _from_midnight(word: str) -> str:
    """Git takes a date without a time for that day at the present time."""
    if word.startswith("--since=") and not _HAS_A_TIME.search(word):
        return word.replace("=", "=00:00 ", 1)
    return word


def _pathspec(path: str, cwd: str) -> str:
    """Only `*` and `?` are wildcards, and only where no file has that very name."""
    spelled = path.replace(os.sep, "/")
    if not re.search(r"[*?]", path) or os.path.lexists(os.path.join(cwd, path)):
        return f":(literal){spelled}"
    return spelled.replace("\\", "\\\\").replace("[", "[[]")
