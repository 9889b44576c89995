"""One network namespace for all of a server's calls that have no network, so that they reach each other."""

import os
import subprocess
from contextlib import suppress

from customtools_mcp.sandbox.fence import Unenforceable


class Loopback:
    """A waiting shell keeps the namespace alive. It ends when the server's pipe closes."""

    def __init__(self, bwrap: str, nsenter: str) -> None:
        self._bwrap = bwrap
        self._nsenter = nsenter
        self._keeper: subprocess.Popen[bytes] | None = None
        self._pid = ""

    def entrance(self) -> list[str]:
        """The start of an argv that runs the rest in the namespace."""
        if self._keeper is None or self._keeper.poll() is not None:
            self._start()
        owner = [] if self._shares_users() else ["--user", "--preserve-credentials"]
        return [self._nsenter, "--target", self._pid, "--net", *owner, "--"]

    def _shares_users(self) -> bool:
        """For root, bubblewrap makes no user namespace."""
        return os.readlink(f"/proc/{self._pid}/ns/user") == os.readlink("/proc/self/ns/user")

    def _start(self) -> None:
        self.close()
        confinement = ["--unshare-net", "--ro-bind", "/", "/"]
        self._keeper = subprocess.Popen(
            [self._bwrap, *confinement, "--", "/bin/sh", "-c", "echo $$; read -r line"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={},
            start_new_session=True,
        )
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
