"""Private folders that a live server holds, and that are removed once their holder is dead.

Beside each folder is a lock file, which is locked before the folder is made. So a folder whose
lock is free was left by a server that was killed.
"""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from customtools_mcp.state.folders import make_private_folder
from customtools_mcp.state.locks import LockFile, take_over
from customtools_mcp.state.writing import paths_matching

_PREFIX = "customtools-tmp-"


@contextmanager
def scratch_folder(parent: Path | str | None = None) -> Iterator[str]:
    """Make a folder in `parent` that only its owner can open, and remove it after the block.

    The default is this process's temp folder. A server passes its client's instead.
    """
    parent = parent or tempfile.gettempdir()
    os.makedirs(parent, exist_ok=True)
    folder = os.path.join(os.path.realpath(parent), _PREFIX + os.urandom(6).hex())
    lock = LockFile(f"{folder}.lock")
    try:
        lock.try_lock()  # Nobody else knows its name yet.
        make_private_folder(folder)
    except OSError:
        lock.delete()
        raise
    try:
        yield folder
    finally:
        _remove_with_its_lock(folder, lock)


def remove_abandoned(parent: Path | str, prefix: str = _PREFIX) -> None:
    """Remove the scratch folders in `parent` whose servers were killed."""
    for folder in paths_matching(os.path.realpath(parent), f"{prefix}*"):
        with suppress(OSError):
            if _is_our_folder(folder):
                lock = take_over(f"{folder}.lock")
                if lock:
                    _remove_with_its_lock(str(folder), lock)


def _is_our_folder(path: Path) -> bool:
    if path.is_symlink() or not path.is_dir():
        return False
    return sys.platform == "win32" or path.stat().st_uid == os.geteuid()


def _remove_with_its_lock(folder: str, lock: LockFile) -> None:
    remove(folder)
    if os.path.lexists(folder):
        lock.close()  # The lock file stays, so that a later server tries again.
    else:
        lock.delete()


def remove(folder: str) -> None:
    """Remove as much of a folder as possible, whatever modes a program gave its content.

    TemporaryDirectory won't do: before Python 3.11.8 its chmod follows symlinks.
    """
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
        if os.path.lexists(folder):
            _make_removable(folder)
            shutil.rmtree(folder, ignore_errors=True)


def _make_removable(path: str) -> None:
    """A folder's mode prevents deleting on POSIX, and a file's own mode does on Windows."""
    with suppress(OSError):
        if os.path.realpath(path) == path and (sys.platform == "win32" or os.path.isdir(path)):
            os.chmod(path, 0o700)
            for name in os.listdir(path):
                _make_removable(os.path.join(path, name))
