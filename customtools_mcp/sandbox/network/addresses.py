"""Which addresses a listed name may lead to. Whoever owns a name can point it anywhere."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_NEVER = {
    "this machine": ("0.0.0.0/8", "127.0.0.0/8", "::/128", "::1/128"),
    "a link-local address": ("169.254.0.0/16", "fe80::/10"),
    "a multicast or broadcast address": ("224.0.0.0/4", "255.255.255.255/32", "ff00::/8"),
    # Alibaba's, Azure's, Oracle's, Amazon's and Google's. The others are link-local.
    "a cloud's metadata service": (
        "100.100.100.200/32",
        "168.63.129.16/32",
        "192.0.0.192/32",
        "fd00:ec2::/32",
        "fd20:ce::254/128",
    ),
}
_PRIVATE = (
    "10.0.0.0/8",
    "100.64.0.0/10",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "fc00::/7",
    "fec0::/10",
    "64:ff9b:1::/48",
)
_NEVER_NETWORKS = {ip_network(text): kind for kind, texts in _NEVER.items() for text in texts}
_PRIVATE_NETWORKS = [ip_network(text) for text in _PRIVATE]

# Mapped, compatible, translated and the two of NAT64: each ends in an IPv4 address.
_WRAPPERS = [
    ip_network(text) for text in ("::ffff:0:0/96", "::/96", "::ffff:0:0:0/96", "64:ff9b::/96", "64:ff9b:1::/48")
]


def forbidden_kind(address: str, *, by_wildcard: bool) -> str | None:
    """Says what kind of address this is if it must not be dialled, and else gives None."""
    for form in _forms(ip_address(address)):
        for network, kind in _NEVER_NETWORKS.items():
            if form in network:
                return kind
        if by_wildcard and any(form in network for network in _PRIVATE_NETWORKS):
            return "a private address, which a wildcard doesn't allow"
    return None


def _forms(address: IPv4Address | IPv6Address) -> list[IPv4Address | IPv6Address]:
    """Gives the address, and each IPv4 address that is wrapped in it."""
    forms = [address]
    if isinstance(address, IPv6Address):
        if any(address in wrapper for wrapper in _WRAPPERS):
            forms.append(IPv4Address(address.packed[-4:]))
        if address.sixtofour:
            forms.append(address.sixtofour)
        if address.teredo:
            forms.extend(address.teredo)
    return forms
