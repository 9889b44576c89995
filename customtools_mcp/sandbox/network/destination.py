"""Where a request asks to go."""

import re
from http import HTTPStatus
from ipaddress import IPv6Address
from typing import NamedTuple
from urllib.parse import urlsplit

import h11

from customtools_mcp.sandbox.network.wire import Refusal

_NAME = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
_LONGEST_NAME = 253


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
            raise Refusal(HTTPStatus.BAD_REQUEST, reason) from None

    @classmethod
    def _of_tunnel(cls, target: str) -> "Destination":
        url = urlsplit(f"//{target}")
        if url.netloc != target or "@" in target or not url.port:
            raise ValueError(target)
        return cls(_plain_name(url.hostname or ""), url.port)

    @classmethod
    def _of_url(cls, target: str) -> "Destination":
        url = urlsplit(target)
        if url.scheme != "http" or url.port == 0:
            raise ValueError(target)
        path = target[len(f"http://{url.netloc}") :]
        if not path.startswith("/"):
            path = f"/{path}"
        return cls(_plain_name(url.hostname or ""), url.port or 80, path)

    @property
    def host(self) -> str:
        """The name as a URL has it."""
        return f"[{self.name}]" if ":" in self.name else self.name

    @property
    def authority(self) -> str:
        return f"{self.host}:{self.port}"

    def __str__(self) -> str:
        """Gives the entry of a `network` list that would allow it."""
        return self.host if self.port in (80, 443) else self.authority


def _plain_name(text: str) -> str:
    """A refused name is shown to a person, so nothing but a name gets this far."""
    if ":" in text and "%" not in text:
        return str(IPv6Address(text))
    name = text.removesuffix(".")
    if len(name) > _LONGEST_NAME or not _NAME.fullmatch(name):
        raise ValueError(text)
    return name
