"""What the gate refuses. Every path here is real, and case never makes a difference."""

import os

from customtools_mcp.sandbox.linux.gate.order import Order

_HOLDERS_OF_GIT_FOLDERS = ("modules", "worktrees")
# Git writes one of these and then renames it, and that may be the person's git.
_CONFIG_LOCKS = ("/config.lock", "/config.worktree.lock")


def _prefixes(paths: list[str]) -> tuple[str, ...]:
    return tuple(path.rstrip("/").casefold() + "/" for path in paths)


def _innermost(path: str, prefixes: tuple[str, ...]) -> str:
    """The longest of the prefixes that holds the path, or nothing."""
    path = path.casefold() + "/"
    if not path.startswith(prefixes):
        return ""
    return max(filter(path.startswith, prefixes), key=len)


def _folders_above(paths: list[str]) -> set[str]:
    folders = set()
    for path in paths:
        folder = os.path.dirname(path.casefold())
        while folder not in folders:
            folders.add(folder)
            folder = os.path.dirname(folder)
    return folders


def _exists(path: str) -> bool:
    """Any other error is raised, since a name that can't be looked up may well exist."""
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def left_to_landlock(order: Order) -> list[str]:
    """A Landlock rule covers all that is below it, so a free folder around a watched one gets none."""
    above_watched = _folders_above(order.watched)
    return [folder for folder in order.free if folder.casefold() not in above_watched]


