"""The daemon's listener on POSIX: a Unix socket in the state folder, for its owner alone."""

import array
import os
import socket
import sys
from contextlib import chdir, suppress
from pathlib import Path

import anyio

from customtools_mcp.daemon.frames import READ_BYTES, Message, framed, is_whole, unframed

assert sys.platform != "win32"

_STREAMS = 3
_BACKLOG = 1024
_CLOSE_ON_EXEC = getattr(socket, "MSG_CMSG_CLOEXEC", 0)  # macOS lacks it.


class Visitor:
    def __init__(self, connection: socket.socket) -> None:
        self.descriptors: list[int] = []  # Whoever takes one out of here has to close it.
        self._socket = connection
        self._socket.setblocking(False)

    def send(self, message: Message) -> None:
        """Send a message without waiting. It must be short, so that it always finds room."""
        self._socket.sendall(framed(message))

    async def receive(self) -> Message:
        frame = b""
        while not is_whole(frame):
            await anyio.wait_readable(self._socket)
            room = socket.CMSG_SPACE(_STREAMS * array.array("i").itemsize)
            data, rights, _, _ = self._socket.recvmsg(READ_BYTES, room, _CLOSE_ON_EXEC)
            for _, _, numbers in rights:
                for descriptor in array.array("i", numbers):
                    os.set_inheritable(descriptor, False)
                    self.descriptors.append(descriptor)
            if not data:
                raise ConnectionResetError("the front hung up")
            frame += data
        return unframed(frame)

    def close(self) -> None:
        while self.descriptors:
            os.close(self.descriptors.pop())
        self._socket.close()


class Listener:
    def __init__(self, address: Path) -> None:
        self._address = address
        self._socket = socket.socket(socket.AF_UNIX)
        address.unlink(missing_ok=True)
        with chdir(address.parent):  # The whole path may be too long for a socket.
            self._socket.bind(address.name)
        address.chmod(0o600)
        self._inode = address.stat().st_ino
        self._socket.listen(_BACKLOG)
        self._socket.setblocking(False)

    async def accept(self) -> Visitor:
        while True:
            await anyio.wait_readable(self._socket)
            with suppress(BlockingIOError, ConnectionError):
                return Visitor(self._socket.accept()[0])

    def is_reachable(self) -> bool:
        try:
            return self._address.stat().st_ino == self._inode
        except OSError:
            return False

    def close(self) -> None:
        # In this order, a successor can't have bound the address yet.
        if self.is_reachable():
            self._address.unlink(missing_ok=True)
        self._socket.close()
