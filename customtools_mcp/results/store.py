"""Keeping a stream of any length in bounded memory.

Its head and tail stay in memory. Once it outgrows them, all of it goes to a spill file.
"""

from collections.abc import Callable, Iterator
from typing import IO

from customtools_mcp.results.characters import whole_length

_CHUNK_BYTES = 1 << 18


class Store:
    def __init__(self, in_memory: int, on_disk: int, temp_folder: Callable[[], str] | None = None) -> None:
        """The spill file is a ring: past `on_disk` bytes, the newest overwrite the oldest.

        `temp_folder` is asked only when the file is needed, which may be hours later.
        """
        self.size = 0
        self.spill_error: str | None = None
        self.in_memory = in_memory
        self._on_disk = on_disk
        self._temp_folder = temp_folder
        self._head = bytearray()
        self._tail = bytearray()
        self._spill: IO[bytes] | None = None

    @property
    def footprint(self) -> int:
        on_disk = min(self.size, self._on_disk) if self._spill else 0
        return len(self._head) + len(self._tail) + on_disk

    def append(self, data: bytes) -> None:
        room = self.in_memory - self.size
        if len(data) > room:
            self._overflow(data, is_first=room >= 0)
        if room > 0:
            self._head += data[:room]
        self.size += len(data)

    def _overflow(self, data: bytes, *, is_first: bool) -> None:
        if is_first:
            self._tail += self._head
        self._tail += memoryview(data)[-self.in_memory :]
        del self._tail[: -self.in_memory]
        try:
            if is_first and self._on_disk:
                import tempfile

                folder = self._temp_folder() if self._temp_folder else None
                # Owner-only and nameless, so not even a killed server leaves it behind.
                self._spill = tempfile.TemporaryFile(buffering=0, dir=folder)  # noqa: SIM115
                self._write(0, self._head)
            self._write(self.size, data)
        except OSError as error:
            self.spill_error = error.strerror or str(error)
            self._close_spill()

    def _write(self, offset: int, data: bytes | bytearray) -> None:
        written = 0
        while self._spill and written < len(data):
            position = self._spill.seek((offset + written) % self._on_disk)
            room = self._on_disk - position
            written += self._spill.write(memoryview(data)[written : written + room])

    def head(self, count: int) -> bytes:
        return bytes(self._head[:count])

    def tail(self, count: int) -> bytes:
        return bytes((self._tail or self._head)[-count:]) if count else b""

    def chunks(self) -> Iterator[bytes]:
        """Yield all that is kept, with a mark wherever something is missing."""
        offset = 0
        while offset < self.size:
            start, data = self.read(offset, _CHUNK_BYTES)
            if start > offset:
                yield b"\n[%d bytes were not kept]\n" % (start - offset)
            yield data
            offset = start + len(data)

    def read(self, offset: int, count: int) -> tuple[int, bytes]:
        """Read up to `count` bytes from the first kept offset at or after `offset`.

        The result is that offset and the bytes.
        """
        if self._spill:
            offset = max(offset, self.size - self._on_disk)
            count = max(0, min(count, self.size - offset))
            position = self._spill.seek(offset % self._on_disk)
            data = self._spill.read(min(count, self._on_disk - position))
            self._spill.seek(0)
            return offset, data + self._spill.read(count - len(data))
        tail_start = self.size - len(self._tail)
        if tail_start <= len(self._head):
            return offset, bytes((self._head[:tail_start] + self._tail)[offset : offset + count])
        head_end = whole_length(self._head)
        if offset < head_end:
            return offset, bytes(self._head[offset : min(offset + count, head_end)])
        offset = max(offset, tail_start)
        return offset, bytes(self._tail[offset - tail_start :][:count])

    def close(self) -> None:
        self._close_spill()
        self._head.clear()
        self._tail.clear()

    def _close_spill(self) -> None:
        if self._spill:
            self._spill.close()
            self._spill = None
