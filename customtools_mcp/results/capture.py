"""A running program's two streams: each is decoded, cleaned, redacted and stored, in that order."""

import codecs
import sys
from collections.abc import Callable, Iterable
from functools import partial

from customtools_mcp.definitions.model import Tool
from customtools_mcp.results.characters import decoded, first_boundary, whole_length, without_nul
from customtools_mcp.results.cleaning import Cleaner, Cleaning, clean
from customtools_mcp.results.filters import Filters
from customtools_mcp.results.redaction.redactor import Redactor, Secrets
from customtools_mcp.results.store import Store

MOST_STDERR_SHOWN = 10_000
_LONGEST_PROGRESS_LINE = 300
_NO_FILTERS = Filters()


class Stream:
    def __init__(
        self, name: str, store: Store, encoding: str, cleaner: Callable[[], Cleaning] | None, secrets: Secrets
    ) -> None:
        self.name = name
        self.store = store
        self.writes = 0
        self._decoder = None if encoding == "utf-8" else codecs.getincrementaldecoder(encoding)("replace")
        self._filters = Filters(cleaner() if cleaner else None, Redactor(secrets) if secrets else None)
        self.has_drawn_over = False
        self._room = sys.maxsize
        self._on_limit: Callable[[], None] | None = None
        self._unfinished_character = b""

    def limit_to(self, size: int, on_limit: Callable[[], None]) -> None:
        self._room, self._on_limit = size, on_limit

    def write(self, data: bytes) -> None:
        if self._room < 0:
            return
        self.writes += 1
        if self._decoder:
            data = self._transcoded(data)
        # Whole characters only: a job's two streams share a store, and its reader may come at any moment.
        data = self._unfinished_character + self._filters.feed(data)
        end = whole_length(data)
        self._unfinished_character = data[end:]
        self._keep(data[:end])

    def close(self, *, interrupted: bool) -> None:
        if not self.writes:
            return
        filters = self._filters
        data = filters.feed(self._transcoded(b"", final=True)) if self._decoder else b""
        self._keep(self._unfinished_character + data + filters.rest(interrupted=interrupted))
        if isinstance(filters.cleaner, Cleaner):
            self.has_drawn_over = filters.cleaner.has_drawn_over
        self._filters, self._unfinished_character = _NO_FILTERS, b""

    def unfinished_line(self) -> bytes:
        """Return what is held back because it may be drawn over or become part of a secret."""
        return self._filters.rest(interrupted=True)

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
            if self._room < 0 and self._on_limit:
                self._on_limit()


class Capture:
    def __init__(
        self,
        tool: Tool,
        secrets: Secrets,
        *,
        background: bool,
        on_limit: Callable[[str], None],
        cleaner: Callable[[], Cleaning] | None = None,
        temp_folder: Callable[[], str] | None = None,
    ) -> None:
        """Make the two streams, with the tool's limits.

        `on_limit` hears which stream went past which limit. A background job drops old output
        instead. A `cleaner` is used for stdout, whatever the tool's `parse` is.
        """
        output, shown, spill = tool.output, tool.output_limit, tool.max_spill_bytes
        self._secrets = secrets
        self._writes_seen = 0
        # The first store may come to hold both streams.
        on_disk = spill if background or not spill else 2 * max(spill, shown) + 64
        self._first_store = partial(Store, shown, on_disk, temp_folder)
        stderr_shown = min(shown, MOST_STDERR_SHOWN) if spill else shown
        second_store = Store(stderr_shown, spill, temp_folder)

        is_chatter = output.file is not None
        if cleaner is None and (is_chatter or output.parse == "terminal"):
            cleaner = Cleaner
        encoding = "utf-8" if output.parse == "binary" and not is_chatter else output.encoding
        self.stdout = Stream("stdout", self._first_store(), encoding, cleaner, secrets)
        self.stderr = Stream("stderr", second_store, output.encoding, Cleaner, secrets)
        if not background:
            _limit(self.stdout, tool, on_limit, whole=output.must_be_whole and not is_chatter)
            _limit(self.stderr, tool, on_limit, whole=False)

    def replace_stdout(self, name: str, chunks: Iterable[bytes], encoding: str, *, cleaned: bool) -> None:
        """Let a text file stand for stdout, to be shown and paged like it."""
        self.stdout.store.close()
        self.stdout = Stream(name, self._first_store(), encoding, Cleaner if cleaned else None, self._secrets)
        for chunk in chunks:
            self.stdout.write(chunk)
        self.stdout.close(interrupted=False)

    def merge(self) -> Store:
        """Join the streams into one log: stdout, the stderr so far, then both as they come."""
        log, errors = self.stdout.store, self.stderr.store
        if errors.size:
            log.append(b"[stderr]\n" if log.tail(1) in (b"", b"\n") else b"\n[stderr]\n")
        for chunk in errors.chunks():
            log.append(chunk)
        errors.close()
        self.stderr.store = log
        return log

    def latest_line(self) -> str:
        """Return the last line of the stream that wrote since the previous look, stderr first."""
        streams = [self.stdout, self.stderr]
        if self.stderr.writes > self._writes_seen:
            streams.reverse()
        self._writes_seen = self.stderr.writes
        for stream in streams:
            tail = stream.store.tail(4096)
            lines = decoded(clean(tail[first_boundary(tail) :] + stream.unfinished_line())).strip()
            if lines:
                return without_nul(lines.rpartition("\n")[2][-_LONGEST_PROGRESS_LINE:])
        return ""

    def close(self, *, interrupted: bool) -> None:
        self.stdout.close(interrupted=interrupted)
        self.stderr.close(interrupted=interrupted)

    def discard(self) -> None:
        self.stdout.store.close()
        self.stderr.store.close()


def _limit(stream: Stream, tool: Tool, on_limit: Callable[[str], None], *, whole: bool) -> None:
    key, size = "maxSpillBytes", tool.max_spill_bytes
    if whole or not size:
        key, size = "maxOutputBytes", tool.output_limit
    name = stream.name  # The stream must not come to hold itself, or only the collector would free it.
    stream.limit_to(size, lambda: on_limit(f"{name} went past `{key}` ({size} bytes)"))
