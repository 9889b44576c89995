"""What an HTTP request must show before anything reads it: the right Host, no foreign Origin, and the token."""

import hmac
import ipaddress
import json
import socket
from collections.abc import Collection
from functools import lru_cache

from starlette.types import ASGIApp, Receive, Scope, Send

from customtools_mcp.failures import Refusal

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET
        if host != "localhost":
            family = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0][0]
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise Refusal(f"can't listen on {authority(host, port)}: {error.strerror}") from None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def authority(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


@lru_cache(maxsize=64)
def _names_of(address: str, port: int) -> frozenset[str]:
    hosts = {authority(address, port)}
    if is_loopback(address):
        hosts.update(f"{name}:{port}" for name in _LOOPBACK_NAMES)
    return frozenset(hosts | {host.removesuffix(":80") for host in hosts})


class Gate:
    """ASGI middleware. Checking Host on every address defeats DNS rebinding, and Origin keeps other sites out."""

    def __init__(self, app: ASGIApp, *, token: str | None, other_hosts: Collection[str] = ()) -> None:
        self._app = app
        self._token = token and token.encode()
        self._other_hosts = {host.lower() for host in other_hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        if refusal:
            await refuse(send, *refusal)
        else:
            await self._app(scope, receive, send)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers: dict[bytes, bytes] = {}
        for name, value in scope["headers"]:
            headers[name] = headers[name] + b"," + value if name in headers else value
        # Where it arrived, even if we listen everywhere.
        hosts = _names_of(*scope["server"]) | self._other_hosts
        if headers.get(b"host", b"").decode("latin-1").lower() not in hosts:
            return 421, "The Host header does not name this server"
        if b"origin" in headers:
            origin = headers[b"origin"].decode("latin-1").lower()
            if origin not in {f"http://{host}" for host in hosts}:
                return 403, "Requests from another origin are refused"
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        if not self._token:
            return None
        if scheme.lower() != b"bearer" or not hmac.compare_digest(token.strip(), self._token):
            return 401, "Send the token that `customtools-mcp token` prints, as `Authorization: Bearer TOKEN`"
        return None


async def refuse(send: Send, status: int, message: str) -> None:
    error = {"code": -32600, "message": message}
    body = json.dumps({"jsonrpc": "2.0", "id": None, "error": error}).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    if status == 401:
        headers.append((b"www-authenticate", b"Bearer"))
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
