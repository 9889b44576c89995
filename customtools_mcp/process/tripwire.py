"""Having Linux itself kill a process group when the server dies, even together with its guardian.

An end of a pipe can be set to signal a group when the other end closes. The server holds both ends
and sets both, so whichever the kernel closes first sets off the other.
"""

import fcntl
import os
import signal
import sys
from contextlib import suppress

assert sys.platform != "win32"

_SPARE_DESCRIPTORS = 16  # A stop's search needs the last few more than this does.


class Tripwire:
    def __init__(self) -> None:
        self._ends: tuple[int, ...] = ()

    def lay(self, group: int) -> None:
        """Tie the group to this server's life. If that fails, it is left to the guardian."""
        if sys.platform == "linux":
            with suppress(OSError):
                self._ends = os.pipe()
                if max(self._ends) > os.sysconf("SC_OPEN_MAX") - _SPARE_DESCRIPTORS:
                    self.remove()
                for end in self._ends:
                    fcntl.fcntl(end, fcntl.F_SETOWN, -group)
                    fcntl.fcntl(end, fcntl.F_SETSIG, signal.SIGKILL)
                    fcntl.fcntl(end, fcntl.F_SETFL, os.O_ASYNC)

    def remove(self) -> None:
        for end in self._ends:
            fcntl.fcntl(end, fcntl.F_SETFL, 0)
        for end in self._ends:
            os.close(end)
        self._ends = ()
