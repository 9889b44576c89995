"""Cutting UTF-8 between characters, never through one."""

import codecs


def whole_length(data: bytes | bytearray) -> int:
    """Return the length of `data` without an unfinished character at its end."""
    if not data or data[-1] < 0x80:
        return len(data)
    end = data[-3:]
    return len(data) - len(end) + codecs.utf_8_decode(end, "replace", False)[1]


def first_boundary(data: bytes | bytearray) -> int:
    """Return where the first whole character starts, in bytes that may begin inside one."""
    for index, byte in enumerate(data[:3]):
        if byte & 0xC0 != 0x80:
            return index
    return min(3, len(data))


def decoded(data: bytes | bytearray) -> str:
    return data.decode("utf-8", "replace")


def without_nul(text: str) -> str:
    """Make NULs visible. A NUL ends a string in some clients, and their databases refuse it."""
    return text.replace("\0", "\N{SYMBOL FOR NULL}")
