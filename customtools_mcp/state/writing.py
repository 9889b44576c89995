"""Writing a file so that a reader or a crash sees all of the old one or all of the new."""

import errno
import fnmatch
import hashlib
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from customtools_mcp.failures import Refusal
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.locks import holding

LOCK_WAIT_SECONDS = 60


@contextmanager
def locked(path: Path, folders: Folders) -> Iterator[None]:
    """Keep this product's other writers away from `path`, by a lock in the state folder."""
    with ExitStack() as held:
        try:
            lock = folders.private("locks") / name_for(path.resolve())
            held.enter_context(holding(lock, wait_seconds=LOCK_WAIT_SECONDS))
        except TimeoutError:
            message = f"another process has been editing {path} for {LOCK_WAIT_SECONDS} s; try again"
            raise Refusal(message) from None
        yield


def name_for(path: Path | str) -> str:
    """Return the name under which the state folder keeps something about a path."""
    return hashlib.sha256(os.fsencode(os.path.normcase(path))).hexdigest()[:32]


def write_atomically(path: Path, content: bytes, *, durable: bool = True) -> Path:
    """Replace the file that `path` leads to, keeping its mode and owner, and return its real path.

    A new file is owner-only. Without `durable`, the content may be lost in a power cut.
    """
    target = path.resolve()
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, "it is read-only, or not a regular file", str(target))
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "xb", opener=owner_only) as file:
            _copy_access(target, draft)
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        _replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)
    return target


def paths_matching(folder: Path | str, pattern: str = "*") -> list[Path]:
    """List a folder. Unlike with `Path.glob`, one that can't be opened is just empty."""
    try:
        names = os.listdir(folder)
    except OSError:
        return []
    return [Path(folder, name) for name in fnmatch.filter(names, pattern)]


def owner_only(path: str, flags: int) -> int:
    """Open a file so that only its owner can read it. This is an `opener` for `open`."""
    return os.open(path, flags, 0o600)


def _copy_access(source: Path, draft: Path) -> None:
    try:
        status = source.stat()
    except FileNotFoundError:
        return
    if sys.platform != "win32":
        with suppress(PermissionError):
            os.chown(draft, status.st_uid, status.st_gid)
        draft.chmod(stat.S_IMODE(status.st_mode))


def _replace(draft: Path, target: Path) -> None:
    # Windows refuses while anything, even a reader or a virus scanner, has the target open.
    if sys.platform == "win32":
        for _ in range(40):
            with suppress(PermissionError):
                return os.replace(draft, target)
            time.sleep(0.025)
    return os.replace(draft, target)
