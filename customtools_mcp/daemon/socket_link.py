"""A front's connection to the daemon on POSIX: a Unix socket, which can carry descriptors."""

import _socket  # `socket` imports `enum` and `selectors`, which would add a quarter to a launch.
import os
import sys

from customtools_mcp.daemon.frames import READ_BYTES, Message, NoGreeting, framed, is_whole, unframed

assert sys.platform != "win32"

_LONGEST_PATH = 100  # The system takes 103 or 107 bytes.
_SOL_LOCAL, _LOCAL_PEERPID = 0, 2  # macOS's, which Python has no names for.


class Link:
    """An open connection. Each of its failures is an OSError."""

    def __init__(self, address: str, patience: float) -> None:
        self._socket = _socket.socket(_socket.AF_UNIX)
        try:
            self._socket.settimeout(patience)
            self._connect(address)
            self.greeting = self.receive(patience)
        except TimeoutError:
            pid = self._listener_pid()
            self.close()
            raise NoGreeting(pid) from None
        except OSError:
            self.close()
            raise

    def _listener_pid(self) -> int:
        if sys.platform == "linux":
            option = _socket.SOL_SOCKET, _socket.SO_PEERCRED
        else:
            option = _SOL_LOCAL, _LOCAL_PEERPID
        try:
            return int.from_bytes(self._socket.getsockopt(*option, 4), sys.byteorder)
        except OSError:
            return 0

    def _connect(self, address: str) -> None:
        if len(os.fsencode(address)) <= _LONGEST_PATH:
            self._socket.connect(address)
            return
        here = os.getcwd()
        os.chdir(os.path.dirname(address))
        try:
            self._socket.connect(os.path.basename(address))
        finally:
            os.chdir(here)

    def send(self, message: Message, descriptors: tuple[int, ...] = ()) -> None:
        frame = framed(message)
        numbers = b"".join(each.to_bytes(4, sys.byteorder) for each in descriptors)
        rights = [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, numbers)] if descriptors else []
        sent = self._socket.sendmsg([frame], rights)
        if sent < len(frame):
            self._socket.sendall(frame[sent:])

    def receive(self, patience: float) -> Message:
        self._socket.settimeout(patience)
        frame = b""
        while not is_whole(frame):
            data = self._socket.recv(READ_BYTES)
            if not data:
                raise ConnectionResetError("the daemon hung up")
            frame += data
        return unframed(frame)

    def hang_up(self) -> None:
        """Ask the daemon to end the connection. Its last message can still be received."""
        self._socket.shutdown(_socket.SHUT_WR)

    def close(self) -> None:
        self._socket.close()
