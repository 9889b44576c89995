"""Carrying an allowed request: a tunnel's bytes as they are, or one plain HTTP exchange."""

import asyncio
from contextlib import suppress
from http import HTTPStatus

import h11

from customtools_mcp.sandbox.network.destination import Destination
from customtools_mcp.sandbox.network.own_proxy import OwnProxy
from customtools_mcp.sandbox.network.wire import ProxyRefusal, Wire

_FOR_ONE_HOP = (b"connection", b"keep-alive", b"upgrade", b"host")
_CLOSE = (b"Connection", b"close")


async def tunnel(client: Wire, host: Wire, to: Destination, own_proxy: OwnProxy | None) -> None:
    if own_proxy:
        headers = [(b"Host", to.authority.encode()), *own_proxy.headers]
        await host.send(h11.Request(method="CONNECT", target=to.authority, headers=headers))
        await host.send(h11.EndOfMessage())
        status = (await _response(host)).status_code
        if not 200 <= status < 300:
            raise ProxyRefusal(HTTPStatus.BAD_GATEWAY, f"your own proxy answered {status} for {to}.")
    await client.send(h11.Response(status_code=200, reason="Connection established", headers=[]))
    await both_ways(client, host)


async def both_ways(one: Wire, other: Wire) -> None:
    """Copies bytes until both ends have finished, or either breaks."""
    try:
        async with asyncio.TaskGroup() as directions:
            directions.create_task(_copy(one, other))
            directions.create_task(_copy(other, one))
    except* OSError:
        pass


async def _copy(source: Wire, sink: Wire) -> None:
    early, _ = source.http.trailing_data
    data = early or await source.read()
    while data:
        await sink.write(data)
        data = await source.read()
    sink.stop_writing()


async def exchange(client: Wire, host: Wire, request: h11.Request, to: Destination, own_proxy: OwnProxy | None) -> None:
    """The connection isn't kept, so a second request can't ride on the first one's check."""
    # A server may hold many sites, so it is told the name that was checked.
    site = to.host if to.port == 80 else to.authority
    headers = [(b"Host", site.encode()), *_passed_on(request), _CLOSE]
    target = to.path or "/"
    if own_proxy:
        target = f"http://{site}{target}"
        headers += own_proxy.headers
    await host.send(h11.Request(method=request.method, target=target, headers=headers))
    if client.http.they_are_waiting_for_100_continue:
        await client.send(h11.InformationalResponse(status_code=100, headers=[]))
    with suppress(ConnectionError):  # A host may answer and hang up before it has read it all.
        await _copy_body(client, host)

    response = await _response(host)
    status = response.status_code
    if status == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
        raise ProxyRefusal(HTTPStatus.BAD_GATEWAY, f"your own proxy answered {status} for {to}.")
    headers = [*_passed_on(response), _CLOSE]
    await client.send(h11.Response(status_code=status, reason=response.reason, headers=headers))
    await _copy_body(host, client)


def _passed_on(message: h11.Request | h11.Response) -> list[tuple[bytes, bytes]]:
    dropped = set(_FOR_ONE_HOP)
    if b"transfer-encoding" in dict(message.headers):
        dropped.add(b"content-length")  # Given both, two servers may differ on where a body ends.
    headers = []
    for name, value in message.headers.raw_items():
        if name.lower() not in dropped and not name.lower().startswith(b"proxy-"):
            headers.append((name, value))
    return headers


async def _response(host: Wire) -> h11.Response:
    try:
        event = await host.receive()
        while isinstance(event, h11.InformationalResponse):
            event = await host.receive()
    except (OSError, h11.RemoteProtocolError):
        event = None
    if not isinstance(event, h11.Response):
        raise ProxyRefusal(HTTPStatus.BAD_GATEWAY, "the other end gave no answer in HTTP.")
    return event


async def _copy_body(source: Wire, sink: Wire) -> None:
    event = await source.receive()
    while isinstance(event, h11.Data):
        await sink.send(event)
        event = await source.receive()
    await sink.send(h11.EndOfMessage())
