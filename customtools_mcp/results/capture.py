"""A running program's two streams: each is decoded, cleaned, redacted and stored, in that order."""

import codecs
import sys
from collections.abc import Callable

from customtools_mcp.definitions.model import Tool
from customtools_mcp.results.characters import decoded, first_boundary, whole_length
from customtools_mcp.results.cleaning import Cleaner, clean
from customtools_mcp.results.redaction import Redactor, Secrets
from customtools_mcp.results.store import Store

MOST_STDERR_SHOWN = 10_000
_LONGEST_PROGRESS_LINE = 300
_COPY_BYTES = 1 << 20


class Stream:
    def __init__(
        self, store: Store, encoding: str, *, cleaned: bool, secrets: Secrets, limit: int, on_limit: Callable[[], None]
    ) -> None:
        self.store = store
        self.writes = 0
        self._decoder = None if encoding == "utf-8" else codecs.getincrementaldecoder(encoding)("replace")
        self._cleaner = Cleaner() if cleaned else None
        self._redactor = Redactor(secrets) if secrets else None
        self._room = limit
        self._on_limit = on_limit
        self._unfinished_character = b""

    def write(self, data: bytes) -> None:
        if self._room < 0:
            return
        self.writes += 1
        if self._decoder:
            data = self._transcoded(data)
        if self._cleaner:
            data = self._cleaner.feed(data)
        if self._redactor:
            data = self._redactor.feed(data)
        # Whole characters only: a job's two streams share a store, and its reader may come at any moment.
        data = self._unfinished_character + data
        end = whole_length(data)
        self._unfinished_character = data[end:]
        self._keep(data[:end])

    def close(self, *, interrupted: bool) -> None:
        if not self.writes:
            return
        data = self._transcoded(b"", final=True) if self._decoder else b""
        if self._cleaner:
            data = self._cleaner.feed(data) + self._cleaner.unfinished()
        if self._redactor:
            data = self._redactor.feed(data) + self._redactor.finish(interrupted=interrupted)
        self._keep(self._unfinished_character + data)
        self._cleaner = self._redactor = None

    def unfinished_line(self) -> bytes:
        """The line that is still being drawn, and so not yet in the store."""
        line = self._cleaner.unfinished() if self._cleaner else b""
        return self._redactor.preview(line) if self._redactor and line else line

    def _transcoded(self, data: bytes, *, final: bool = False) -> bytes:
        assert self._decoder
        try:
            return self._decoder.decode(data, final).encode("utf-8", "replace")
        except UnicodeError:  # UTF-16 without a byte order mark, which the stream decoder alone refuses to guess.
            self._decoder.setstate((b"", 0))
            return self._decoder.decode(data, final).encode("utf-8", "replace")

    def _keep(self, data: bytes) -> None:
        if data and self._room >= 0:
            self.store.append(data[: self._room])
            self._room -= len(data)
            if self._room < 0:
                self._on_limit()


class Capture:
    def __init__(self, tool: Tool, secrets: Secrets, *, background: bool, on_limit: Callable[[str], None]) -> None:
        """`on_limit` hears which stream went past which limit. A background job has none: it drops old output."""
        output, shown, spill = tool.output, tool.output_limit, tool.max_spill_bytes

        def stream(name: str, store: Store, encoding: str, cleaned: bool, whole: bool) -> Stream:
            key, limit = ("maxOutputBytes", shown) if whole or not spill else ("maxSpillBytes", spill)
            return Stream(
                store,
                encoding,
                cleaned=cleaned,
                secrets=secrets,
                limit=sys.maxsize if background else limit,
                on_limit=lambda: on_limit(f"{name} went past `{key}` ({limit} bytes)"),
            )

        # The first store may come to hold both streams.
        first = Store(shown, spill if background or not spill else 2 * max(spill, shown) + 64)
        second = Store(min(shown, MOST_STDERR_SHOWN) if spill else shown, spill)
        encoding = "utf-8" if output.parse == "binary" else output.encoding
        self.stdout = stream("stdout", first, encoding, output.parse == "terminal", output.must_be_whole)
        self.stderr = stream("stderr", second, output.encoding, True, False)
        self._writes_seen = 0

    def merge(self) -> Store:
        """Make the one log for `job_output`, once: stdout, then the stderr so far, then both as they come."""
        log, errors = self.stdout.store, self.stderr.store
        if errors.size:
            log.append(b"[stderr]\n" if log.tail(1) in (b"", b"\n") else b"\n[stderr]\n")
        offset = 0
        while offset < errors.size:
            start, data = errors.read(offset, _COPY_BYTES)
            log.append(b"\n[%d bytes were not kept]\n" % (start - offset) + data if start > offset else data)
            offset = start + len(data)
        errors.close()
        self.stderr.store = log
        return log

    def latest_line(self) -> str:
        """The last line of whichever stream spoke since the previous look, stderr first."""
        stderr_spoke, self._writes_seen = self.stderr.writes > self._writes_seen, self.stderr.writes
        for stream in (self.stderr, self.stdout) if stderr_spoke else (self.stdout, self.stderr):
            tail = stream.store.tail(4096)
            if lines := decoded(clean(tail[first_boundary(tail) :] + stream.unfinished_line())).strip():
                return lines.rpartition("\n")[2][-_LONGEST_PROGRESS_LINE:]
        return ""

    def close(self, *, interrupted: bool) -> None:
        self.stdout.close(interrupted=interrupted)
        self.stderr.close(interrupted=interrupted)

    def discard(self) -> None:
        self.stdout.store.close()
        self.stderr.store.close()
