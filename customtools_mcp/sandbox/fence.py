"""Exactly where a confined program may write, worked out so that it can't widen itself."""

import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from customtools_mcp.definitions.sources import inode, links_and_target
from customtools_mcp.plans.paths import OffLimits
from customtools_mcp.plans.policy import Policy
from customtools_mcp.plans.workspace import is_within


class Unenforceable(Exception):
    """Why a policy can't be held here."""


class Fence(NamedTuple):
    """All paths are real."""

    writable: tuple[str, ...]
    network: bool
    frozen: tuple[str, ...] = ()  # Within the writable folders: what must not change.
    pinned: tuple[str, ...] = ()  # The folders above those, which must not be renamed. Outermost first.
    hidden: tuple[str, ...] = ()  # Not even readable.
    inodes: tuple[int | None, ...] = ()  # Of what is frozen.

    def has_slipped(self) -> bool:
        """A mount freezes a file, not its name: what an editor has renamed into its place is writable."""
        return self.inodes != _inodes(self.frozen)


def fence_for(policy: Policy, off_limits: OffLimits) -> Fence:
    writable = _real_roots(policy.writable)
    own = off_limits.folders
    with suppress(OSError):
        own.private()
    own_folder = own.config  # Other servers may read it, even if this one doesn't.
    if is_inside(os.path.realpath(own_folder), writable):
        with suppress(OSError):
            own_folder.mkdir(parents=True, exist_ok=True)

    sources = off_limits.sources
    credentials = [Path(file) for file in off_limits.credential_files if os.path.exists(file)]
    folders = [own_folder, own.state, *(path for path in sources.paths if path.is_dir())]
    frozen: list[str] = []
    for path in [*folders, *sources.paths, *sources.files(), *credentials] if writable else ():
        *links, target = map(str, links_and_target(path))
        for link in links:
            if is_inside(link, writable) and not is_inside(link, frozen):
                raise Unenforceable(f"a confined program could repoint the symlink {link}")
        if _has_other_names(target, writable):
            raise Unenforceable(f"{target} has another hard link, through which a confined program could change it")
        if is_inside(target, writable) and not is_inside(target, frozen):
            if not os.path.exists(target):
                raise Unenforceable(f"a confined program could create {target}")
            if any(is_inside(root, [target]) for root in writable):
                raise Unenforceable(f"{target} is both writable and a folder of definitions; name its files instead")
            frozen.append(target)
    above = {str(parent) for path in frozen for parent in Path(path).parents}
    pinned = sorted(folder for folder in above if is_inside(folder, writable) and folder not in writable)
    state = os.path.realpath(own.state)
    hidden = (state,) if os.path.isdir(state) else ()
    return Fence(writable, policy.network, tuple(frozen), tuple(pinned), hidden, _inodes(frozen))


def _real_roots(roots: Iterable[str]) -> tuple[str, ...]:
    ways = [[str(step) for step in links_and_target(Path(root))] for root in roots if os.path.isdir(root)]
    ends = [way[-1] for way in ways]
    # A confined program may have planted a symlink, so a root reached through one that it can write is void.
    trusted = {way[-1] for way in ways if not any(is_inside(link, ends) for link in way[:-1])}
    return tuple(sorted(root for root in trusted if not is_inside(root, trusted - {root})))


def is_inside(path: str, folders: Iterable[str]) -> bool:
    if sys.platform == "darwin":  # Its disks ignore case, and resolving a path leaves the case as it was written.
        path, folders = path.casefold(), map(str.casefold, folders)
    return any(is_within(path, folder) for folder in folders)


def _inodes(paths: Iterable[str]) -> tuple[int | None, ...]:
    return tuple(map(inode, paths))


def _has_other_names(path: str, writable: Iterable[str]) -> bool:
    if not os.path.isfile(path) or (status := os.stat(path)).st_nlink == 1:
        return False
    return any(os.stat(root).st_dev == status.st_dev for root in writable)
