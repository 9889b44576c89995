"""Connecting to a listed host, or to the person's own proxy."""

import asyncio
import os
import socket
from collections.abc import Sequence
from http import HTTPStatus

import h11

from customtools_mcp.sandbox.network.addresses import forbidden_kind
from customtools_mcp.sandbox.network.destination import Destination
from customtools_mcp.sandbox.network.own_proxy import OwnProxy
from customtools_mcp.sandbox.network.wire import ProxyRefusal, Wire

_SECONDS_AN_ADDRESS = 10


async def dial(destination: Destination, own_proxy: OwnProxy | None, *, by_wildcard: bool) -> Wire:
    """Resolves the name once, so that the addresses it checks are the ones it dials."""
    if own_proxy is None:
        addresses = await _resolve(destination.name, str(destination))
        check(destination, addresses, by_wildcard=by_wildcard)
        return await _connect(addresses, destination.port, destination.authority)

    # Behind a proxy, names often resolve only there, so it is given the name.
    addresses = await _resolve(own_proxy.name, "your own proxy")
    return await _connect(addresses, own_proxy.port, "your own proxy")


def check(destination: Destination, addresses: Sequence[str], *, by_wildcard: bool) -> None:
    for address in addresses:
        kind = forbidden_kind(address, by_wildcard=by_wildcard)
        if kind:
            raise ProxyRefusal(HTTPStatus.FORBIDDEN, f"{destination} leads to {kind}.")


def as_address(name: str) -> list[str]:
    """Gives the address that a name spells, as 127.1 does, with no look-up."""
    try:
        found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)
    except socket.gaierror:
        return []
    return [str(address[0]) for *_, address in found]


async def _resolve(name: str, label: str) -> list[str]:
    try:
        found = await asyncio.get_running_loop().getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise ProxyRefusal(HTTPStatus.BAD_GATEWAY, f"no address was found for {label}.") from None
    # IPv4 goes first: where it is missing it fails at once, while a broken IPv6 hangs.
    found = sorted(found, key=lambda entry: entry[0] != socket.AF_INET)
    return [str(address[0]) for *_, address in found]


async def _connect(addresses: Sequence[str], port: int, label: str) -> Wire:
    causes = []
    for address in addresses:
        try:
            return await _connect_to(address, port)
        except OSError as error:
            causes.append(os.strerror(error.errno) if error.errno else "No answer")
    reason = f"{label} can't be reached: {'; '.join(dict.fromkeys(causes))}."
    raise ProxyRefusal(HTTPStatus.BAD_GATEWAY, reason)


async def _connect_to(address: str, port: int) -> Wire:
    wire = Wire(socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET), h11.CLIENT)
    try:
        async with asyncio.timeout(_SECONDS_AN_ADDRESS):
            await asyncio.get_running_loop().sock_connect(wire.socket, (address, port))
    except BaseException:
        wire.socket.close()
        raise
    return wire
