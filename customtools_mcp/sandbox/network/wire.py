"""One end of a connection, which speaks HTTP or carries plain bytes."""

import asyncio
import socket
from contextlib import suppress
from http import HTTPStatus

import h11

_CHUNK_BYTES = 256 * 1024
_HEAD_BYTES = 64 * 1024
_LINGER_SECONDS = 2


class ProxyRefusal(Exception):
    """Why a request isn't served, in words for whoever reads the program's output."""

    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status

    def response(self) -> bytes:
        body = f"customtools-mcp's sandbox: {self}\n".encode()
        lines = [
            f"HTTP/1.1 {self.status.value} {self.status.phrase}",
            "Content-Type: text/plain; charset=utf-8",
            f"Content-Length: {len(body)}",
            "Connection: close",
        ]
        if self.status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
            lines.append('Proxy-Authenticate: Basic realm="customtools-mcp"')
        return "\r\n".join(lines).encode() + b"\r\n\r\n" + body


class Wire:
    """It reads a chunk only when the last has been passed on, so memory stays flat."""

    def __init__(self, sock: socket.socket, role: type[h11.CLIENT] | type[h11.SERVER]) -> None:
        self.socket = sock
        self.http = h11.Connection(role, max_incomplete_event_size=_HEAD_BYTES)
        self._loop = asyncio.get_running_loop()
        sock.setblocking(False)
        with suppress(OSError):  # macOS refuses this once the other end has hung up.
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    async def read(self) -> bytes:
        # A socket that is always ready would otherwise keep every other call waiting.
        await asyncio.sleep(0)
        return await self._loop.sock_recv(self.socket, _CHUNK_BYTES)

    async def write(self, data: bytes) -> None:
        await self._loop.sock_sendall(self.socket, data)

    async def receive(self) -> object:
        """Gives h11's next event."""
        while True:
            event = self.http.next_event()
            if event is not h11.NEED_DATA:
                return event
            self.http.receive_data(await self.read())

    async def send(self, event: h11.Event) -> None:
        await self.write(self.http.send(event) or b"")

    def stop_writing(self) -> None:
        self.socket.shutdown(socket.SHUT_WR)

    def refuse(self, refusal: ProxyRefusal) -> None:
        """Answers without waiting, unless an answer has begun. A refusal fits any buffer."""
        if self.http.our_state in (h11.IDLE, h11.SEND_RESPONSE):
            with suppress(OSError):
                self.socket.send(refusal.response())

    async def linger(self) -> None:
        """Closing with unread bytes would reset the connection, and could lose the answer."""
        with suppress(OSError):
            self.stop_writing()
            async with asyncio.timeout(_LINGER_SECONDS):
                while await self.read():
                    pass
