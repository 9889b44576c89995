"""Plain questions about paths: what contains what, where a path leads, and what a small file holds."""

import os
import stat
import sys
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

_LARGEST_SMALL_FILE = 1_000_000


def is_within(path: str, *folders: str) -> bool:
    """Whether the path is one of the folders, or lies below one. All must be absolute and resolved."""
    path = os.path.normcase(path) + os.sep
    for folder in folders:  # noqa: SIM110
        if folder and path.startswith(os.path.normcase(folder).rstrip(os.sep) + os.sep):
            return True
    return False


def is_inside(path: str, folders: Iterable[str]) -> bool:
    """Like `is_within`, but also in another case or with other accents, where those may be the same."""
    if sys.platform == "linux":
        return is_within(path, *folders)
    return is_within(folded(path), *map(folded, folders))


def folded(path: str) -> str:
    """One spelling for the names that some file systems take to be the same."""
    return unicodedata.normalize("NFC", path).casefold()


def ancestors(path: str) -> Iterator[str]:
    """Nearest first."""
    parent = os.path.dirname(path)
    while parent != path:
        yield parent
        path, parent = parent, os.path.dirname(parent)


def steps_to(path: str) -> list[str]:
    """Each symlink on the way to an absolute path, then where it ends."""
    if not _may_hold_a_link(path):
        return [path]
    *links, target = map(str, links_and_target(Path(path)))
    if sys.platform == "win32":
        target = os.path.realpath(target)  # Junctions and short names.
    return [*links, target]


def leads_through(path: str, folders: Collection[str]) -> bool:
    """Whether the path ends in one of the folders, or a symlink on its way lies in one."""
    return any(is_within(step, *folders) for step in steps_to(path))


def _may_hold_a_link(path: str) -> bool:
    if sys.platform == "win32" or os.path.normpath(path) != path:
        return os.path.realpath(path) != path
    while len(path) > 1:  # This is asked often, and realpath takes several times as long.
        if os.path.islink(path):
            return True
        path = path.rpartition(os.sep)[0]
    return False


def links_and_target(path: Path) -> list[Path]:
    """Each symlink met on the way to `path`, then where it ends: changing any of them changes what is read."""
    links: list[Path] = []
    reached, remaining = Path(path.anchor), list(path.parts[1:])
    while remaining:
        step = Path(os.path.normpath(reached / remaining.pop(0)))
        if os.path.islink(step) and len(links) < 40:
            links.append(step)
            onward = reached / os.readlink(step)
            reached, remaining = Path(onward.anchor), [*onward.parts[1:], *remaining]
        else:
            reached = step
    return [*links, reached]


def identity_of(path: str) -> tuple[int, int] | None:
    """Return the device and inode, which all hard links to a file share."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else None


def entries_of(folder: str) -> list[os.DirEntry[str]]:
    """List a folder. One that can't be opened is empty."""
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []


def without_waiting(path: str, flags: int) -> int:
    """Open a file at once, even if it is a named pipe with no writer. This is an `opener`."""
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def read_small(file: str) -> str:
    """The start of a regular file, or nothing. A named pipe in its place must not hold the server up."""
    try:
        descriptor = without_waiting(file, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    except (OSError, ValueError):
        return ""
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            return ""
        content = os.read(descriptor, min(status.st_size, _LARGEST_SMALL_FILE))
    finally:
        os.close(descriptor)
    return content.decode("utf-8-sig", "surrogateescape")
