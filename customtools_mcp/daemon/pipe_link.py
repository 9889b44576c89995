"""A front's connection to the daemon on Windows: a pipe, whose name is in the state folder."""

import sys
from multiprocessing.connection import Client

from customtools_mcp.daemon.frames import Message, NoGreeting, framed, unframed

assert sys.platform == "win32"

import _winapi  # noqa: E402
import msvcrt  # noqa: E402


class Link:
    """An open connection. Each of its failures is an OSError."""

    def __init__(self, address: str, patience: float) -> None:
        with open(address, encoding="ascii", errors="replace") as file:
            name, _, proof = file.read().partition("\n")
        try:
            self._pipe = Client(rf"\\.\pipe\{name}", "AF_PIPE")
        except OSError as error:
            # A daemon that is only slow to accept must not be taken for a dead one, and replaced.
            if error.winerror in (_winapi.ERROR_SEM_TIMEOUT, _winapi.ERROR_PIPE_BUSY):
                raise NoGreeting(0) from None
            raise
        try:
            if not self._pipe.poll(patience):
                raise NoGreeting(self._listener_pid())
            # Anybody can take a dead daemon's pipe name, but only its owner can read the proof.
            if not proof or self._receive_bytes() != proof.encode():
                raise ConnectionRefusedError("another program has the daemon's pipe")
            self.greeting = self.receive(patience)
        except OSError:
            self.close()
            raise

    def _listener_pid(self) -> int:
        import win32pipe

        return int(win32pipe.GetNamedPipeServerProcessId(self._pipe.fileno()))

    def send(self, message: Message, descriptors: tuple[int, ...] = ()) -> None:
        # The daemon copies these handles out of this process.
        handles = [msvcrt.get_osfhandle(each) for each in descriptors]
        self._pipe.send_bytes(framed({**message, "handles": handles}))

    def receive(self, patience: float) -> Message:
        if not self._pipe.poll(patience):
            raise TimeoutError("timed out")
        return unframed(self._receive_bytes())

    def _receive_bytes(self) -> bytes:
        try:
            return self._pipe.recv_bytes()
        except EOFError:
            raise ConnectionResetError("the daemon hung up") from None

    def hang_up(self) -> None:
        """Ask the daemon to end the connection. Its last message can still be received."""
        self.send({})

    def close(self) -> None:
        self._pipe.close()
