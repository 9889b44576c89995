"""Asking the kernel which TCP sockets listen, as sock_diag(7) describes.

Reading /proc/net/tcp would walk the table of every connection, which takes milliseconds.
"""

import os
import socket
import struct
from collections.abc import Iterator

NETLINK_SOCK_DIAG = 4

_BY_FAMILY, _DUMP_REQUEST = 20, 0x301
_LAST_KINDS = (2, 3)  # An error and the end of a dump. Each holds an error number.
_LISTENING = 1 << 10
_HEADER = struct.Struct("=IHH8x")  # Length, kind and flags.
_QUERY = struct.Struct("=BB2xI48x")  # Family, protocol and states.
_ANSWER = struct.Struct("=4xH62xI")  # Port and inode.


def listeners(netlink: socket.socket) -> dict[str, int]:
    """Return each one's port, by its name in /proc/PID/fd, for the namespace of `netlink`."""
    ports = {}
    header = _HEADER.pack(_HEADER.size + _QUERY.size, _BY_FAMILY, _DUMP_REQUEST)
    for family in (socket.AF_INET, socket.AF_INET6):
        netlink.send(header + _QUERY.pack(family, socket.IPPROTO_TCP, _LISTENING))
        for answer in _answers(netlink):
            port, inode = _ANSWER.unpack_from(answer)
            ports[f"socket:[{inode}]"] = socket.ntohs(port)
    return ports


def _answers(netlink: socket.socket) -> Iterator[bytes]:
    unread = b""
    while True:
        unread = unread or netlink.recv(1 << 16)
        length, kind, _ = _HEADER.unpack_from(unread)
        body, unread = unread[_HEADER.size : length], unread[length:]
        if kind in _LAST_KINDS:
            error = -struct.unpack_from("=i", body)[0]
            if error:
                raise OSError(error, os.strerror(error))
            return
        yield body
