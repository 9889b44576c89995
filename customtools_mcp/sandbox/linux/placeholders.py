"""Stand-ins for protected paths that don't exist, since a mount needs something to cover.

A placeholder is known by its modification time, so any server can tell one, and it stops being one when somebody puts
something in it. Each call that relies on one holds a shared lock on it, and the last to let go removes it.
"""

# ruff: noqa: E402
import fcntl
import os
import stat
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

assert sys.platform == "linux"

from customtools_mcp.plans.repositories import SELF, settings_in
from customtools_mcp.sandbox.fence import Fence, is_inside

# What is read most often, and what the user's own programs are the most likely to create meanwhile.
# These stand-ins are empty folders, which git doesn't see.
RESERVED = (
    *(".mcp.json", ".claude", ".codex", ".cursor", ".gemini", ".opencode"),
    *(".vscode", ".idea", ".zed", ".envrc"),
)

_MARK_NS = 1_000_000_000
_PATIENCE_SECONDS = 2

# The last close of a removed folder frees its block, and on some disks waits a millisecond for that.
_closer = ThreadPoolExecutor(1)


def reserved_by(fence: Fence) -> list[str]:
    workspace = fence.policy.workspace
    paths = []
    if is_inside(workspace, fence.watched):
        paths += [os.path.join(workspace, name) for name in RESERVED]
    if fence.repository:
        folder = os.path.realpath(fence.repository.common_folder)
        paths.append(os.path.join(folder, "hooks"))
        # With a `commondir`, git no longer heeds `core.bare` or `core.worktree`.
        settings = settings_in(os.path.join(folder, "config"))
        if ("core.bare", "true") not in settings and "core.worktree" not in dict(settings):
            paths.append(os.path.join(folder, "commondir"))
    unwanted = [*fence.opened, *fence.hidden]
    wanted = (path for path in paths if not is_inside(path, unwanted) and not os.path.islink(path))
    return [path for path in wanted if not any(is_inside(each, [path]) for each in fence.opened)]


@contextmanager
def holding(path: str) -> Iterator[int | None]:
    """A descriptor of what is at the path, which is a placeholder if there was nothing. None if none can be made."""
    descriptor = _take(path)
    try:
        yield descriptor
    finally:
        if descriptor is not None:
            _let_go(path, descriptor)


def is_placeholder(descriptor: int) -> bool:
    return os.fstat(descriptor).st_mtime_ns == _MARK_NS


@contextmanager
def ignore_file() -> Iterator[int]:
    """With this in a placeholder, a sandbox's `git clean` and `git stash -u` leave it alone."""
    descriptor = os.memfd_create("gitignore")
    try:
        os.pwrite(descriptor, b"# The sandbox keeps this name free.\n*\n", 0)
        yield descriptor
    finally:
        os.close(descriptor)


def clear(path: str) -> None:
    """Remove a placeholder that nobody holds."""
    with suppress(OSError):
        _let_go(path, _open(path))


def _take(path: str) -> int | None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while time.monotonic() < deadline:
        try:
            with suppress(FileExistsError):
                _create(path)
        except OSError:
            return None
        try:
            descriptor = _open(path)
        except FileNotFoundError:
            continue  # Its last holder has just removed it.
        except OSError:
            return None
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
            if os.path.samestat(os.fstat(descriptor), os.lstat(path)):
                return descriptor
        is_ours = is_placeholder(descriptor)
        os.close(descriptor)
        if not is_ours and os.path.lexists(path):
            return None
    return None


def _create(path: str) -> None:
    if os.path.lexists(path):
        return
    if os.path.basename(path) != "commondir":
        os.mkdir(path)
        os.utime(path, ns=(_MARK_NS, _MARK_NS), follow_symlinks=False)
        return
    # Git dies of an empty one, so it appears whole.
    draft = f"{path}.{os.urandom(6).hex()}"
    try:
        with open(draft, "x") as file:
            file.write(SELF)
        os.utime(draft, ns=(_MARK_NS, _MARK_NS), follow_symlinks=False)
        os.link(draft, path, follow_symlinks=False)
    finally:
        os.unlink(draft)


def _open(path: str) -> int:
    return os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)


def _let_go(path: str, descriptor: int) -> None:
    with suppress(OSError):
        if is_placeholder(descriptor):
            fcntl.flock(descriptor, fcntl.LOCK_UN)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            status = os.lstat(path)
            if os.path.samestat(status, os.fstat(descriptor)):
                _remove(path, status)
                fcntl.flock(descriptor, fcntl.LOCK_UN)
                with suppress(RuntimeError):  # There is no thread to be had.
                    _closer.submit(os.close, descriptor)
                return
    os.close(descriptor)


def _remove(path: str, status: os.stat_result) -> None:
    if stat.S_ISDIR(status.st_mode):
        os.rmdir(path)
    elif os.path.basename(path) == "commondir" and status.st_size == len(SELF):
        os.unlink(path)
