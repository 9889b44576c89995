"""The ports that confined calls may use, where the sandbox shares the person's loopback."""

import socket
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from customtools_mcp.sandbox.fence import Fence


class Ports:
    """This one serves macOS, whose profile names each port that a call may connect to."""

    def __init__(self) -> None:
        from customtools_mcp.sandbox.network.proxy import Proxy  # A launch does without h11.

        self.proxy = Proxy()
        self._proxy_port = 0
        self._jobs: set[int] = set()  # The first process of each.

    def proxy_port(self, fence: Fence) -> int:
        """Return the port at which a call in this fence finds the proxy."""
        if not self._proxy_port:
            self._serve_proxy(socket.socket())
        return self._proxy_port

    def _serve_proxy(self, listener: socket.socket) -> None:
        listener.bind(("127.0.0.1", 0))
        listener.listen(socket.SOMAXCONN)
        self._proxy_port = listener.getsockname()[1]
        self.proxy.listen(listener)

    @contextmanager
    def opened(self, fence: Fence) -> Iterator[Fence]:
        """Give the fence in which a call reaches its listed ports and the jobs, during the block."""
        ports = {self.proxy_port(fence), *fence.listed_ports, *self._ports_of_jobs()}
        yield fence._replace(open_ports=tuple(sorted(ports)))

    def _ports_of_jobs(self) -> set[int]:
        ports: set[int] = set()
        if self._jobs and sys.platform != "win32":
            from customtools_mcp.process import family

            for process in family.of(self._jobs, ()):
                with suppress(Exception):  # Any question about a process can fail.
                    for connection in process.net_connections("tcp"):
                        if connection.status == "LISTEN":
                            ports.add(connection.laddr.port)
        return ports

    @contextmanager
    def sharing(self, job: int) -> Iterator[None]:
        """Let others reach what this process and its descendants listen on, during the block."""
        self._jobs.add(job)
        try:
            yield
        finally:
            self._jobs.remove(job)

    def catch_up(self, job: int) -> Sequence[int]:
        """Share what the job listens on by now, and return the ports that are taken outside."""
        return ()

    def close(self) -> None:
        self.proxy.close()
