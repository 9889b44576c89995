"""Sandboxes that are started ahead: one like that of each of the last few calls."""

# ruff: noqa: E402
import asyncio
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

assert sys.platform == "linux"

from customtools_mcp.sandbox.linux.gated import Blueprint, GatedSandbox

MOST_SPARES = 3  # Agents alternate between tools, and make a few calls at once.
# Starting a spare must slow neither a brief call nor the sending of a result.
_BRIEF_CALL_SECONDS = 0.02
_SENDING_SECONDS = 0.001


class Spares:
    def __init__(self) -> None:
        self._recent: deque[Blueprint] = deque(maxlen=MOST_SPARES)
        self._waiting: list[GatedSandbox] = []  # Oldest first, as the likeliest to be ready.
        self._timer: asyncio.TimerHandle | None = None

    @contextmanager
    def taking(self, blueprint: Blueprint) -> Iterator[GatedSandbox]:
        """Give a spare if one fits, and otherwise a sandbox that is yet to start."""
        with closing(_take(self._waiting, blueprint) or GatedSandbox(blueprint)) as sandbox:
            self._recent.append(blueprint)
            self._restock_in(_BRIEF_CALL_SECONDS)
            yield sandbox
        self._restock_in(_SENDING_SECONDS)

    def _restock_in(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, self._restock)

    def _restock(self) -> None:
        earlier, self._waiting = self._waiting, []
        for blueprint in self._recent:
            # A call that finds no spare starts its own, and reports what is wrong.
            with suppress(OSError, RuntimeError):
                self._waiting.append(_take(earlier, blueprint) or _started(blueprint))
        for spare in earlier:
            spare.close()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        while self._waiting:
            self._waiting.pop().close()


def _take(spares: list[GatedSandbox], blueprint: Blueprint) -> GatedSandbox | None:
    for spare in spares:
        if spare.fits(blueprint):
            spares.remove(spare)
            return spare
    return None


def _started(blueprint: Blueprint) -> GatedSandbox:
    spare = GatedSandbox(blueprint)
    try:
        spare.start_ahead()
    except BaseException:
        spare.close()
        raise
    return spare
