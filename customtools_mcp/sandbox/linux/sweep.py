"""Undoing what a mount can't prevent: a protected path that appears, or a protected symlink that is repointed.

What the call can't have made is the user's, and stays. The rest may be the user's too, so nothing is deleted: it is
moved to the state folder, and reported.
"""

# ruff: noqa: E402
import filecmp
import os
import stat
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

assert sys.platform == "linux"

from customtools_mcp.plans import protected, repositories
from customtools_mcp.plans.repositories import OWN_FILES, Repository, read_small
from customtools_mcp.sandbox.fence import Fence, is_inside
from customtools_mcp.sandbox.finds import Finds
from customtools_mcp.sandbox.linux.alibi import Alibi, Conduct
from customtools_mcp.sandbox.linux.set_aside import set_aside, steady_name

_MOST_PASSES = 5


class Baseline(NamedTuple):
    """How things stood when a call began, and what the user has added. Plain JSON, for the janitor."""

    workspace: str
    roots: dict[str, bool]  # Each with whether all of it is surveyed.
    git_folders: list[str]
    exempt: list[str]  # Opened or hidden.
    frozen: list[str]
    known: list[str]
    absent: list[str]
    links: dict[str, str]
    configs: dict[str, str]
    users: dict[str, dict[str, int]]  # With their fingerprints.
    reserved: list[str]
    keep: str  # Where things are moved to.

    @classmethod
    def of(cls, fence: Fence, finds: Finds, reserved: list[str]) -> "Baseline":
        own_files = finds.git_files()
        present = [*finds.names, *finds.markers, *own_files, *fence.frozen]
        configs = [path for path in own_files if os.path.basename(path).startswith("config")]
        return cls(
            workspace=fence.policy.workspace,
            roots=roots_of(fence),
            git_folders=_git_folders(fence, finds),
            exempt=[*fence.opened, *fence.hidden],
            frozen=list(fence.frozen),
            known=[_place_of(path) for path in present],
            absent=list(fence.absent),
            links=dict(fence.links),
            configs={path: read_small(path) for path in configs if path in fence.frozen},
            users={},
            reserved=reserved,
            keep=os.path.join(fence.state, "set-aside"),
        )


def roots_of(fence: Fence) -> dict[str, bool]:
    return {root: root not in fence.shallow for root in fence.watched}


def _git_folders(fence: Fence, finds: Finds) -> list[str]:
    """With those that are pointed at, which a program could disguise for a while by taking their HEAD away."""
    found = [fence.repository, *(Repository.at(os.path.dirname(marker)) for marker in finds.markers)]
    folders = set(finds.git_folders)
    for repository in filter(None, found):
        folders.update(map(os.path.realpath, (repository.git_folder, repository.common_folder)))
    return [folder for folder in folders if is_inside(folder, fence.watched)]


def sweep(baseline: Baseline, survey: Callable[[Mapping[str, bool]], Finds], alibi: Alibi) -> list[str]:
    """Returns a sentence for each thing that it did."""
    alibi.before_a_sweep()
    reports: list[str] = []
    for _ in range(_MOST_PASSES):  # Disarming a git folder leaves a pointer to it that must go too.
        latest = _sweep_once(baseline, survey(baseline.roots), alibi)
        if not latest:
            break
        reports += latest
    return list(dict.fromkeys(reports))


def _sweep_once(baseline: Baseline, finds: Finds, alibi: Alibi) -> list[str]:
    sweeping = _Sweep(baseline, finds, alibi)
    reports = []
    for path in sweeping.intruders():
        try:
            reports.append(f"{path} is protected, so it was moved to {set_aside(path, baseline.keep)}")
        except FileNotFoundError:
            continue
        except OSError as error:
            reports.append(f"{path} is protected, but could not be moved away ({error.strerror}). Tell the user")
        if path in baseline.configs:
            with suppress(OSError), steady_name(path) as entry, open(entry, "x", errors="surrogateescape") as file:
                file.write(baseline.configs[path])
    for path in sweeping.repointed():
        with suppress(OSError), steady_name(path) as entry:
            os.symlink(baseline.links[path], entry)
            reports.append(f"the symlink {path} is protected, so it was put back")
    return reports


