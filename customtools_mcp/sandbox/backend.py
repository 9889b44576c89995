"""This system's back end, whether it may be trusted with a fence, and what a server keeps between confined calls."""

import os
import re
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Protocol

import anyio

from customtools_mcp.plans.paths import OffLimits
from customtools_mcp.plans.policy import EVERYWHERE, Policy
from customtools_mcp.plans.programs import search_path
from customtools_mcp.plans.protected import steps_to
from customtools_mcp.process.child import Command
from customtools_mcp.sandbox import bubblewrap, caches, notices, restricted_token, seatbelt
from customtools_mcp.sandbox.fence import Fence, Unenforceable, is_inside
from customtools_mcp.sandbox.fencing import fence_for
from customtools_mcp.sandbox.selftest import Needs
from customtools_mcp.sandbox.variables import without_proxies, without_tracking
from customtools_mcp.sandbox.warden import Warden
from customtools_mcp.state.host import Host

# A failed self-test is believed this long, so that installing the back end needs no restart.
_RETRY_SECONDS = 30


class Backend(Protocol):
    @property
    def NAME(self) -> str: ...

    @property
    def DENIALS(self) -> re.Pattern[bytes]:
        """What programs print when this back end stops a write."""

    def launcher(self, environ: Mapping[str, str], /) -> str: ...

    def wrap(self, launcher: str, command: Command, fence: Fence, scratch: str, /) -> Command: ...


_BACKENDS: dict[str, Backend] = {"darwin": seatbelt, "win32": restricted_token}
BACKEND = _BACKENDS.get(sys.platform, bubblewrap)


class Sandbox:
    def __init__(self, host: Host) -> None:
        self._host = host
        # Kept once it has passed, so that nothing put on PATH later can take its place.
        self._launcher = ""
        self._proven: set[Needs] = set()
        self._failed: dict[Needs, tuple[float, str]] = {}
        self._testing = anyio.Lock()
        self._first_targets: dict[str, str] = {}
        self._caches = caches.Caches(host.folders)

    @cached_property
    def _warden(self) -> Warden:
        if sys.platform == "linux":
            from customtools_mcp.sandbox.linux.warden import LinuxWarden

            return LinuxWarden(self._host.folders)
        return Warden(BACKEND.wrap)

    async def fence(self, policy: Policy, off_limits: OffLimits, host: Host) -> Fence | None:
        """The fence for a policy, or None if it can do without. Raises Unenforceable if it can't have one."""
        try:
            await self.admit(policy)
        except Unenforceable:
            if policy.is_optional:
                return None
            raise
        # Repointing a symlink must not bring what it led to into view.
        for path in policy.hidden:
            if path not in self._first_targets and os.path.exists(path):
                self._first_targets[path] = os.path.realpath(path)
        earlier = {self._first_targets.get(path, path) for path in policy.hidden} - set(policy.hidden)
        policy = policy._replace(hidden=(*policy.hidden, *earlier))
        # On a thread, since the first survey of a large workspace takes a while.
        work = partial(fence_for, policy, off_limits, host.environ, self._warden.survey)
        return await anyio.to_thread.run_sync(work)

    async def admit(self, policy: Policy) -> None:
        """Raise Unenforceable unless the back end has been seen to enforce all that this policy needs."""
        # With `network: false` alone everything is writable, and writes are not what is promised.
        exposed = {*policy.exposed, *map(os.path.realpath, policy.writable)} - {EVERYWHERE}
        launcher = self._launcher or BACKEND.launcher(self._without(exposed))
        if is_inside(launcher, exposed):
            raise Unenforceable(f"a confined program could replace {launcher}, which starts the sandbox")
        needs = Needs.of(policy)
        if needs not in self._proven:
            async with self._testing:
                await anyio.to_thread.run_sync(self._test, launcher, needs, self._without(exposed))

    def _without(self, exposed: set[str]) -> Mapping[str, str]:
        """The server's variables, less what would have it run a program from these folders."""
        environ = self._host.environ
        folders = []
        for folder in search_path(environ):
            if not any(is_inside(step, exposed) for step in steps_to(folder)):
                folders.append(folder)
        return {**environ, "PATH": os.pathsep.join(folders)}

    def _test(self, launcher: str, needs: Needs, environ: Mapping[str, str]) -> None:
        until, reason = self._failed.get(needs, (0, ""))
        if time.monotonic() < until:
            raise Unenforceable(reason)
        if needs in self._proven:
            return
        try:
            self._warden.prove(launcher, needs, environ)
        except (Unenforceable, OSError) as error:
            reason = f"the {BACKEND.NAME} sandbox failed its self-test: {error}"
            self._failed[needs] = time.monotonic() + _RETRY_SECONDS, reason
            raise Unenforceable(reason) from None
        self._launcher = launcher
        self._proven.add(needs)

    @contextmanager
    def confining(self, command: Command, fence: Fence) -> Iterator[Command]:
        """The command that runs `command` within the fence. It must have ended when the block does."""
        env = dict(command.env) if fence.network else without_proxies(command.env)
        fence = fence._replace(revealed=(*fence.revealed, *map(os.path.realpath, command.shown)))
        # On Windows, a token that opens no folder is the stronger kind.
        if EVERYWHERE not in fence.writable and (fence.writable or sys.platform != "win32"):
            fence = fence._replace(cache=self._caches.folder_for(fence, env))
            env |= caches.pointing_into(command, fence)
            env |= without_tracking(env, fence)
        with self._warden.confining(self._launcher, command._replace(env=env), fence) as confined:
            yield confined

    def notices(self, fence: Fence, outputs: Iterable[bytes], *, has_failed: bool) -> list[str]:
        """What to tell the model at the end of the `confining` block. `outputs` are the ends of what it printed."""
        lines = notices.undone(self._warden.undone(fence))
        was_denied = any(map(BACKEND.DENIALS.search, outputs))
        if was_denied or has_failed:
            is_shared = self._warden.shares_loopback
            lines.append(notices.in_force(fence, was_denied=was_denied, shares_loopback=is_shared))
        return lines

    def close(self) -> None:
        """No confined call may be running."""
        if "_warden" in vars(self):
            self._warden.close()
