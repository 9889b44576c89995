"""This system's back end, and whether it may be trusted with a fence."""

import os
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Protocol

import anyio

from customtools_mcp.plans.paths import OffLimits
from customtools_mcp.plans.policy import Policy
from customtools_mcp.process.child import Command
from customtools_mcp.process.scratch import scratch_folder
from customtools_mcp.sandbox import bubblewrap, restricted_token, seatbelt
from customtools_mcp.sandbox.fence import Fence, Unenforceable, fence_for, is_inside
from customtools_mcp.sandbox.selftest import Needs, prove
from customtools_mcp.sandbox.variables import pointing_at
from customtools_mcp.state.host import Host

# A failed self-test is believed this long, so that installing the back end needs no restart.
_RETRY_SECONDS = 30


class Backend(Protocol):
    @property
    def NAME(self) -> str: ...

    @property
    def DENIALS(self) -> tuple[bytes, ...]:
        """What programs print when this back end stops a write."""

    def launcher(self, environ: Mapping[str, str], /) -> str: ...

    def wrap(self, launcher: str, command: Command, fence: Fence, scratch: str, /) -> Command: ...


_BACKENDS: dict[str, Backend] = {"darwin": seatbelt, "win32": restricted_token}
BACKEND = _BACKENDS.get(sys.platform, bubblewrap)


class Sandbox:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._launcher = ""  # Kept once it has passed, so that nothing put on PATH later can take its place.
        self._proven: set[Needs] = set()
        self._failed: dict[Needs, tuple[float, str]] = {}
        self._testing = anyio.Lock()

    async def fence(self, policy: Policy, off_limits: OffLimits) -> Fence:
        """The fence for a policy. Raises Unenforceable if there can be none."""
        fence = fence_for(policy, off_limits)
        await self.admit(fence)
        return fence

    async def admit(self, fence: Fence) -> None:
        """Raise Unenforceable unless the back end has been seen to enforce all that this fence needs."""
        launcher = self._launcher or BACKEND.launcher(self._host.environ)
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

    @contextmanager
    def confining(self, command: Command, fence: Fence) -> Iterator[Command]:
        """The command that runs `command` within an admitted fence. It must have ended when the block does."""
        with scratch_folder() as scratch:
            env = {**command.env, **pointing_at(scratch, command)}
            yield BACKEND.wrap(self._launcher, command._replace(env=env), fence, scratch)

    def notices(self, policy: Policy, outputs: Iterable[bytes], *, has_failed: bool) -> list[str]:
        """What to tell the model of a confined call that has ended. `outputs` are the ends of what it printed."""
        if any(denial in output for output in outputs for denial in BACKEND.DENIALS):
            return [f"[sandbox: file access denied under {policy.mode} mode]"]
        return []

    def close(self) -> None:
        """No confined call may be running."""