class _Sweep:
    def __init__(self, baseline: Baseline, finds: Finds, alibi: Alibi) -> None:
        self._baseline = baseline
        self._finds = finds
        self._alibi = alibi
        self._known = set(baseline.known)

    def intruders(self) -> Iterator[str]:
        baseline = self._baseline
        for path in self.repointed():
            if self._alibi.conduct(path) == Conduct.SLEPT:
                del baseline.links[path]
                baseline.users[path] = fingerprint(path)
            elif os.path.lexists(path):
                yield path
        for path in baseline.absent:
            if os.path.lexists(path) and not self._is_the_users(path, Conduct.RAN):
                yield protected.steps_to(path)[0]
        for path in self._finds.names:
            is_suspect = self.is_new(path) and not self._is_harmless_copy(path)
            if is_suspect and not self._is_the_users(path, Conduct.PRINTED):
                yield path
        yield from self._armed_configs()
        yield from self._armed_repositories()

    def _is_the_users(self, path: str, most: Conduct) -> bool:
        """Whether the call can't have made it, given that it did at most so much meanwhile."""
        before, now = self._baseline.users.get(path, {}), fingerprint(path)
        if before == now:
            return True
        conduct = self._alibi.conduct(path)
        if conduct != Conduct.SLEPT:
            changed = [file for file in now if before.get(file) != now[file]]
            files = (file for file in changed if os.path.islink(file) or not os.path.isdir(file))
            if conduct > most or not all(map(self._alibi.is_newborn, files)):
                return False
        self._baseline.users[path] = now
        return True

    def _armed_configs(self) -> Iterator[str]:
        """When git rewrites its config for the user, the new file is no longer under the mount."""
        configs = self._baseline.configs
        for path in configs:
            text = read_small(path)
            gained = repositories.commands_in(text) - repositories.commands_in(configs[path])
            if gained and not self._is_the_users(path, Conduct.RAN):
                yield path
            elif text:
                configs[path] = text

    def _armed_repositories(self) -> Iterator[str]:
        """Git runs what these say unasked, so only a call that slept is cleared of them."""
        baseline, finds = self._baseline, self._finds
        for folder in {*baseline.git_folders, *finds.git_folders}:
            own_files = (os.path.join(folder, name) for name in OWN_FILES)
            unsafe = [path for path in own_files if self.is_new(path) and not self._is_plain(path)]
            is_sure = folder in baseline.git_folders or ".git" in folder.lower().split(os.sep)
            planted = [path for path in unsafe if not self._is_the_users(path, Conduct.SLEPT)]
            if planted and not is_sure:
                # Its `config` or `hooks` may be the project's own. Without HEAD it is no repository.
                yield os.path.join(folder, "HEAD")
            else:
                yield from planted
        for path in finds.markers:
            is_suspect = self.is_new(path) and not self._leads_to_a_find(path)
            if is_suspect and not self._is_the_users(path, Conduct.SLEPT):
                yield path

    def repointed(self) -> list[str]:
        links = self._baseline.links
        return [path for path in links if not os.path.islink(path) or os.readlink(path) != links[path]]

    def is_new(self, path: str) -> bool:
        baseline = self._baseline
        if not os.path.lexists(path) or path in baseline.links or _place_of(path) in self._known:
            return False
        return not (is_inside(path, baseline.exempt) or is_inside(os.path.dirname(path), baseline.frozen))

    def _is_harmless_copy(self, path: str) -> bool:
        """An empty folder, or what the workspace already has in the same place, as in a new worktree."""
        workspace, parts = self._baseline.workspace, Path(path).parts
        namesakes = (os.path.join(workspace, *parts[start:]) for start in range(1, len(parts)))
        originals = [each for each in namesakes if each in self._finds.names and not self.is_new(each)]
        try:
            return any(_adds_nothing(path, original) for original in [None, *originals])
        except (OSError, RecursionError):
            return False

    def _is_plain(self, path: str) -> bool:
        folder, name = os.path.split(path)
        try:
            if os.path.islink(path):
                return False
            if name == "hooks":
                return all(each.endswith(".sample") for each in os.listdir(path))
            if name == "commondir":
                holder, kind = os.path.split(os.path.dirname(folder))
                is_worktree = kind == "worktrees" and holder in self._finds.git_folders
                text = read_small(path)
                return text == repositories.SELF or (is_worktree and text == "../..\n")
            return repositories.is_plain_config(path)
        except OSError:
            return False

    def _leads_to_a_find(self, marker: str) -> bool:
        """Whether the git folder behind a `.git` is one of those that are swept."""
        if os.path.islink(marker):
            return False
        repository = Repository.at(os.path.dirname(marker))
        if repository is None:  # Git makes nothing of it, as of the empty one in uv's cache.
            return os.path.isfile(marker) and os.access(marker, os.R_OK)
        return os.path.isdir(marker) or repository.git_folder in self._finds.git_folders


def _place_of(path: str) -> str:
    """The same after its folder is moved, or an editor replaces it. Another for a namesake in a new folder."""
    parent, name = os.path.split(path)
    try:
        status = os.lstat(parent)
    except OSError:
        return path
    return f"{status.st_dev}:{status.st_ino}/{name}"


def _adds_nothing(path: str, original: str | None) -> bool:
    mode = os.lstat(path).st_mode
    if stat.S_ISDIR(mode):
        for name in os.listdir(path):
            if not _adds_nothing(os.path.join(path, name), original and os.path.join(original, name)):
                return False
        return True
    if original is None or not os.path.isfile(original):
        return False
    return stat.S_ISREG(mode) and filecmp.cmp(path, original, shallow=False)


def fingerprint(path: str) -> dict[str, int]:
    """Any change to a file or a folder tree changes this, and no program can set it back."""
    paths = [path]
    if not os.path.islink(path):
        for folder, folders, files in os.walk(path):
            paths += (os.path.join(folder, name) for name in (*folders, *files))
    times = {}
    for each in paths:
        with suppress(OSError):
            times[each] = os.lstat(each).st_ctime_ns
    return times


def made_by_the_call(baseline: Baseline, finds: Finds) -> list[str]:
    """After the last sweep: what is new and was left alone for being harmless."""
    sweeping = _Sweep(baseline, finds, Alibi())
    paths = [*finds.names, *finds.markers, *finds.git_files()]
    return [path for path in paths if sweeping.is_new(path) and path not in baseline.users]
