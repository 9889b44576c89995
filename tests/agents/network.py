"""A network with nothing but a loopback of its own, so that a client can reach no one but the test."""

import socket
import subprocess
import sys

import pytest

from tests.support.programs import missing, need

# Runs inside the namespace, and hands out listening sockets until the test hangs up.
KEEPER = """
import socket, subprocess, sys
subprocess.run([sys.argv[1], "link", "set", "lo", "up"], check=True)
test = socket.socket(fileno=0)
test.send(b"up")
while test.recv(1):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        socket.send_fds(test, [b"!"], [listener.fileno()])
"""


class Network:
    def __init__(self):
        if sys.platform != "linux":
            pytest.skip("needs Linux, to keep the client off the network")
        unshare = [need("unshare"), "--map-current-user", "--keep-caps", "--net"]
        argv = [*unshare, sys.executable, "-c", KEEPER, need("ip")]
        self._line, theirs = socket.socketpair()
        with theirs:
            self._keeper = subprocess.Popen(argv, stdin=theirs)
        if self._line.recv(2) != b"up":
            self.close()
            missing("an unshare that may create namespaces")

    def listen(self):
        """A socket of this process that listens on the network's loopback."""
        self._line.send(b"?")
        _, (descriptor,), _, _ = socket.recv_fds(self._line, 1, 1)
        return socket.socket(fileno=descriptor)

    def inside(self, argv):
        enter = [need("nsenter"), "--target", str(self._keeper.pid), "--user", "--net"]
        return [*enter, "--preserve-credentials", *map(str, argv)]

    def close(self):
        self._line.close()
        self._keeper.wait()
