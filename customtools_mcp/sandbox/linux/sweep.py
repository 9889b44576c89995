"""Undoing what a mount can't prevent: a protected path that appears, or a protected symlink that is repointed.

Nothing says who made the change, so nothing is deleted. It is moved to the state folder, and reported.
"""

# ruff: noqa: E402
import filecmp
import os
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

assert sys.platform == "linux"

from customtools_mcp.plans import protected, repositories
from customtools_mcp.plans.repositories import OWN_FILES, Repository, read_small
from customtools_mcp.sandbox.fence import Fence, is_inside
from customtools_mcp.sandbox.finds import Finds

_MOST_PASSES = 5


class Baseline(NamedTuple):
    """How things stood when a call began. It is plain JSON data, for the janitor's sake."""

    workspace: str
    roots: dict[str, bool]  # Each with whether all of it is surveyed.
    git_folders: list[str]
    exempt: list[str]  # Opened, or shut by a mount.
    known: list[str]
    absent: list[str]
    links: dict[str, str]
    configs: dict[str, str]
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
            exempt=[*fence.opened, *fence.hidden, *filter(os.path.isdir, fence.frozen)],
            known=[_place_of(path) for path in present],
            absent=list(fence.absent),
            links=dict(fence.links),
            configs={path: read_small(path) for path in configs if path in fence.frozen},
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


def sweep(baseline: Baseline, survey: Callable[[Mapping[str, bool]], Finds]) -> list[str]:
    """Returns a sentence for each thing that it did."""
    reports: list[str] = []
    for _ in range(_MOST_PASSES):  # Disarming a git folder leaves a pointer to it that must go too.
        latest = _sweep_once(baseline, survey(baseline.roots))
        if not latest:
            break
        reports += latest
    return list(dict.fromkeys(reports))


def _sweep_once(baseline: Baseline, finds: Finds) -> list[str]:
    sweeping = _Sweep(baseline, finds)
    reports = []
    for path in sweeping.intruders():
        try:
            reports.append(f"{path} is protected, so it was moved to {_set_aside(path, baseline.keep)}")
        except FileNotFoundError:
            continue
        except OSError as error:
            reports.append(f"{path} is protected, but could not be moved away ({error.strerror}). Tell the user")
        if path in baseline.configs:
            with suppress(OSError), _entry(path) as entry, open(entry, "x", errors="surrogateescape") as file:
                file.write(baseline.configs[path])
    for path in sweeping.repointed():
        with suppress(OSError), _entry(path) as entry:
            os.symlink(baseline.links[path], entry)
            reports.append(f"the symlink {path} is protected, so it was put back")
    return reports


class _Sweep:
    def __init__(self, baseline: Baseline, finds: Finds) -> None:
        self._baseline = baseline
        self._finds = finds
        self._known = set(baseline.known)

    def intruders(self) -> Iterator[str]:
        baseline, finds = self._baseline, self._finds
        yield from filter(os.path.lexists, self.repointed())
        yield from (_first_link_in(path) for path in baseline.absent if os.path.lexists(path))
        for path in finds.names:
            if self._is_new(path) and not self._is_harmless_copy(path):
                yield path
        for path, text in baseline.configs.items():
            # When git rewrites its config for the user, the new file is no longer under the mount.
            if repositories.commands_in(read_small(path)) - repositories.commands_in(text):
                yield path
        for folder in {*baseline.git_folders, *finds.git_folders}:
            own_files = (os.path.join(folder, name) for name in OWN_FILES)
            unsafe = [path for path in own_files if self._is_new(path) and not self._is_plain(path)]
            is_sure = folder in baseline.git_folders or ".git" in folder.lower().split(os.sep)
            if unsafe and not is_sure:
                # Its `config` or `hooks` may be the project's own. Without HEAD it is no repository.
                yield os.path.join(folder, "HEAD")
            else:
                yield from unsafe
        for path in finds.markers:
            if self._is_new(path) and not self._leads_to_a_find(path):
                yield path

    def repointed(self) -> list[str]:
        links = self._baseline.links
        return [path for path in links if not os.path.islink(path) or os.readlink(path) != links[path]]

    def _is_new(self, path: str) -> bool:
        if not os.path.lexists(path) or path in self._baseline.links:
            return False
        return _place_of(path) not in self._known and not is_inside(path, self._baseline.exempt)

    def _is_harmless_copy(self, path: str) -> bool:
        """An empty folder, or what the workspace already has in the same place, as in a new worktree."""
        workspace, parts = self._baseline.workspace, Path(path).parts
        namesakes = (os.path.join(workspace, *parts[start:]) for start in range(1, len(parts)))
        originals = [each for each in namesakes if each in self._finds.names and not self._is_new(each)]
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


def _first_link_in(path: str) -> str:
    return protected.steps_to(path)[0]


def _set_aside(path: str, keep: str) -> str:
    with _entry(path) as entry:
        mode = os.lstat(entry).st_mode
        if stat.S_ISDIR(mode):
            os.chmod(entry, mode | stat.S_IRWXU)
        # First a rename in place, which disarms it at once and can't fail for want of space.
        disarmed = f"{entry}.{os.urandom(4).hex()}.set-aside"
        os.rename(entry, disarmed)
        try:
            os.makedirs(keep, mode=0o700, exist_ok=True)
            folder = tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-"), dir=keep)
            kept = Path(folder, os.path.basename(path))
            shutil.move(disarmed, kept)
        except (OSError, RecursionError):
            return os.path.join(os.path.dirname(path), os.path.basename(disarmed))
        return str(kept)


@contextmanager
def _entry(path: str) -> Iterator[str]:
    """A name for the path that a running program can't redirect with a symlink, in a folder that takes changes."""
    parent, name = os.path.split(path)
    descriptor = os.open(parent, os.O_PATH)
    held = f"/proc/self/fd/{descriptor}"
    try:
        if os.readlink(held) != parent:
            raise FileNotFoundError(path)
        if not os.access(held, os.W_OK):
            os.chmod(held, os.stat(held).st_mode | stat.S_IWUSR)
        yield os.path.join(held, name)
    finally:
        os.close(descriptor)
