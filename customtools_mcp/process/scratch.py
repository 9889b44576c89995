"""Private folders that last as long as one call: for a batch file, or as a sandbox's temp folder."""

import os
import shutil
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
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True) as folder:
        yield os.path.realpath(folder)


def prune_abandoned(parent: str | None = None) -> None:
    """Remove what a killed server left behind."""
    with suppress(OSError):
        for folder in Path(parent or tempfile.gettempdir()).glob(f"{_PREFIX}*"):
            with suppress(OSError):
                if time.time() - folder.lstat().st_mtime > _ABANDONED_SECONDS:
                    shutil.rmtree(folder)