class Rules:
    def __init__(self, order: Order) -> None:
        free = left_to_landlock(order)
        around = [folder for folder in order.free if folder not in free]
        self._free = _prefixes(free)
        self._served = _prefixes([*order.watched, *around])
        self._watched = _prefixes(order.watched)
        self._shallow = _prefixes(order.shallow)

        self._exact = _prefixes(order.exact)
        self._opened = _prefixes(order.opened)
        self._pinned = _folders_above([*order.exact, *order.watched])
        self._above_opened = _folders_above(order.opened)

        self._names = {name.casefold() for name in order.names}
        self._shared = {name.partition("/")[0] for name in self._names if "/" in name}
        self._dependencies = {name.casefold() for name in order.dependencies}
        self._git_files = set(order.git_files)
        self._signs_of_git = {"head", "objects", *order.git_files}
        self._git_folder = _prefixes([order.git_folder]) if order.git_folder else ()
        self.worktrees = order.git_folder + "/worktrees" if order.may_add_worktrees else None

    def serves(self, path: str) -> bool:
        """Whether a write there is the gate's to make, and not the kernel's."""
        return len(_innermost(path, self._served)) > len(_innermost(path, self._free))

    def protects(self, path: str) -> bool:
        """Whether nothing may be made or written there."""
        return self._is_refused(path, counts_git=True)

    def keeps(self, path: str) -> bool:
        """Whether it may not be removed. Only the workspace's own repository is kept, by its paths."""
        return self._is_refused(path, counts_git=False)

    def is_opened_below(self, folder: str) -> bool:
        """Such a folder may be made and removed even if it is protected."""
        return folder.casefold() in self._above_opened

    def is_new_git_file(self, path: str, *tails: str) -> bool:
        """Whether the path ends in one of the tails, and only git's names protect it."""
        if not path.endswith(tails) or self.keeps(path) or not self.protects(path):
            return False
        top = path.rpartition("/.git")[0]
        return ".git" not in self._parts(top)

    def refuses_repository(self, source: str, target: str) -> bool:
        """Whether a folder is a bare repository that could not have been made at the target."""
        counts = self._parts(target + "/config")[-1:] == ["config"]
        return counts and not _innermost(target, self._opened) and self._is_configured(source)

    def refuses_symlink(self, path: str, text: str) -> bool:
        """Whether the symlink would give a protected name to what has an ordinary one."""
        parts = self._parts(path)
        if not parts or _innermost(path, self._opened):
            return False
        if ".git" in parts:
            # The person's git would write through it. Git makes this one to see if symlinks work.
            return not (text == "testing" and parts[-1].startswith(("t", "_git2_")))
        if path.casefold() in self._pinned:
            return True
        if not self._dependencies.isdisjoint(parts):
            return False
        leads_to_dependencies = not self._dependencies.isdisjoint(text.casefold().split("/"))
        return leads_to_dependencies or parts[-1] in self._shared

    def changes_meaning(self, source: str, target: str) -> bool:
        """Whether moving a folder could change what is protected in it."""
        meanings = set()
        for path in (source, target):
            parts = self._parts(path)
            if path.casefold() in self._pinned or _innermost(path, self._opened):
                return True
            if self.is_opened_below(path):
                return True
            if not parts or parts[-1] in self._shared or ".git" in parts:
                return True
            is_shallow = _innermost(path, self._watched) in self._shallow
            level = min(len(parts), 2) if is_shallow else 0
            meanings.add((level, self._dependencies.isdisjoint(parts)))
        return len(meanings) > 1

    def _parts(self, path: str) -> list[str]:
        """The names below the watched folder. The workspace's git folder counts as `.git`."""
        below = path.casefold() + "/"
        if below.startswith(self._git_folder):
            return [".git", *below[len(self._git_folder[0]) :].split("/")[:-1]]
        root = _innermost(path, self._watched)
        if not root:
            return []
        parts = below[len(root) :].split("/")[:-1]
        if root in self._shallow and len(parts) > 2 and ".git" not in parts[:2]:
            counted = 3 if parts[1] in self._shared else 2
            parts[counted:] = [""] * len(parts[counted:])  # Deeper names mean nothing.
        return parts

    def _is_refused(self, path: str, *, counts_git: bool) -> bool:
        if path.casefold().endswith(_CONFIG_LOCKS):
            config = path[: -len(".lock")]
            # A nested repository's lock is allowed, and judged when it is renamed.
            if _innermost(config, self._exact + self._git_folder):
                path = config
        exact = _innermost(path, self._exact)
        opened = _innermost(path, self._opened)
        if exact or opened:
            return len(exact) > len(opened)
        parts = self._parts(path)
        if self._has_protected_name(parts):
            return True
        if not counts_git:
            return False
        return self._is_git_file(parts) or self._configures_bare_repository(path, parts)

    def _has_protected_name(self, parts: list[str]) -> bool:
        parent = ""
        for name in parts:
            if name in self._dependencies:
                return False
            if name in self._names or f"{parent}/{name}" in self._names:
                return True
            parent = name
        return False

    def _is_git_file(self, parts: list[str]) -> bool:
        if ".git" not in parts:
            return False
        inside = parts[parts.index(".git") + 1 :]
        if not inside or inside[0] in self._git_files or ".git" in inside:
            return True
        # A submodule's name may have slashes, so any folder there may be a git folder.
        return inside[0] in _HOLDERS_OF_GIT_FOLDERS and not self._git_files.isdisjoint(inside)

    def _configures_bare_repository(self, path: str, parts: list[str]) -> bool:
        """Git takes any folder with a HEAD and objects for a repository, whatever it is called."""
        if self._signs_of_git.isdisjoint(parts):
            return False
        folder = path
        for depth, name in enumerate(reversed(parts), 1):
            folder = os.path.dirname(folder)
            is_new_sign = depth == 1 and name in self._signs_of_git and not _exists(path)
            if not (is_new_sign or name in self._git_files):
                continue
            is_git_folder = self._is_git_file([*parts[:-depth], "config"])
            if not is_git_folder and self._is_configured(folder, name):
                return True
        return False

    def _is_configured(self, folder: str, new_name: str = "") -> bool:
        if new_name != "head" and not _exists(f"{folder}/HEAD"):
            return False
        present = {new_name}
        for name in ("objects", *self._git_files):
            if _exists(f"{folder}/{name}"):
                present.add(name)
        return "commondir" in present or ("objects" in present and bool(present & self._git_files))
