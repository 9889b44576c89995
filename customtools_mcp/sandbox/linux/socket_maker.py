"""A script that keeps a network namespace alive, and makes sockets in it for the server.

A socket belongs to the namespace in which it was made, whoever holds it later. The script's input
is a Unix socket. Each byte on that names an address family, and is answered with a descriptor.
"""

import _socket  # `socket` takes longer to import than Python takes to start.
import os
import sys

assert sys.platform == "linux"


def _serve(channel: _socket.socket) -> None:
    channel.send(str(os.getpid()).encode())
    while True:
        request = channel.recv(1)
        if not request:
            return
        try:
            made = _socket.socket(request[0])
        except OSError:  # This system has no IPv6.
            channel.send(request)
            continue
        descriptor = made.fileno().to_bytes(4, sys.byteorder)
        channel.sendmsg([request], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptor)])
        made.close()


if __name__ == "__main__":
    _serve(_socket.socket(fileno=0))
