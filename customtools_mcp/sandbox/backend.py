"""This system's back end, and whether it may be trusted with a fence."""

import os
import sys
import time
from functools import partial
from typing import Protocol

import anyio

from customtools_mcp.process.child import Command
from customtools_mcp.sandbox import bubblewrap, restricted_token, seatbelt
from customtools_mcp.sandbox.fence import Fence, Unenforceable, is_inside
from customtools_mcp.sandbox.selftest import Needs, prove
from customtools_mcp.sandbox.variables import pointing_at

# A failed self-test is believed this long, so that installing the back end needs no restart.
_RETRY_SECONDS = 30


class Backend(Protocol):
    @property
    def NAME(self) -> str: ...

    @property
    def DENIALS(self) -> tuple[bytes, ...]:
        """What programs print when this back end stops a write."""

    def launcher(self) -> str: ...

    def wrap(self, launcher: str, command: Command, fence: Fence, scratch: str, /) -> Command: ...


_BACKENDS: dict[str, Backend] = {"darwin": seatbelt, "win32": restricted_token}
BACKEND = _BACKENDS.get(sys.platform, bubblewrap)


class Sandbox:
    def __init__(self) -> None:
        self._launcher = ""  # Kept once it has passed, so that nothing put on PATH later can take its place.
        self._proven: set[Needs] = set()
        self._failed: dict[Needs, tuple[float, str]] = {}
        self._testing = anyio.Lock()

    async def admit(self, fence: Fence) -> None:
        """Raise Unenforceable unless the back end has been seen to enforce all that this fence needs."""
        launcher = self._launcher or BACKEND.launcher()
        # With `network: false` alone everything is writable, and writes are not what is promised.
        if is_inside(launcher, set(fence.writable) - {os.path.abspath(os.sep)}):
            raise Unenforceable(f"a confined program could replace {launcher}, which starts the sandbox")
        if (needs := Needs.of(fence)) not in self._proven:
            BACKEND.wrap(launcher, Command([launcher], "", {}), fence, "")  # It may refuse such needs outright.
            async with self._testing:
                await anyio.to_thread.run_sync(self._test, launcher, needs)

    def _test(self, launcher: str, needs: Needs) -> None:
        until, reason = self._failed.get(needs, (0, ""))
        if time.monotonic() < until:
            raise Unenforceable(reason)
        if needs in self._proven:
            return
        try:
            prove(partial(BACKEND.wrap, launcher), needs)
        except (Unenforceable, OSError) as error:
            reason = f"the {BACKEND.NAME} sandbox failed its self-test: {error}"
            self._failed[needs] = time.monotonic() + _RETRY_SECONDS, reason
            raise Unenforceable(reason) from None
        self._launcher = launcher
        self._proven.add(needs)

    def confine(self, command: Command, fence: Fence, scratch: str) -> Command:
        """The fence must have been admitted."""
        env = {**command.env, **pointing_at(scratch, command)}
        return BACKEND.wrap(self._launcher, command._replace(env=env), fence, scratch)
