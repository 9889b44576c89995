"""The thread that made a trapped call: its memory, its descriptors, and what its paths lead to."""

import ctypes
import errno
import os
import sys

from customtools_mcp.sandbox.linux.gate.rules import Rules

assert sys.platform == "linux"

WORKING_DIRECTORY = -100

_LONGEST_PATH = 4096
_OWN_NAMES = {
    "/proc/self/": "",
    "/proc/thread-self/": "",
    "/dev/fd/": "fd/",
    "/dev/stdout/": "fd/1/",
    "/dev/stderr/": "fd/2/",
}


class LeftToKernel(Exception):
    """The call is not the gate's to make. Landlock decides."""


class FolderEntry:
    """A name in an open folder, so that what was judged is what is changed."""

    def __init__(self, folder: int, name: str, path: str) -> None:
        self.folder = folder
        self.name = name
        self.path = path


class CallingThread:
    def __init__(self, thread: int, rules: Rules) -> None:
        self._last_start = ""
        self._home = f"/proc/{thread}/"
        self._rules = rules
        self._held: list[int] = []

    def hold(self, path: str, flags: int, folder: int | None = None) -> int:
        """Open a path until the call has been answered."""
        self._held.append(os.open(path, flags, dir_fd=folder))
        return self._held[-1]

    def release(self) -> None:
        while self._held:
            os.close(self._held.pop())

    def memory(self, address: int, size: int) -> bytes:
        try:
            return os.pread(self.hold(self._home + "mem", os.O_RDONLY), size, address)
        except (OSError, OverflowError):
            raise LeftToKernel from None

    def text(self, address: int) -> str:
        text, end, _ = self.memory(address, _LONGEST_PATH).partition(b"\0")
        if not end:
            raise LeftToKernel
        return os.fsdecode(text)

    def status(self, field: bytes) -> bytes:
        """One of the first lines of /proc/PID/status."""
        lines = os.read(self.hold(self._home + "status", os.O_RDONLY), 256)
        return lines.partition(b"\n" + field + b":")[2].partition(b"\n")[0]

    def adopt_umask(self) -> None:
        os.umask(int(self.status(b"Umask") or b"22", 8))

    def descriptor(self, number: int) -> str:
        number = ctypes.c_int(number).value
        return self._home + ("cwd" if number == WORKING_DIRECTORY else f"fd/{number}")

    def path(self, folder: int, path: str) -> str:
        """Spell a path so that it means here what it means to the caller."""
        if not path:
            raise OSError(errno.ENOENT, "")
        if not path.startswith("/"):
            self._last_start = self.descriptor(folder)
            return f"{self._last_start}/{path}"
        self._last_start = path
        for prefix, meaning in _OWN_NAMES.items():
            if (path + "/").startswith(prefix):
                return (self._home + meaning + path[len(prefix) :]).rstrip("/")
        return path

    def names_served_path(self) -> bool:
        """Whether the last path is served, or relative to a descriptor that is open."""
        if self._last_start.startswith(self._home):
            return os.path.islink(self._last_start)
        return self._rules.serves(self._last_start)

    def real_path(self, descriptor: int) -> str:
        """The path of one of the gate's own descriptors, if that is the gate's to serve."""
        path = os.readlink(f"/proc/self/fd/{descriptor}")
        if not self._rules.serves(path):
            raise LeftToKernel
        status = os.fstat(descriptor)
        # A descriptor from another sandbox has a path that may mean something else here.
        if status.st_nlink and not os.path.samestat(status, os.lstat(path)):
            raise LeftToKernel
        return path

    def entry(self, path: str) -> FolderEntry:
        parent, name = os.path.split(path.rstrip("/"))
        if name in ("", ".", ".."):
            raise LeftToKernel
        folder = self.hold(parent, os.O_PATH | os.O_DIRECTORY)
        real = os.path.join(self.real_path(folder), name)
        return FolderEntry(folder, name + "/" if path.endswith("/") else name, real)
