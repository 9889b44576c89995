"""A file as text, a chunk at a time. It is UTF-8 unless its mark or the caller says otherwise."""

import codecs
import hashlib
import io
import os
import string
from collections.abc import Iterator
from typing import BinaryIO

from customtools_mcp.failures import Refusal

CHUNK_BYTES = 1 << 16
_DIGESTED_BYTES = 1 << 18
# UTF-32 comes first, since its little-endian mark starts with UTF-16's.
_MARKED_CODECS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
NAME_THE_ENCODING = "give its `encoding`, such as cp1252 or gbk, or utf-8 if only a few bytes are stray"


def version_of(file: BinaryIO) -> str:
    """Return what changes with a file: a small one's content, and a large one's inode and time."""
    status = os.fstat(file.fileno())
    if status.st_size > _DIGESTED_BYTES:
        return f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"
    file.seek(0)
    return hashlib.sha256(file.read(status.st_size + 1)).hexdigest()


def codec_named(encoding: str | None) -> str:
    """Only an encoding that extends ASCII is taken. In another, a secret would go unrecognised."""
    try:
        if encoding is None or string.printable.encode(encoding) == string.printable.encode():
            return encoding or "utf-8"
    except (LookupError, ValueError):
        raise Refusal(f"there is no encoding {encoding!r}") from None
    raise Refusal(f"{encoding} is known only by a file's byte-order mark; leave `encoding` out")


def encoded(text: str, codec: str) -> bytes:
    try:
        return text.encode(codec)
    except UnicodeEncodeError as error:
        raise Refusal(f"{codec} has no {error.object[error.start]!r}") from None


def line_end_of(text: str) -> str | None:
    """Return the commonest line end."""
    if "\r" not in text:
        return "\n" if "\n" in text else None
    pairs = text.count("\r\n")
    counts = {"\n": text.count("\n") - pairs, "\r\n": pairs, "\r": text.count("\r") - pairs}
    return max(counts, key=counts.__getitem__)


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


class TextFile:
    def __init__(self, file: BinaryIO, encoding: str | None) -> None:
        self.status = os.fstat(file.fileno())
        self.version = version_of(file)
        self._file = file
        file.seek(0)
        self._head = file.read(CHUNK_BYTES)
        self.mark = next(filter(self._head.startswith, _MARKED_CODECS), b"")
        self.codec = _MARKED_CODECS.get(self.mark) or codec_named(encoding)
        self._is_named = encoding is not None
        if not self.mark and b"\0" in self._head:
            raise Refusal(f"it is a binary file of {self.status.st_size} bytes")

    def usual_line_end(self) -> str:
        """Return the commonest line end at the file's start."""
        return line_end_of(self._head.decode(self.codec, "replace")) or "\n"

    def encoder(self) -> codecs.IncrementalEncoder:
        return codecs.getincrementalencoder(self.codec)("surrogateescape")

    def chunks(self, errors: str = "surrogateescape") -> Iterator[str]:
        """Yield the text after the mark. No chunk ends inside a character or a CRLF."""
        characters = codecs.getincrementaldecoder(self.codec)(errors)
        decoder = io.IncrementalNewlineDecoder(characters, translate=False)
        try:
            for data in self._blocks():
                yield decoder.decode(data)
            yield decoder.decode(b"", final=True)
        except UnicodeError:
            advice = "as its byte-order mark claims" if self.mark else f"so {NAME_THE_ENCODING}"
            raise Refusal(f"it is not valid {self.codec}, {advice}") from None

    def chunks_to_change(self) -> Iterator[str]:
        """Like `chunks`, but fail unless writing the text back would give the very same bytes."""
        if not self._is_named:
            yield from self.chunks("strict")
            return
        encoder, held, rewritten = self.encoder(), hashlib.sha256(), hashlib.sha256()
        for data in self._blocks():
            held.update(data)
            yield ""  # The caller lets other calls run between chunks.
        for chunk in self.chunks():
            rewritten.update(encoder.encode(chunk))
            yield chunk
        rewritten.update(encoder.encode("", final=True))
        if held.digest() != rewritten.digest():
            raise Refusal(f"saving it as {self.codec} would change bytes outside the edit")

    def _blocks(self) -> Iterator[bytes]:
        self._file.seek(len(self._head))
        yield self._head[len(self.mark) :]
        yield from iter(lambda: self._file.read(CHUNK_BYTES), b"")
