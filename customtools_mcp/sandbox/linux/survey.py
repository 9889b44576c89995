"""Finding the protected names and the repositories in a folder tree, again and again, at little cost.

The tree is walked once. After that a folder is listed again only if a file event names it or, where it has no watch,
if its change time has moved.
"""

# ruff: noqa: E402
import os
import stat
import sys
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field

assert sys.platform == "linux"

from customtools_mcp.plans import protected
from customtools_mcp.sandbox.finds import Finds
from customtools_mcp.sandbox.linux.inotify import Inotify

_SIGNS_OF_GIT = {".git", "head", "objects", "commondir"}
_OF_INTEREST = protected.LAST_PARTS | protected.SHARED_FOLDERS | _SIGNS_OF_GIT
_HOLDERS_OF_GIT_FOLDERS = ("modules", "worktrees")
_HOLDERS_OF_FINDS = protected.SHARED_FOLDERS | {".git"}
_CLOCK_TICK_NS = 50_000_000  # Two changes this close together may bear the same time.


@dataclass(slots=True)
class _Folder:
    watch: int | None
    changed: int = 0
    subfolders: dict[str, int] = field(default_factory=dict)  # With their inodes.


class Survey:
    """Not for two threads at once."""

    def __init__(self, root: str, most_watches: int, *, is_deep: bool = True) -> None:
        self._root = root
        self._most_watches = most_watches
        self._is_deep = is_deep
        self._inotify = Inotify()
        self._folders: dict[str, _Folder] = {}
        self._watched: dict[int, str] = {}
        self._unwatched: set[str] = set()
        self._finds: dict[str, Finds] = {}

    def finds(self) -> Finds:
        """As things stand now."""
        self._catch_up()
        finds = Finds([], [], [])
        for each in self._finds.values():
            finds.add(each)
        return finds

    def close(self) -> None:
        self._inotify.close()

    def _catch_up(self) -> None:
        stale = {path for path in self._unwatched if _change_time(path) != self._folders[path].changed}
        for event in self._inotify.events():
            path = self._watched.get(event.watch)
            if event.is_overflow:
                self._drop(self._root)
            elif path and event.has_ended:
                self._drop(path)
                stale.add(os.path.dirname(path))
            elif path and (event.is_folder or event.name.lower() in _OF_INTEREST):
                self._drop(os.path.join(path, event.name))
                stale.add(path)
        new = [] if self._root in self._folders else [self._root]
        for path in stale:
            if path in self._folders:
                new += self._list(path)
        self._add(new)

    def _add(self, paths: list[str]) -> None:
        """Shallow folders first, since the watches may run out."""
        waiting = deque(paths)
        while waiting:
            path = waiting.popleft()
            if path in self._folders:
                continue
            watch = self._inotify.watch(path) if len(self._watched) < self._most_watches else None
            if watch is None:
                self._unwatched.add(path)
            else:
                self._watched[watch] = path
            self._folders[path] = _Folder(watch)
            waiting += self._list(path)

    def _drop(self, top: str) -> None:
        waiting = [top]
        while waiting:
            path = waiting.pop()
            folder = self._folders.pop(path, None)
            if folder is None:
                continue
            waiting += (os.path.join(path, name) for name in folder.subfolders)
            self._finds.pop(path, None)
            self._unwatched.discard(path)
            if folder.watch is not None and self._watched.get(folder.watch) == path:
                del self._watched[folder.watch]
                self._inotify.forget(folder.watch)

    def _list(self, path: str) -> list[str]:
        """Note what is in a folder, and return the subfolders that are still to be looked at."""
        folder = self._folders[path]
        changed = _change_time(path) if path in self._unwatched else 0
        folder.changed = changed if time.time_ns() - changed > _CLOCK_TICK_NS else -1
        try:
            entries = _entries(path)
        except OSError:
            entries = []
            self._unwatched.add(path)  # A change of its mode sends no event that is listened for.
        notable = {entry.name.lower(): entry for entry in entries if entry.name.lower() in _OF_INTEREST}
        finds = self._finds_among(path, notable)
        inner = [entry for entry in entries if entry.is_dir(follow_symlinks=False)]
        if finds.git_folders and ".git" in path[len(os.path.dirname(self._root)) :].split(os.sep):
            inner = [entry for entry in inner if entry.name in _HOLDERS_OF_GIT_FOLDERS]
        elif not self._is_deep and path != self._root:
            inner = [entry for entry in inner if entry.name.lower() in _HOLDERS_OF_FINDS]
        subfolders = {entry.name: entry.inode() for entry in inner}

        self._finds.pop(path, None)
        if any(finds):
            self._finds[path] = finds
        for name, inode in folder.subfolders.items():
            if subfolders.get(name) != inode:
                self._drop(os.path.join(path, name))
        folder.subfolders = subfolders
        return [os.path.join(path, name) for name in subfolders]

    def _finds_among(self, path: str, notable: dict[str, os.DirEntry[str]]) -> Finds:
        finds = Finds([], [], [])
        # Git takes any such folder for a repository, whatever it is called.
        looks_like_git = "head" in notable and ("objects" in notable or "commondir" in notable)
        if looks_like_git or os.path.basename(path).lower() == ".git":
            finds.git_folders.append(path)
        for name, entry in notable.items():
            is_detour = protected.holds_protected_names(name) and entry.is_symlink()
            if name == ".git":
                finds.markers.append(entry.path)
            elif is_detour or protected.has_protected_name(entry.path):
                finds.names.append(entry.path)
        if finds.names and protected.is_in_dependencies(path, self._root):
            finds.names.clear()
        return finds


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except PermissionError:
        mode = os.lstat(folder).st_mode
        if not (stat.S_ISDIR(mode) and mode & stat.S_IXUSR):
            raise
    # Git can pass through a folder that can't be listed, so that must not hide anything.
    os.chmod(folder, mode | stat.S_IRUSR)
    try:
        return list(os.scandir(folder))
    finally:
        os.chmod(folder, mode)


def _change_time(path: str) -> int:
    with suppress(OSError):
        return os.lstat(path).st_ctime_ns
    return 0
