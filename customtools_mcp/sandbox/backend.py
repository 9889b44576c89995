"""This system's back end, and whether it may be trusted with a fence."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial

import anyio

from customtools_mcp.failures import Failure
from customtools_mcp.paths import is_inside, steps_to
from customtools_mcp.policy.confinement import EVERYWHERE, Policy
from customtools_mcp.policy.path_values import OffLimits
from customtools_mcp.policy.programs import search_path
from customtools_mcp.process.child import Command
from customtools_mcp.sandbox import caches, notices
from customtools_mcp.sandbox.confined_variables import BEHIND_THE_PROXY, without_proxies, without_tracking
from customtools_mcp.sandbox.fence import Fence, Launcher, Unenforceable
from customtools_mcp.sandbox.fencing import fence_for
from customtools_mcp.sandbox.nested_paths import NestedPaths
from customtools_mcp.sandbox.ports import Ports
from customtools_mcp.sandbox.selftest import Demands
from customtools_mcp.sandbox.starter import Confined, Report, Starter
from customtools_mcp.state.host import Host

# Each has a NAME, the DENIALS that programs print when it stops a write, `launcher` and `wrap`.
if sys.platform == "darwin":
    from customtools_mcp.sandbox.macos import seatbelt as _backend
elif sys.platform == "win32":
    from customtools_mcp.sandbox.windows import restricted_token as _backend
else:
    from customtools_mcp.sandbox.linux import bubblewrap as _backend
BACKEND = _backend

# A failed self-test is believed this long, so that installing the back end needs no restart.
_RETRY_SECONDS = 30


class Sandbox:
    """One for a server. Each call brings the host of its own client."""

    def __init__(self) -> None:
        # These three are by a client's PATH. A program is kept once it has passed, so that nothing
        # put on that PATH later can take its place.
        self._programs: dict[str, str] = {}
        self._proven: dict[tuple[str, Demands], Launcher] = {}
        self._failed: dict[tuple[str, Demands], tuple[float, str]] = {}
        self._testing = anyio.Lock()
        self._first_targets: dict[str, str] = {}
        self._survey = NestedPaths()
        self._caches = caches.Caches()

    @cached_property
    def _starter(self) -> Starter:
        if sys.platform == "linux":
            from customtools_mcp.sandbox.linux.bubblewrap_starter import LinuxStarter

            return LinuxStarter()
        return Starter(BACKEND.wrap, Ports())

    @property
    def ports(self) -> Ports:
        return self._starter.ports

    async def fence(self, policy: Policy, off_limits: OffLimits, host: Host) -> Fence:
        """Return a policy's fence, or raise Unenforceable."""
        launcher = await self.admit(policy, host)
        # On a thread, since a file system may be slow to answer.
        return await anyio.to_thread.run_sync(self._fence, policy, off_limits, host, launcher)

    def _fence(self, policy: Policy, off_limits: OffLimits, host: Host, launcher: Launcher) -> Fence:
        # Repointing a symlink must not bring what it led to into view.
        earlier = set()
        for path in policy.hidden:
            if path not in self._first_targets and os.access(path, os.F_OK):
                self._first_targets[path] = os.path.realpath(path)
            earlier.add(self._first_targets.get(path, path))
        policy = policy._replace(hidden=tuple(earlier.union(policy.hidden)))
        return fence_for(policy, off_limits, host.environ, self._survey, launcher)

    async def admit(self, policy: Policy, host: Host) -> Launcher:
        """Raise Unenforceable unless the back end has been seen to enforce all of this policy."""
        # With `network: false` alone everything is writable, and writes are not what is promised.
        exposed = {*policy.exposed, *map(os.path.realpath, policy.writable)} - {EVERYWHERE}
        path = host.environ.get("PATH", "")
        program = self._programs.get(path) or BACKEND.launcher(_avoiding(exposed, host).environ)
        if is_inside(program, exposed):
            raise Unenforceable(f"a confined program could replace {program}, which starts the sandbox")
        key = path, Demands.of(policy)
        if key not in self._proven:
            async with self._testing:
                await anyio.to_thread.run_sync(self._test, program, key, _avoiding(exposed, host))
        return self._proven[key]

    def _test(self, program: str, key: tuple[str, Demands], host: Host) -> None:
        until, reason = self._failed.get(key, (0, ""))
        if time.monotonic() < until:
            raise Unenforceable(reason)
        if key in self._proven:
            return
        path, demands = key
        try:
            self._proven[key] = self._starter.prove(program, demands, host)
        except (Unenforceable, OSError) as error:
            reason = f"the {BACKEND.NAME} sandbox failed its self-test: {error}"
            self._failed[key] = time.monotonic() + _RETRY_SECONDS, reason
            raise Unenforceable(reason) from None
        self._programs[path] = program

    @contextmanager
    def confining(
        self, command: Command, fence: Fence, host: Host, on_reach: Callable[[str], None]
    ) -> Iterator[Confined]:
        """Give the command that runs `command` in the fence. It must end within the block.

        `on_reach` is told of each host that it reaches through the proxy.
        """
        env = dict(command.env) if fence.network else without_proxies(command.env)
        if fence.cache:
            self._caches.prepare(fence.cache, env, host.folders)
            env |= caches.pointing_into(command, fence)
            env |= without_tracking(env, fence)
        start = partial(self._with_proxy, on_reach) if fence.has_proxy else self._starter.confining
        with start(command._replace(env=env), fence, host) as confined:
            yield confined

    @contextmanager
    def _with_proxy(
        self, on_reach: Callable[[str], None], command: Command, fence: Fence, host: Host
    ) -> Iterator[Confined]:
        """Even a call with no hosts gets a pass, so that what it was refused can be named."""
        ports = self.ports
        port = ports.proxy_port(fence)
        with ports.proxy.pass_for(fence.policy.hosts, host.environ) as own, ports.opened(fence) as opened:
            own.on_reach = on_reach
            env = {**BEHIND_THE_PROXY, **command.env, **own.variables(port, command.env)}
            with self._starter.confining(command._replace(env=env), opened, host) as confined:

                def report() -> Report:
                    return confined.report()._replace(refused_hosts=list(own.refused))

                yield Confined(confined.command, report)

    def notices(
        self,
        fence: Fence,
        report: Report,
        output: bytes,
        failure: Failure | None,
    ) -> list[str]:
        """What to tell the model when a call has ended. `output` is the end of what it printed."""
        was_denied = bool(report.refused_paths or BACKEND.DENIALS.search(output))
        lines = notices.denial(fence, report.refused_paths) if was_denied else []
        lines += notices.refused_hosts(report.refused_hosts)
        was_stopped = was_denied or bool(report.refused_hosts)
        return lines + notices.advice(fence, failure, output, was_denied=was_stopped)

    def close(self) -> None:
        """No confined call may be running."""
        if "_starter" in vars(self):
            self._starter.close()


def _avoiding(exposed: set[str], host: Host) -> Host:
    """The same host, with a PATH that leads into none of these folders."""
    folders = []
    for folder in search_path(host.environ):
        if not any(is_inside(step, exposed) for step in steps_to(folder)):
            folders.append(folder)
    return host._replace(environ={**host.environ, "PATH": os.pathsep.join(folders)})
