"""Long work, done so that the other calls are answered meanwhile. Short work pays nothing.

Work that comes in pieces stays on the event loop, and takes a `Pace.step` after each. The rest goes
`aside`. Either way one call into C or Rust holds up every thread, so each gets a small piece.
"""

import sys
import time
from collections.abc import Callable
from typing import TypeVar

import anyio
import anyio.to_thread

_SLICE_SECONDS = 0.002
_SHORTEST_REST_SECONDS = 0.001  # The loop's clock knows nothing shorter.
# The loop waits this long for a busy thread after each system call. Python's own is ten times more.
_SWITCH_SECONDS = 0.0005

# Going through more text than this is long work.
LONG_TEXT = 100_000

_Value = TypeVar("_Value")


def rest_after(seconds: float) -> float:
    """Return how long to leave the loop to others, after holding it for so long.

    A call needs many turns of the loop, and must not wait for a slow piece at each of them.
    """
    if seconds < 2 * _SLICE_SECONDS:
        return 0
    return max(seconds / 5, _SHORTEST_REST_SECONDS)


class Pace:
    """Short work is done within one slice, and so never pays for a switch."""

    def __init__(self) -> None:
        self._resumed = time.monotonic()

    async def step(self) -> None:
        held = time.monotonic() - self._resumed
        if held > _SLICE_SECONDS:
            await anyio.sleep(rest_after(held))
            self._resumed = time.monotonic()


async def aside(work: Callable[[], _Value], *, is_long: bool) -> _Value:
    """Do the work, on a thread if it is long. If its caller is cancelled, it runs on unheeded."""
    if not is_long:
        return work()
    sys.setswitchinterval(_SWITCH_SECONDS)
    return await anyio.to_thread.run_sync(work, abandon_on_cancel=True)
