"""Where a git repository keeps what makes git run a program. It is read here without running git."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from customtools_mcp.paths import read_small

# In a git folder. `commondir` says where the other three are to be read from.
OWN_FILES = ("config", "config.worktree", "hooks", "commondir")

_DEEPEST_INCLUDE = 10  # As in git.
_SECTION = re.compile(r'\s*\[([\w.-]+)(?:\s+"(?:[^"\\]|\\.)*")?\]')
_SETTING = re.compile(r"\s*([A-Za-z][\w-]*)\s*(?:=(.*)|[#;].*)?")
_VALUE_PART = re.compile(r'"((?:[^"\\]|\\.)*)"|[#;].*|((?:[^"\\#;]|\\.)+)')
_COMMAND_KEY = re.compile(
    r".*\.(fsmonitor|sshcommand|editor|pager|askpass|clean|smudge|process|textconv|command"
    r"|external|driver|cmd|helper|program)|alias\..*"
)


class Repository(NamedTuple):
    top: str
    git_folder: str  # As its pointer file spells it, which may lead through symlinks.
    common_folder: str  # For a linked worktree, the main one's git folder.

    @classmethod
    def at(cls, top: str) -> "Repository | None":
        marker = os.path.join(top, ".git")
        if os.path.isdir(marker):
            git_folder = marker
        else:
            pointer = read_small(marker)
            if not pointer.startswith("gitdir: "):
                return None
            git_folder = _followed(top, pointer.removeprefix("gitdir: "))
        common = read_small(os.path.join(git_folder, "commondir"))
        return cls(top, git_folder, _followed(git_folder, common))

    @classmethod
    def around(cls, folder: str) -> "Repository | None":
        while True:
            found = cls.at(folder)
            if found or folder == os.path.dirname(folder):
                return found
            folder = os.path.dirname(folder)

    def is_genuine(self) -> bool:
        """Whether its git folder is known to belong to it. Anyone can write a pointer to another's."""
        marker = os.path.join(self.top, ".git")
        git_folder, common = os.path.realpath(self.git_folder), os.path.realpath(self.common_folder)
        if git_folder != common:
            way_back = _followed(git_folder, read_small(os.path.join(git_folder, "gitdir")))
            is_listed = os.path.dirname(git_folder) == os.path.join(common, "worktrees")
            return is_listed and os.path.realpath(way_back) == marker
        config = settings_in(os.path.join(git_folder, "config"))
        tops = [_followed(git_folder, value) for key, value in config if key == "core.worktree"]
        return git_folder == marker or self.top in map(os.path.realpath, tops)

    def own_files(self) -> list[str]:
        folders = dict.fromkeys((self.git_folder, self.common_folder))
        return [os.path.join(folder, name) for folder in folders for name in OWN_FILES]

    def named_files(self, environ: Mapping[str, str]) -> Iterator[str]:
        """What its config, or the user's, names: included files, a hooks folder, and scripts."""
        home = home_in(environ)
        xdg = environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config")
        for file in (
            os.path.join(self.common_folder, "config"),
            os.path.join(self.git_folder, "config.worktree"),
            environ.get("GIT_CONFIG_GLOBAL") or os.path.join(home, ".gitconfig"),
            os.path.join(xdg, "git", "config"),
            environ.get("GIT_CONFIG_SYSTEM") or "/etc/gitconfig",
        ):
            yield from self._named_by(file, home)

    def _named_by(self, file: str, home: str, depth: int = 0) -> Iterator[str]:
        for key, value in settings_in(file):
            if key in ("include.path", "includeif.path") and value and depth < _DEEPEST_INCLUDE:
                included = _followed(os.path.dirname(file), _expanded(value, home))
                yield included
                yield from self._named_by(included, home, depth + 1)
            elif key == "core.hookspath" and value:
                yield _followed(self.top, _expanded(value, home))
            elif _COMMAND_KEY.fullmatch(key):
                words = (_expanded(word.strip("!'\""), home) for word in value.split()[:2])
                yield from filter(os.path.isfile, (_followed(self.top, word) for word in words))


def home_in(environ: Mapping[str, str]) -> str:
    """A client's home folder, which in a daemon need not be this process's."""
    return environ.get("USERPROFILE" if os.name == "nt" else "HOME") or os.path.expanduser("~")


def _expanded(path: str, home: str) -> str:
    return home + path[1:] if path.startswith("~/") else os.path.expanduser(path)


def settings_in(file: str) -> tuple[tuple[str, str], ...]:
    """Keys are `section.name` in lower case, with no subsection. What can't be read has the key `?`."""
    return _parse(read_small(file))


@lru_cache(maxsize=256)
def _parse(text: str) -> tuple[tuple[str, str], ...]:
    settings = []
    section = ""
    for whole_line in re.sub(r"\\\r?\n", "", text).split("\n"):
        line = whole_line.strip()
        header = _SECTION.match(line)
        if header:
            section, line = header[1].partition(".")[0], line[header.end() :].strip()
        if not line or line.startswith(("#", ";")):
            continue
        setting = _SETTING.fullmatch(line)
        if setting:
            settings.append((f"{section}.{setting[1]}".lower(), _unquoted(setting[2] or "")))
        else:
            settings.append(("?", line))
    return tuple(settings)


def _unquoted(value: str) -> str:
    text = "".join(quoted or bare for quoted, bare in _VALUE_PART.findall(value))
    return re.sub(r"\\(.)", r"\1", text.strip())


def _followed(folder: str, path: str) -> str:
    """Tidied, unless a symlink before a `..` makes the tidy spelling another place."""
    whole = os.path.join(folder, path.rstrip("\r\n").partition("\0")[0])
    tidy = os.path.normpath(whole)
    is_same = os.pardir not in whole or os.path.realpath(tidy) == os.path.realpath(whole)
    return tidy if is_same else whole
