"""One network namespace for all of a server's calls that have no network, so that they reach each other."""

import os
import subprocess
from contextlib import suppress

from customtools_mcp.detached import start_detached
from customtools_mcp.sandbox.fence import Launcher, Unenforceable


class Loopback:
    """A waiting shell keeps the namespace alive. It ends when the server's pipe closes."""

    def __init__(self) -> None:
        self._keeper: subprocess.Popen[bytes] | None = None
        self._pid = ""

    def entrance(self, launcher: Launcher) -> list[str]:
        """The start of an argv that runs the rest in the namespace."""
        if self._keeper is None or self._keeper.poll() is not None:
            self._start(launcher.program)
        owner = [] if self._shares_users() else ["--user", "--preserve-credentials"]
        return [launcher.nsenter, "--target", self._pid, "--net", *owner, "--"]

    def _shares_users(self) -> bool:
        """For root, bubblewrap makes no user namespace."""
        return os.readlink(f"/proc/{self._pid}/ns/user") == os.readlink("/proc/self/ns/user")

    def _start(self, bwrap: str) -> None:
        self.close()
        confinement = ["--unshare-net", "--ro-bind", "/", "/"]
        argv = [bwrap, *confinement, "--", "/bin/sh", "-c", "echo $$; read -r line"]
        self._keeper = start_detached(argv, env={}, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._keeper.stdout is not None
        with self._keeper.stdout as output:
            self._pid = output.readline().decode(errors="replace").strip()
        if not self._pid.isdigit():
            self.close()
            raise Unenforceable("bubblewrap could not make a network namespace")

    def close(self) -> None:
        if self._keeper:
            with suppress(OSError), self._keeper:  # Closes its input, and waits.
                self._keeper = None
