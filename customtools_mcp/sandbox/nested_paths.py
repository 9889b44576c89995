"""Where the protected names and the repositories lie, below the top of a project.

Those names are refused wherever they are. This finds what they lead to: a nested symlink's
target, and the files that a nested repository's config names.
"""

import time
from typing import NamedTuple

from customtools_mcp.paths import entries_of
from customtools_mcp.policy import protected

_FRESH_SECONDS = 60  # A walk for each call would cost more than the call.


class Finds(NamedTuple):
    names: list[str]
    repositories: list[str]  # The top folder of each.


class NestedPaths:
    def __init__(self) -> None:
        self._walks: dict[str, tuple[float, Finds]] = {}

    def below(self, root: str) -> Finds:
        """Return what a recent walk found. Some of it may have gone since."""
        walk = self._walks.get(root)
        if walk is None or time.monotonic() - walk[0] > _FRESH_SECONDS:
            walk = self._walks[root] = time.monotonic(), _walk(root)
        return walk[1]


def _walk(root: str) -> Finds:
    finds = Finds([], [])
    waiting = [root]
    while waiting:
        folder = waiting.pop()
        for entry in entries_of(folder):
            name = entry.name.lower()
            if name == ".git":
                finds.repositories.append(folder)
            elif name in protected.LAST_PARTS and protected.has_protected_name(entry.path):
                finds.names.append(entry.path)
            elif entry.is_dir(follow_symlinks=False):
                if entry.name not in protected.DEPENDENCY_FOLDERS:
                    waiting.append(entry.path)
            elif protected.holds_protected_names(name):  # Such as a symlink named `.github`.
                finds.names.extend(protected.notable_in(entry.path))
    return finds
