"""One port of a loopback, carried to the same port in another network namespace."""

import asyncio
import errno
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress

import h11

from customtools_mcp.sandbox.network.relay import both_ways
from customtools_mcp.sandbox.network.wire import Wire

NewSocket = Callable[[socket.AddressFamily], socket.socket]

_LOOPBACK = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}
_NO_IPV6 = (errno.EAFNOSUPPORT, errno.EADDRNOTAVAIL)
_LINGER_SECONDS = 1  # For what a program sent just before it ended.
_REST_SECONDS = 0.1


class Forward:
    """It listens on both loopback addresses, and on no other. Raises OSError if either is taken."""

    def __init__(self, port: int, near: NewSocket, far: NewSocket) -> None:
        self._port = port
        self._far = far
        self._loop = asyncio.get_running_loop()
        self._connections: set[asyncio.Task[None]] = set()
        self._listeners = _listeners(port, near)
        for listener in self._listeners:
            self._watch(listener)

    def stop_listening(self) -> None:
        """The connections that it has made go on."""
        while self._listeners:
            with self._listeners.pop() as listener:
                self._accept(listener)
                self._loop.remove_reader(listener.fileno())

    def close(self) -> None:
        self.stop_listening()
        for connection in self._connections:
            self._loop.call_later(_LINGER_SECONDS, connection.cancel)

    def _watch(self, listener: socket.socket) -> None:
        if listener in self._listeners:
            self._loop.add_reader(listener.fileno(), self._accept, listener)

    def _accept(self, listener: socket.socket) -> None:
        try:
            client, _ = listener.accept()
        except BlockingIOError:
            return
        except OSError:  # Descriptors have run out.
            self._loop.remove_reader(listener.fileno())
            self._loop.call_later(_REST_SECONDS, self._watch, listener)
            return
        connection = self._loop.create_task(self._carry(client))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)

    async def _carry(self, client: socket.socket) -> None:
        """The far side may listen on either address. The client's own kind is tried first."""
        with client:
            near = Wire(client, h11.SERVER)
            for family in sorted(_LOOPBACK, key=lambda each: each != client.family):
                with suppress(OSError), self._far(family) as server:
                    far = Wire(server, h11.CLIENT)
                    await self._loop.sock_connect(server, (_LOOPBACK[family], self._port))
                    await both_ways(near, far)
                    return


def _listeners(port: int, new_socket: NewSocket) -> list[socket.socket]:
    listeners = []
    with ExitStack() as made:
        for family, address in _LOOPBACK.items():
            try:
                listener = made.enter_context(new_socket(family))
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                listener.bind((address, port))
            except OSError as error:
                if family == socket.AF_INET6 and error.errno in _NO_IPV6:
                    break
                raise
            listener.listen(socket.SOMAXCONN)
            listener.setblocking(False)
            listeners.append(listener)
        made.pop_all()
    return listeners
