"""This system's back end, and whether it may be trusted with a fence."""

import sys
import time
from functools import partial
from typing import Protocol

import anyio

from customtools_mcp.plans.workspace import is_within
from customtools_mcp.process.child import Command
from customtools_mcp.sandbox import bubblewrap, restricted_token, seatbelt
from customtools_mcp.sandbox.fence import Fence, Unenforceable
from customtools_mcp.sandbox.selftest import prove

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
        self._launcher = ""
        self._proven: set[tuple[bool, bool]] = set()
        self._failed: dict[tuple[bool, bool], tuple[float, str]] = {}
        self._testing = anyio.Lock()

    async def admit(self, fence: Fence) -> None:
        """Raise Unenforceable unless the back end has been seen to enforce all that this fence needs."""
        needs = (not fence.network, bool(fence.frozen))
        if needs not in self._proven:
            async with self._testing:
                await anyio.to_thread.run_sync(self._test, needs, fence)

    def _test(self, needs: tuple[bool, bool], fence: Fence) -> None:
        until, reason = self._failed.get(needs, (0, ""))
        if time.monotonic() < until:
            raise Unenforceable(reason)
        if needs in self._proven:
            return
        launcher = self._launcher or BACKEND.launcher()
        # With `network: false` alone everything is writable, and writes are not what is promised.
        if any(is_within(launcher, root) for root in fence.writable if root != "/"):
            raise Unenforceable(f"a confined program could replace {launcher}, which starts the sandbox")
        BACKEND.wrap(launcher, Command([launcher], "", {}), fence, "")  # It may refuse this fence outright.
        try:
            prove(partial(BACKEND.wrap, launcher), cuts_network=needs[0], freezes=needs[1])
        except (Unenforceable, OSError) as error:
            reason = f"the {BACKEND.NAME} sandbox failed its self-test: {error}"
            self._failed[needs] = time.monotonic() + _RETRY_SECONDS, reason
            raise Unenforceable(reason) from None
        self._launcher = launcher
        self._proven.add(needs)

    def confine(self, command: Command, fence: Fence, scratch: str) -> Command:
        """The fence must have been admitted."""
        env = {**command.env, **dict.fromkeys(("TMPDIR", "TMP", "TEMP"), scratch)}
        return BACKEND.wrap(self._launcher, command._replace(env=env), fence, scratch)
