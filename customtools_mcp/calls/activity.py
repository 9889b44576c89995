"""Word that a program has printed something, or has ended."""

import anyio


class Activity:
    def __init__(self) -> None:
        self.count = 0
        self._next: anyio.Event | None = None  # Made for the first who waits.

    def tell(self) -> None:
        self.count += 1
        if self._next:
            self._next.set()
            self._next = None

    async def after(self, count: int) -> None:
        """Return once there has been activity since `count` was read."""
        if self.count == count:
            self._next = self._next or anyio.Event()
            await self._next.wait()
