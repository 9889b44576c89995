"""A flood of coloured output, of which only the ends are filtered unless someone asks for more.

Taking out escape sequences is ten times slower than a pipe, and a result shows a thousandth of a flood.
"""

from collections.abc import Callable, Generator

import anyio.lowlevel

from customtools_mcp.results.filters import Filters
from customtools_mcp.results.store import Store

_RAW_BYTES_FOR_ONE = 8  # How many are filtered for each byte of the tail that is wanted.


class Backlog(Store):
    """Goes on from `filtered`, at the start of a line. Until it has caught up, `size` counts the escapes too."""

    def __init__(self, filtered: Store, on_disk: int, new_filters: Callable[[], Filters]) -> None:
        super().__init__(0, 0)
        self.size = filtered.size
        self.spill_error = filtered.spill_error
        self._filtered = filtered
        self._raw = Store(filtered.in_memory, on_disk)
        self._new_filters = new_filters
        self._steps = self._filter_all()

    @property
    def footprint(self) -> int:
        return self._filtered.footprint + self._raw.footprint

    def append(self, data: bytes) -> None:
        self._raw.append(data)
        self.size += len(data)
        self.spill_error = self.spill_error or self._raw.spill_error

    def head(self, count: int) -> bytes:
        return self._filtered.head(count)

    def tail(self, count: int) -> bytes:
        wanted = _RAW_BYTES_FOR_ONE * count + 4096
        start, raw = self._raw.read(max(self._raw.kept_from, self._raw.size - wanted), wanted)
        before = b"" if start else self._filtered.tail(count)
        if start:
            raw = raw[raw.find(b"\n", 0, -1) + 1 :]
        filters = self._new_filters()
        return (before + filters.feed(raw) + filters.rest())[-count:] if count else b""

    async def catch_up(self) -> None:
        for _ in self._steps:
            await anyio.lowlevel.checkpoint()

    def read(self, offset: int, count: int) -> tuple[int, bytes]:
        assert not self._raw.size, "it must catch up before it is read"
        return self._filtered.read(offset, count)

    def close(self) -> None:
        self._steps.close()
        self._raw.close()
        self._filtered.close()

    def _filter_all(self) -> Generator[None, None, None]:
        filters = self._new_filters()
        for chunk in self._raw.chunks():
            self._filtered.append(filters.feed(chunk))
            yield
        self._filtered.append(filters.rest())
        self._raw.close()
        self._raw = Store(0, 0)
        self.size = self._filtered.size
