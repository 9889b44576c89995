"""Changing a text file so that only its text changes: not its encoding, its line ends or its permissions."""

import codecs
import os
import stat
import sys

_CHUNK_BYTES = 1 << 20
# UTF-32 comes first, since its little-endian mark starts with UTF-16's.
_MARKED_CODECS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


class Encoding:
    def __init__(self, codec: str = "utf-8", mark: bytes = b"") -> None:
        self.codec = codec
        self.mark = mark


def encoding_of(path: str) -> Encoding:
    """What isn't Unicode is taken for Latin-1, in which every byte survives being read and written."""
    if not stat.S_ISREG(os.stat(path).st_mode):
        sys.exit(f"{path} is not a regular file")
    with open(path, "rb") as file:
        chunk = file.read(_CHUNK_BYTES)
        mark = next((mark for mark in _MARKED_CODECS if chunk.startswith(mark)), b"")
        if not mark and b"\0" in chunk:
            sys.exit(f"{path} is a binary file of {os.path.getsize(path)} bytes")
        codec = _MARKED_CODECS.get(mark, "utf-8")
        decoder = codecs.getincrementaldecoder(codec)()
        try:
            while chunk:
                decoder.decode(chunk)
                chunk = file.read(_CHUNK_BYTES)
            decoder.decode(b"", final=True)
        except UnicodeDecodeError:
            if mark:
                sys.exit(f"{path} is marked as {codec}, but is not valid in it")
            return Encoding("latin-1")
    return Encoding(codec, mark)


def line_end_of(text: str) -> str | None:
    """The commonest one."""
    pairs = text.count("\r\n")
    counts = {"\n": text.count("\n") - pairs, "\r\n": pairs, "\r": text.count("\r") - pairs}
    commonest = max(counts, key=counts.__getitem__)
    return commonest if counts[commonest] else None


def with_line_ends(text: str, line_end: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\n", line_end)


class TextFile:
    def __init__(self, path: str, text: str = "", encoding: Encoding | None = None) -> None:
        self.path = path
        self.text = text
        self.encoding = encoding or Encoding()

    @classmethod
    def load(cls, path: str) -> "TextFile":
        encoding = encoding_of(path)
        with open(path, "rb") as file:
            content = file.read().removeprefix(encoding.mark)
        return cls(path, content.decode(encoding.codec), encoding)

    def save(self, text: str) -> None:
        if self.encoding.mark:
            text = text.removeprefix("\ufeff")
        try:
            content = self.encoding.mark + text.encode(self.encoding.codec)
        except UnicodeEncodeError as error:
            character = error.object[error.start]
            sys.exit(f"{self.path} is in {self.encoding.codec}, which has no {character!r}; nothing was written")
        _write_atomically(os.path.realpath(self.path), content)


def _write_atomically(path: str, content: bytes) -> None:
    before = os.stat(path) if os.path.exists(path) else None
    if before and not (before.st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        sys.exit(f"{path} is read-only; nothing was written")
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            if before:
                _give_access_of(before, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        if os.path.exists(draft):
            os.unlink(draft)


def _give_access_of(before: os.stat_result, draft: str) -> None:
    if sys.platform != "win32":
        try:  # noqa: SIM105 - importing contextlib would slow every start.
            os.chown(draft, before.st_uid, before.st_gid)
        except OSError:
            pass  # Only root may give a file away.
        os.chmod(draft, stat.S_IMODE(before.st_mode))
