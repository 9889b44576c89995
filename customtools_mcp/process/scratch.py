"""Private folders that last as long as a `with` block: for a batch file, or for a sandbox."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = "customtools-call-"
_ABANDONED_SECONDS = 24 * 3600


@contextmanager
def scratch_folder(parent: str | None = None) -> Iterator[str]:
    if parent:
        os.makedirs(parent, exist_ok=True)
    folder = os.path.realpath(tempfile.mkdtemp(prefix=_PREFIX, dir=parent))
    try:
        yield folder
    finally:
        remove(folder)


def remove(folder: str) -> None:
    """Not TemporaryDirectory's clean-up: before Python 3.11.8 its chmod follows a symlink that the program left."""
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
        if os.path.lexists(folder):
            _unlock(folder)
            shutil.rmtree(folder, ignore_errors=True)


def _unlock(path: str) -> None:
    """What stands in the way of deleting is a folder's mode on POSIX, and a file's own on Windows."""
    with suppress(OSError):
        if os.path.realpath(path) == path and (sys.platform == "win32" or os.path.isdir(path)):
            os.chmod(path, 0o700)
            for name in os.listdir(path):
                _unlock(os.path.join(path, name))


def prune_abandoned(parent: str | None = None) -> None:
    """Remove what a killed server left behind."""
    with suppress(OSError):
        for folder in Path(parent or tempfile.gettempdir()).glob(f"{_PREFIX}*"):
            with suppress(OSError):
                if time.time() - folder.lstat().st_mtime > _ABANDONED_SECONDS:
                    shutil.rmtree(folder)
