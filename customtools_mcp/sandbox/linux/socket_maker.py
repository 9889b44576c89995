"""A script that keeps a network namespace alive, and makes sockets in it for the server.

A socket belongs to the namespace in which it was made, whoever holds it later. The script's input
is a Unix socket. Three bytes on that name a family, a type and a protocol, and are answered with one
byte and a descriptor.
"""

import _socket  # `socket` takes longer to import than Python takes to start.
import os
import sys

assert sys.platform == "linux"


def _serve(channel: _socket.socket) -> None:
    channel.send(str(os.getpid()).encode())
    while True:
        request = channel.recv(3)
        if not request:
            return
        try:
            made = _socket.socket(*request)
        except OSError:  # Such as on a system without IPv6.
            channel.send(b"-")
            continue
        descriptor = made.fileno().to_bytes(4, sys.byteorder)
        channel.sendmsg([b"+"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, descriptor)])
        made.close()


if __name__ == "__main__":
    _serve(_socket.socket(fileno=0))
