"""The person's own proxy, as their variables name it."""

from base64 import b64encode
from collections.abc import Mapping
from http import HTTPStatus
from ipaddress import ip_address, ip_network
from typing import NamedTuple
from urllib.parse import unquote_to_bytes, urlsplit

from customtools_mcp.sandbox.network.destination import Destination
from customtools_mcp.sandbox.network.wire import ProxyRefusal


class OwnProxy(NamedTuple):
    name: str
    port: int
    headers: list[tuple[bytes, bytes]]  # Its password, if it has one.


def own_proxy_for(destination: Destination, environ: Mapping[str, str]) -> OwnProxy | None:
    for entry in _setting("no_proxy", environ).lower().replace(",", " ").split():
        if _exempts(entry, destination):
            return None
    usual = "https_proxy" if destination.path is None else "http_proxy"
    for variable in (usual, "all_proxy"):
        value = _setting(variable, environ)
        if value:
            return _parse(variable, value)
    return None


def _setting(variable: str, environ: Mapping[str, str]) -> str:
    return (environ.get(variable) or environ.get(variable.upper(), "")).strip()


def _exempts(entry: str, destination: Destination) -> bool:
    if entry == "*":
        return True
    try:
        return ip_address(destination.name) in ip_network(entry, strict=False)
    except ValueError:
        domain = entry.removesuffix(f":{destination.port}").lstrip("*").strip(".")
        return destination.host == domain or destination.host.endswith(f".{domain}")


def _parse(variable: str, value: str) -> OwnProxy:
    # The value may hold a password, so the refusal doesn't quote it.
    reason = f"your own {variable} must be of the form http://[user:password@]host[:port]."
    refusal = ProxyRefusal(HTTPStatus.BAD_GATEWAY, reason)
    try:
        url = urlsplit(value if "://" in value else f"http://{value}")
        port = url.port or 80
    except ValueError:
        raise refusal from None
    if url.scheme != "http" or not url.hostname or "@" in url.path + url.query + url.fragment:
        raise refusal
    if url.username is None:
        return OwnProxy(url.hostname, port, [])
    login = unquote_to_bytes(f"{url.username}:{url.password or ''}")
    return OwnProxy(url.hostname, port, [(b"Proxy-Authorization", b"Basic " + b64encode(login))])
