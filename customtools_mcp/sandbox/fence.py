"""Exactly what a confined program may read and write."""

import os
import sys
from collections.abc import Iterable
from typing import Literal, NamedTuple

from customtools_mcp.plans import protected
from customtools_mcp.plans.policy import Policy
from customtools_mcp.plans.repositories import Repository

Access = Literal["write", "read", "none"]


class Unenforceable(Exception):
    """Why a policy can't be held here."""


class Fence(NamedTuple):
    """All paths are real."""

    writable: tuple[str, ...]
    network: bool
    frozen: tuple[str, ...] = ()  # Within the writable folders: what must not change.
    pinned: tuple[str, ...] = ()  # Folders above those, which must not be renamed. Outermost first.
    hidden: tuple[str, ...] = ()  # Not even readable.
    revealed: tuple[str, ...] = ()  # Readable after all.
    opened: tuple[str, ...] = ()  # Protected, but named as writable.
    watched: tuple[str, ...] = ()  # The writable folders in which a protected name must not appear.
    shallow: tuple[str, ...] = ()  # Those of them that are no project, where only two levels count.
    absent: tuple[str, ...] = ()  # Other paths that must not appear.
    links: tuple[tuple[str, str], ...] = ()  # Symlinks that must not change, each with its text.
    needed: tuple[str, ...] = ()  # To stay readable, wherever they lie.
    repository: Repository | None = None  # The workspace's own.
    name: str = ""  # Tells one call's fence from another's.
    state: str = ""
    cache: str = ""  # Writable too, once the call starts.
    policy: Policy = Policy("read-only", True, ())

    def layers(self) -> list[tuple[str, Access]]:
        """Outermost first. Each one overrides those before it."""
        access: dict[str, Access] = dict.fromkeys(filter(None, (*self.writable, self.cache)), "write")
        for path in self.opened:
            if is_inside(path, self.frozen) and os.path.exists(path):
                access[path] = "write"
        access |= {path: "read" for path in self.frozen if not is_inside(path, self.hidden)}
        access |= dict.fromkeys(self.hidden, "none")
        for path in self.revealed:
            if is_inside(path, self.hidden) or not is_inside(path, self.writable):
                access.setdefault(path, "read")
        return sorted(access.items())


def is_inside(path: str, folders: Iterable[str]) -> bool:
    # Elsewhere, resolving a path may leave its case and its accents as they were written.
    if sys.platform != "linux":
        path, folders = protected.folded(path), map(protected.folded, folders)
    below = tuple(folder.rstrip(os.sep) + os.sep for folder in folders if folder)
    return (path + os.sep).startswith(below)
