"""The server's proxy. It finds the call that each connection belongs to, and bounds their number."""

import asyncio
import socket
import sys
from base64 import b64decode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from http import HTTPStatus

import h11

from customtools_mcp.definitions.hosts import HostRule
from customtools_mcp.sandbox.network.passes import Pass
from customtools_mcp.sandbox.network.wire import ProxyRefusal, Wire

__all__ = ["Pass", "Proxy"]

HEAD_SECONDS = 30
_MOST_CONNECTIONS = 512
_RETRY_SECONDS = 0.1


class Proxy:
    def __init__(self) -> None:
        self._passes: dict[str, Pass] = {}  # By password.
        self._tasks: set[asyncio.Task[None]] = set()
        # The connections that count against no call, oldest first.
        self._strangers: dict[asyncio.Task[None], Wire] = {}
        self._capacity = _capacity()

    def listen(self, sock: socket.socket) -> None:
        """Serves a listening socket on the running loop, and closes it in the end."""
        sock.setblocking(False)
        self._watch(asyncio.create_task(self._accept(sock)), sock)

    def close(self) -> None:
        _cancel(self._tasks)

    @contextmanager
    def pass_for(self, hosts: Sequence[HostRule], environ: Mapping[str, str]) -> Iterator[Pass]:
        """Lets one call reach `hosts`. `environ` may name the person's own proxy."""
        call = Pass(hosts, environ)
        self._passes[call.password] = call
        try:
            yield call
        finally:
            del self._passes[call.password]
            _cancel(call.connections)

    def _watch(self, task: asyncio.Task[None], sock: socket.socket) -> None:
        # A task that is cancelled before it starts runs none of its own code.
        def clear_up(_: object) -> None:
            self._tasks.discard(task)
            self._strangers.pop(task, None)
            sock.close()

        self._tasks.add(task)
        task.add_done_callback(clear_up)

    async def _accept(self, listener: socket.socket) -> None:
        while True:
            try:
                sock, _ = await asyncio.get_running_loop().sock_accept(listener)
            except OSError:  # Such as having no descriptor to spare.
                await asyncio.sleep(_RETRY_SECONDS)
                continue
            client = Wire(sock, h11.SERVER)
            task = asyncio.create_task(self._answer(client))
            self._watch(task, sock)
            self._strangers[task] = client
            if len(self._strangers) > self._capacity // 2:
                self._drop_oldest_stranger()
            await asyncio.sleep(0)

    def _drop_oldest_stranger(self) -> None:
        """Turning away the newest instead would let silent connections shut every call out."""
        task = next(iter(self._strangers))
        reason = "too many connections to the proxy have sent no request."
        self._strangers.pop(task).refuse(ProxyRefusal(HTTPStatus.SERVICE_UNAVAILABLE, reason))
        task.cancel()

    async def _answer(self, client: Wire) -> None:
        try:
            request = await _request(client)
            await self._admit(request).serve(client, request)
        except ProxyRefusal as refusal:
            client.refuse(refusal)
        except h11.ProtocolError:
            client.refuse(ProxyRefusal(HTTPStatus.BAD_REQUEST, "the request isn't well-formed HTTP."))
        except OSError:
            client.refuse(ProxyRefusal(HTTPStatus.BAD_GATEWAY, "the connection broke."))
        await client.linger()

    def _admit(self, request: h11.Request) -> Pass:
        """Counts the current connection against the call whose password it gave."""
        call = self._passes.get(_password(request))
        if call is None:
            reason = "the proxy needs the password in a running call's https_proxy."
            raise ProxyRefusal(HTTPStatus.PROXY_AUTHENTICATION_REQUIRED, reason)
        # A call gets no more than it leaves free, so there is room for the next.
        free = self._capacity - (len(self._tasks) - len(self._strangers))
        if len(call.connections) >= free:
            reason = f"this call already has {len(call.connections)} connections open."
            raise ProxyRefusal(HTTPStatus.SERVICE_UNAVAILABLE, reason)
        task = asyncio.current_task()
        assert task
        del self._strangers[task]
        call.connections.add(task)
        task.add_done_callback(call.connections.discard)
        return call


async def _request(client: Wire) -> h11.Request:
    try:
        async with asyncio.timeout(HEAD_SECONDS):
            event = await client.receive()
    except TimeoutError:
        reason = f"no whole request came within {HEAD_SECONDS} seconds."
        raise ProxyRefusal(HTTPStatus.REQUEST_TIMEOUT, reason) from None
    if not isinstance(event, h11.Request):
        raise ProxyRefusal(HTTPStatus.BAD_REQUEST, "no request came.")
    return event


def _password(request: h11.Request) -> str:
    _, _, login = dict(request.headers).get(b"proxy-authorization", b"").partition(b" ")
    try:
        return b64decode(login).decode().partition(":")[2]
    except ValueError:
        return ""


def _cancel(tasks: set[asyncio.Task[None]]) -> None:
    """Works from any thread."""
    for task in tasks.copy():
        task.get_loop().call_soon_threadsafe(task.cancel)


def _capacity() -> int:
    """Leaves the server half of its descriptors: a connection takes two, and a stranger one."""
    if sys.platform == "win32":
        return _MOST_CONNECTIONS
    import resource

    descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return min(descriptors // 5, _MOST_CONNECTIONS)
