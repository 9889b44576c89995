"""Reaching a checked path through descriptors, so that a symlink planted since leads nowhere."""

import errno
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, NamedTuple

import anyio.to_thread

from customtools_mcp.failures import Refusal

if sys.platform == "win32":
    _AS_IT_IS = os.O_BINARY
else:
    _AS_IT_IS = os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY  # A pipe must not hold the server up.
    _TO_LIST = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
    _TO_PASS = _TO_LIST | getattr(os, "O_PATH", 0)

# Windows refuses to replace or remove a file while an editor or a virus scanner has it open.
_RETRY_SECONDS = (0.01, 0.05, 0.1, 0.3, 0.5, 1) if sys.platform == "win32" else ()
_SLOW_TO_FREE_BYTES = 1 << 20
_CHANGED = "the way to it has changed since it was checked. Call again"


class Place(NamedTuple):
    """A name in an open folder. Windows opens no folder, and there the name is the whole path."""

    folder: int | None
    name: str

    def status(self) -> os.stat_result | None:
        try:
            return os.stat(self.name, dir_fd=self.folder, follow_symlinks=False)
        except FileNotFoundError:
            return None

    def open(self) -> BinaryIO:
        descriptor = os.open(self.name, os.O_RDONLY | _AS_IT_IS, dir_fd=self.folder)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise Refusal("it is not a regular file")
        return open(descriptor, "rb", buffering=0)

    @contextmanager
    def creating(self, mode: int) -> Iterator[BinaryIO]:
        """Make a new file, which is removed again if the block fails."""
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _AS_IT_IS
        descriptor = os.open(self.name, flags, mode, dir_fd=self.folder)
        try:
            with open(descriptor, "wb") as file:
                if sys.platform != "win32":
                    with suppress(PermissionError):  # Some file systems have no modes.
                        os.fchmod(descriptor, mode)  # A daemon's umask is not its client's.
                yield file
        except BaseException:
            with suppress(OSError):
                os.unlink(self.name, dir_fd=self.folder)
            raise

    @contextmanager
    def entries(self) -> Iterator[Iterator[os.DirEntry[str]]]:
        if sys.platform == "win32":
            with os.scandir(self.name) as entries:
                yield entries
        else:
            descriptor = os.open(self.name or ".", _TO_LIST, dir_fd=self.folder)
            try:
                with os.scandir(descriptor) as entries:
                    yield entries
            finally:
                os.close(descriptor)

    def beside(self, name: str) -> "Place":
        return Place(self.folder, os.path.join(os.path.dirname(self.name), name))

    def rename(self, to: "Place") -> None:
        os.replace(self.name, to.name, src_dir_fd=self.folder, dst_dir_fd=to.folder)

    def remove(self) -> None:
        os.unlink(self.name, dir_fd=self.folder)


async def patiently(change: Callable[[], None], size: int = 0) -> None:
    """Make a change, and try again for a while if another program has the file open."""
    for seconds in _RETRY_SECONDS:
        try:
            return change()
        except PermissionError:
            await anyio.sleep(seconds)
    if size > _SLOW_TO_FREE_BYTES:
        return await anyio.to_thread.run_sync(change)
    return change()


if sys.platform == "win32":

    @contextmanager
    def reach(path: str, umask: int | None = None) -> Iterator[Place]:
        folder = os.path.dirname(path)
        if os.path.normcase(os.path.realpath(folder)) != os.path.normcase(folder):
            raise Refusal(_CHANGED)
        if umask is not None:
            os.makedirs(folder, exist_ok=True)
        yield Place(None, path)

else:

    @contextmanager
    def reach(path: str, umask: int | None = None) -> Iterator[Place]:
        """Follow no symlink on the way to a real path. With a `umask`, make missing folders."""
        *names, last = path.split(os.sep)[1:]
        folder = os.open(os.sep, _TO_PASS)
        try:
            for name in names:
                outer, folder = folder, _enter(folder, name, umask)
                os.close(outer)
            yield Place(folder, last)
        except OSError as error:
            if error.errno == errno.ELOOP:
                raise Refusal(_CHANGED) from None
            raise
        finally:
            os.close(folder)

    def _enter(folder: int, name: str, umask: int | None) -> int:
        try:
            return os.open(name, _TO_PASS, dir_fd=folder)
        except FileNotFoundError:
            if umask is None:
                raise
        mode = 0o777 & ~umask
        os.mkdir(name, mode, dir_fd=folder)
        made = os.open(name, _TO_LIST, dir_fd=folder)
        with suppress(OSError):  # Some file systems have no modes.
            os.fchmod(made, mode | (os.fstat(made).st_mode & stat.S_ISGID))
        return made
