"""One network namespace for all of a server's calls that lack the whole network."""

# ruff: noqa: E402
import errno
import os
import socket
import subprocess
import sys
from pathlib import Path

assert sys.platform == "linux"

from customtools_mcp.detached import start_detached
from customtools_mcp.sandbox.fence import Launcher, Unenforceable
from customtools_mcp.sandbox.linux.listeners import NETLINK_SOCK_DIAG, listeners

_SOCKET_MAKER = str(Path(__file__).with_name("socket_maker.py"))


class Loopback:
    """A waiting script keeps the namespace alive. It ends when the server's channel closes."""

    def __init__(self) -> None:
        self.pid = ""  # The script's. Another one means another namespace.
        self._keeper: subprocess.Popen[bytes] | None = None
        self._channel: socket.socket | None = None

    def open(self, launcher: Launcher) -> None:
        """Make the namespace, unless it is there."""
        if self._keeper is None or self._keeper.poll() is not None:
            self._start(launcher.program)

    def entrance(self, launcher: Launcher) -> list[str]:
        """The start of an argv that runs the rest in the namespace."""
        self.open(launcher)
        owner = [] if self._shares_users() else ["--user", "--preserve-credentials"]
        return [launcher.nsenter, "--target", self.pid, "--net", *owner, "--"]

    def new_socket(self, family: int, kind: int = socket.SOCK_STREAM, protocol: int = 0) -> socket.socket:
        """Return a socket that binds and connects inside the namespace."""
        if self._channel is None:
            raise OSError(errno.ENETDOWN, "the sandbox's loopback is closed")
        self._channel.send(bytes([family, kind, protocol]))
        descriptors = socket.recv_fds(self._channel, 1, 1)[1]
        if not descriptors:
            raise OSError(errno.EAFNOSUPPORT, "no socket could be made in the sandbox")
        os.set_inheritable(descriptors[0], False)
        return socket.socket(fileno=descriptors[0])

    def listeners(self) -> dict[str, int]:
        """Return the port of each listening socket, by the name that it has in /proc/PID/fd."""
        with self.new_socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_SOCK_DIAG) as netlink:
            return listeners(netlink)

    def _shares_users(self) -> bool:
        """For root, bubblewrap makes no user namespace."""
        return os.readlink(f"/proc/{self.pid}/ns/user") == os.readlink("/proc/self/ns/user")

    def _start(self, bwrap: str) -> None:
        self.close()
        confinement = ["--unshare-net", "--ro-bind", "/", "/"]
        argv = [bwrap, *confinement, "--", sys.executable, "-I", "-S", _SOCKET_MAKER]
        self._channel, theirs = socket.socketpair()
        with theirs:
            self._keeper = start_detached(argv, env={}, stdin=theirs.fileno())
        self.pid = self._channel.recv(32).decode(errors="replace")
        if not self.pid.isdigit():
            self.close()
            raise Unenforceable("bubblewrap could not make a network namespace")

    def close(self) -> None:
        if self._channel:
            self._channel.close()
            self._channel = None
        if self._keeper:
            self._keeper.wait()
            self._keeper = None
