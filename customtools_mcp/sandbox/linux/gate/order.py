"""What the server tells a gate that is waiting: the program to run, and where it may write.

The gate answers on the same socket with each path that it refused, and a NUL after each. An empty
path says that it stopped what the program left running.
"""

from __future__ import annotations

import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

CANNOT_CONFINE = 125  # The gate's exit code where Landlock or seccomp is missing.
_SIZE_BYTES = 4


def command(channel: int, lock: int) -> list[str]:
    """The argv of a gate. `lock` is an open file that all the gates of a workspace take turns on."""
    # The gate can't write its own bytecode, and would compile itself at each start.
    from customtools_mcp.sandbox.linux.gate import supervisor

    script = os.path.join(os.path.dirname(os.path.realpath(supervisor.__file__)), "__main__.py")
    return [os.path.realpath(sys.executable), "-I", "-S", script, str(channel), str(lock)]


class Order:
    """All paths are real, and as the sandbox sees them."""

    def __init__(
        self,
        argv: Iterable[str],
        env: Mapping[str, str],
        cwd: str,
        *,
        umask: int = -1,
        grace: float = 0,
        watched: Iterable[str] = (),
        shallow: Iterable[str] = (),
        free: Iterable[str] = (),
        exact: Iterable[str] = (),
        opened: Iterable[str] = (),
        names: Iterable[str] = (),
        dependencies: Iterable[str] = (),
        git_files: Iterable[str] = (),
        git_folder: str = "",
        may_add_worktrees: bool = False,
    ) -> None:
        # marshal takes no subclass of str.
        self.argv = [str(word) for word in argv]
        self.env = {str(name): str(value) for name, value in env.items()}
        self.cwd = cwd
        self.umask = umask  # -1 is the gate's own.
        self.grace = grace  # The seconds that what the program leaves running has to end.
        self.watched = list(watched)  # Writable, but for what is protected.
        self.shallow = list(shallow)  # Those of `watched` where only the first two levels count.
        self.free = list(free)  # Writable throughout.
        self.exact = list(exact)  # Protected with all that is below them, existing or not.
        self.opened = list(opened)  # Protected, but writable after all.
        self.names = list(names)  # Protected in any folder. A name may have two parts.
        self.dependencies = list(dependencies)  # Below these folders, `names` don't count.
        self.git_files = list(git_files)  # What makes git run a program, in a git folder.
        self.git_folder = git_folder  # That of the workspace's own repository.
        self.may_add_worktrees = may_add_worktrees

    def encode(self) -> bytes:
        """The size comes first, since marshal would read a stream one string at a time."""
        fields = marshal.dumps(vars(self))
        return len(fields).to_bytes(_SIZE_BYTES) + fields

    @classmethod
    def read(cls, channel: int) -> Order | None:
        """Return None if the socket is closed instead."""
        try:
            with open(channel, "rb", closefd=False) as stream:
                size = int.from_bytes(stream.read(_SIZE_BYTES))
                return cls(**marshal.loads(stream.read(size)))
        except (EOFError, ConnectionError):
            return None
