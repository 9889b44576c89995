"""The files of a call's `file` pieces. They may hold credentials, so they live in the state folder.

Each call has a folder there, and beside it a lock that its server holds. A folder whose lock is
free was left by a server that was killed.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from customtools_mcp.process.scratch import remove
from customtools_mcp.state.files import owner_only
from customtools_mcp.state.folders import Folders

_CALLS = "calls"


@contextmanager
def private_files(contents: Sequence[bytes], folders: Folders) -> Iterator[list[str]]:
    """The paths of files with these contents, in one folder that only their owner can open."""
    folder = folders.private(_CALLS).resolve() / os.urandom(10).hex()
    with _holding(folder):
        folder.mkdir(mode=0o700)
        paths = []
        for number, content in enumerate(contents, 1):
            paths.append(str(folder / f"file-{number}"))
            with open(paths[-1], "xb", opener=owner_only) as file:
                file.write(content)
        yield paths


def remove_abandoned(folders: Folders) -> None:
    with suppress(OSError):
        for folder in (folders.state / _CALLS).iterdir():
            if folder.is_dir():
                with suppress(OSError), _holding(folder):
                    pass


@contextmanager
def _holding(folder: Path) -> Iterator[None]:
    """Have the folder to oneself, and then remove it. Raises TimeoutError if another call has it."""
    from filelock import FileLock

    lock_file = folder.with_suffix(".lock")
    lock = FileLock(lock_file, timeout=0, mode=0o600)
    lock.acquire()
    try:
        yield
    finally:
        remove(str(folder))
        lock.release()
        with suppress(OSError):
            lock_file.unlink()
