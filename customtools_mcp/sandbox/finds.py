"""What a folder tree holds that is protected."""

import os
from collections.abc import Callable
from typing import NamedTuple

from customtools_mcp.plans.protected import protected_in
from customtools_mcp.plans.repositories import OWN_FILES


class Finds(NamedTuple):
    names: list[str]
    markers: list[str]  # Each `.git`, be it a folder, a pointer file or a symlink.
    git_folders: list[str]

    def add(self, more: "Finds") -> None:
        self.names.extend(more.names)
        self.markers.extend(more.markers)
        self.git_folders.extend(more.git_folders)

    def git_files(self) -> list[str]:
        """The git folders' configs, hooks and the like."""
        paths = (os.path.join(folder, name) for folder in self.git_folders for name in OWN_FILES)
        return list(filter(os.path.lexists, paths))


# Given a folder, and whether to go through all of it or only its first two levels.
Surveyor = Callable[[str, bool], Finds]


def glance_at(root: str, _is_deep: bool) -> Finds:
    """The top level alone."""
    marker = os.path.join(root, ".git")
    markers = [marker] if os.path.lexists(marker) else []
    return Finds(list(protected_in(root)), markers, list(filter(os.path.isdir, markers)))
