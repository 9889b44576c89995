"""What a `file` piece will hold. A credential stays a reference until the file is written."""

from collections.abc import Mapping
from typing import NamedTuple


class CredentialRef(NamedTuple):
    ref: str

    def __str__(self) -> str:
        return f"[redacted:{self.ref}]"


class Placeholder(str):
    """Stands in argv for a file's path. A value with the same text lacks this type."""


class PrivateFile(NamedTuple):
    label: str  # It gets a path only when the call starts.
    prefix: str  # What stands before the path in its argv element.
    parts: tuple[str | CredentialRef, ...]

    def content(self, credentials: Mapping[str, str]) -> bytes:
        texts = (part if isinstance(part, str) else credentials[part.ref] for part in self.parts)
        return "".join(texts).encode("utf-8", "surrogateescape")

    def redacted(self) -> str:
        return "".join(map(str, self.parts))
