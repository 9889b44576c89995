"""The entries of a `network` list: how one is read, and what it lets a call reach."""

import ipaddress
import re
from typing import NamedTuple, Self

LOCALHOST = "localhost"
WEB_PORTS = (80, 443)

_ENTRY = re.compile(r"(\[[^\]]*\]|[^:]*)(?::([^:]*))?")
_NAME = re.compile(r"(?!-)[a-z0-9_-]{1,63}(?<!-)(\.(?!-)[a-z0-9_-]{1,63}(?<!-))*")
# Resolvers read a name that ends like this as an address: 127.1, 0x7f000001.
_NUMBER = re.compile(r"[0-9]+|0x[0-9a-f]*")
_LONGEST_NAME = 253


class HostRule(NamedTuple):
    name: str  # In lower case. An IPv6 address has no brackets.
    port: int | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read an entry, or raise a ValueError that says how to write it."""
        if "://" in text:
            raise ValueError("must be a host and not a URL, such as `api.example.com`")
        if "/" in text:
            raise ValueError("must be a host alone, with no path and no address range")
        if "@" in text:
            raise ValueError("must be a host with no user name, such as `git.example.com:22`")
        if not text.isascii():
            raise ValueError("must be in ASCII: write an international name in its `xn--` form")
        entry = _ENTRY.fullmatch(text.lower())
        if not entry:
            raise ValueError("must be HOST or HOST:PORT, with an IPv6 address in brackets")
        rule = cls(_read_host(entry[1]), _read_port(entry[2]))
        if rule.is_local and rule.port is None:
            raise ValueError("must name the service's port, such as `localhost:5432`")
        return rule

    @property
    def is_wildcard(self) -> bool:
        return self.name.startswith("*.")

    @property
    def is_local(self) -> bool:
        return self.name == LOCALHOST

    @property
    def ports(self) -> tuple[int, ...]:
        return WEB_PORTS if self.port is None else (self.port,)

    def matches(self, name: str, port: int) -> bool:
        """Whether it allows this. A wildcard stands for every name below its domain."""
        if port not in self.ports or not name.isascii():
            return False
        name = name.lower().removesuffix(".")
        if self.is_wildcard:
            return _is_name(name) and name.endswith(self.name[1:])
        return name == self.name

    def __str__(self) -> str:
        host = f"[{self.name}]" if ":" in self.name else self.name
        return host if self.port is None else f"{host}:{self.port}"


def _read_port(text: str | None) -> int | None:
    if text is None:
        return None
    if not (re.fullmatch(r"[0-9]{1,5}", text) and 1 <= int(text) <= 65535):
        raise ValueError("must have one port after the colon, from 1 to 65535")
    return int(text)


def _read_host(text: str) -> str:
    name = text.removesuffix(".")
    if name == "*":
        raise ValueError("must name a host: for the whole network, write `network: true`")
    if name.startswith("[") or _NUMBER.fullmatch(name.rpartition(".")[2]):
        return _read_address(name)
    domain = name.removeprefix("*.")
    if "*" in domain:
        raise ValueError("can have a `*` only as its first part, as in `*.example.org`")
    if not _is_name(domain):
        raise ValueError("must be one host name, such as `api.example.com`")
    if name.endswith(f".{LOCALHOST}"):
        raise ValueError("must be `localhost:PORT` for a service on this machine")
    if name != domain and "." not in domain:
        raise ValueError("is too wide: a `*` needs a whole domain, as in `*.example.org`")
    return name


def _read_address(text: str) -> str:
    address: ipaddress.IPv4Address | ipaddress.IPv6Address
    try:
        if text.startswith("[") and text.endswith("]") and "%" not in text:
            address = ipaddress.IPv6Address(text[1:-1])
            address = address.ipv4_mapped or address
        else:
            address = ipaddress.IPv4Address(text)
    except ValueError:
        raise ValueError("must be a whole address, such as 192.0.2.7 or [2001:db8::7]") from None
    if address.is_loopback or address.is_unspecified:
        raise ValueError("must be `localhost:PORT` for a service on this machine")
    if address.is_link_local or address.is_multicast:
        raise ValueError("must not be a link-local or multicast address, which no list can open")
    return str(address)


def _is_name(text: str) -> bool:
    return len(text) <= _LONGEST_NAME and bool(_NAME.fullmatch(text))
