"""Long work on the event loop, which lets the other calls run meanwhile and can be stopped."""

import time

import anyio.lowlevel

_SLICE_SECONDS = 0.002


class Pace:
    """A small file is done within one slice, and so never pays for a switch."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _SLICE_SECONDS

    async def step(self) -> None:
        if time.monotonic() > self._due:
            await anyio.lowlevel.checkpoint()
            self._due = time.monotonic() + _SLICE_SECONDS
