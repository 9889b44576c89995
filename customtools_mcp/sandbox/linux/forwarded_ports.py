"""The ports that lead into and out of the sandbox's own loopback."""

# ruff: noqa: E402
import asyncio
import logging
import os
import socket
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

assert sys.platform == "linux"

from customtools_mcp.paths import entries_of
from customtools_mcp.process import family
from customtools_mcp.sandbox.fence import Fence
from customtools_mcp.sandbox.linux.forward import Forward
from customtools_mcp.sandbox.linux.loopback import Loopback
from customtools_mcp.sandbox.ports import Ports

log = logging.getLogger(__name__)

_ROUND_SECONDS = 0.1  # The kernel tells nobody of a new listener.


class ForwardedPorts(Ports):
    """A port leads one way at a time, or a connection would go round for ever."""

    def __init__(self, loopback: Loopback) -> None:
        super().__init__()
        self._loopback = loopback
        self._namespace = ""  # The one in which the proxy listens.
        self._listings: Counter[int] = Counter()  # How many running calls list each port.
        self._to_person: dict[int, Forward] = {}
        self._to_jobs: dict[int, Forward] = {}
        self._listeners: dict[str, int] = {}  # When the owners were last looked for.
        self._owners: dict[int, int] = {}  # The job that listens on each port.
        self._timer: asyncio.TimerHandle | None = None
        self._has_warned = False

    def proxy_port(self, fence: Fence) -> int:
        self._loopback.open(fence.launcher)
        if self._namespace != self._loopback.pid:
            self._serve_proxy(self._loopback.new_socket(socket.AF_INET))
            self._namespace = self._loopback.pid
        return self._proxy_port

    @contextmanager
    def opened(self, fence: Fence) -> Iterator[Fence]:
        """A listed port is open for as long as a call that lists it runs."""
        ports = fence.listed_ports
        if ports and self._to_jobs:
            self._look()
        for port in ports:
            self._listings[port] += 1
            if port not in self._to_person and port not in self._to_jobs:
                with suppress(OSError):  # A confined program listens there, and is reached instead.
                    self._to_person[port] = Forward(port, self._loopback.new_socket, socket.socket)
        try:
            yield fence
        finally:
            for port in ports:
                self._listings[port] -= 1
                if not self._listings[port] and port in self._to_person:
                    self._to_person.pop(port).close()

    @contextmanager
    def sharing(self, job: int) -> Iterator[None]:
        try:
            with super().sharing(job):
                self._listeners = {}  # It may have listened before it became a job.
                self._owners = {}
                self._look()
                yield
        finally:
            self._look()

    def catch_up(self, job: int) -> Sequence[int]:
        self._look()
        own = [port for port, owner in self._owners.items() if owner == job]
        return sorted(port for port in own if port not in self._to_jobs)

    def _look(self) -> None:
        """Forward exactly the ports on which jobs listen, and look again while there are jobs."""
        if self._timer:
            self._timer.cancel()
        listeners = {}
        if self._jobs:
            self._timer = asyncio.get_running_loop().call_later(_ROUND_SECONDS, self._look)
            listeners = self._present_listeners()
        if listeners != self._listeners:
            self._listeners = listeners
            self._owners = self._find_owners()
        for port in self._to_jobs.keys() - self._owners.keys():
            self._to_jobs.pop(port).stop_listening()
        for port in self._owners.keys() - self._to_jobs.keys() - self._to_person.keys():
            with suppress(OSError):  # It is taken. The next round tries again.
                self._to_jobs[port] = Forward(port, socket.socket, self._loopback.new_socket)

    def _present_listeners(self) -> dict[str, int]:
        try:
            return self._loopback.listeners()
        except OSError as error:
            if not self._has_warned:
                self._has_warned = True
                log.warning("the ports of confined jobs can't be listed, and so not reached: %s", error)
            return self._listeners

    def _find_owners(self) -> dict[int, int]:
        owners = {}
        for job in self._jobs:
            for name in _open_files(job) & self._listeners.keys():
                owners[self._listeners[name]] = job
        return owners


def _open_files(job: int) -> set[str]:
    names = set()
    for process in family.of([job], ()):
        for entry in entries_of(f"/proc/{process.pid}/fd"):
            with suppress(OSError):  # It has been closed.
                names.add(os.readlink(entry.path))
    return names
