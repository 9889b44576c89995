"""Where a request asks to go."""

from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import SplitResult, urlsplit

import h11

from customtools_mcp.definitions.hosts import WEB_PORTS, HostRule
from customtools_mcp.sandbox.network.wire import ProxyRefusal


class Destination(NamedTuple):
    name: str
    port: int
    path: str | None = None  # A tunnel has none.

    @classmethod
    def of(cls, request: h11.Request) -> "Destination":
        try:
            if request.method == b"CONNECT":
                return cls._of_tunnel(request.target.decode())
            return cls._of_url(request.target.decode())
        except ValueError:
            reason = "the proxy takes CONNECT with a host and a port, or a whole http:// URL."
            raise ProxyRefusal(HTTPStatus.BAD_REQUEST, reason) from None

    @classmethod
    def _of_tunnel(cls, target: str) -> "Destination":
        url = urlsplit(f"//{target}")
        if url.netloc != target or "@" in target or not url.port:
            raise ValueError(target)
        return cls(_listable_name(url, url.port), url.port)

    @classmethod
    def _of_url(cls, target: str) -> "Destination":
        url = urlsplit(target)
        if url.scheme != "http" or url.port == 0:
            raise ValueError(target)
        path = target[len(f"http://{url.netloc}") :]
        if not path.startswith("/"):
            path = f"/{path}"
        port = url.port or 80
        return cls(_listable_name(url, port), port, path)

    @property
    def host(self) -> str:
        """The name as a URL has it."""
        return f"[{self.name}]" if ":" in self.name else self.name

    @property
    def authority(self) -> str:
        return f"{self.host}:{self.port}"

    def __str__(self) -> str:
        """Gives the entry of a `network` list that would allow it."""
        return self.host if self.port in WEB_PORTS else self.authority


def _listable_name(url: SplitResult, port: int) -> str:
    """A refused name is shown to a person, who may allow it, so only a list's names get by."""
    host = url.hostname or ""
    if not host or "*" in host:
        raise ValueError(host)
    try:
        rule = HostRule.parse(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
    except ValueError as error:
        reason = f"no `network` list can hold that host: an entry {error}."
        raise ProxyRefusal(HTTPStatus.FORBIDDEN, reason) from None
    if rule.is_local:
        raise ProxyRefusal(HTTPStatus.FORBIDDEN, f"{rule} is reached directly, never through the proxy.")
    return rule.name
