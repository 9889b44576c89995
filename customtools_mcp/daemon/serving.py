"""A workspace's daemon: it greets fronts, serves their clients, and ends when nobody needs it."""

import logging
import math
import os
import sys
import time
from collections.abc import Callable
from contextlib import closing, suppress

import anyio

from customtools_mcp import NAME, __version__
from customtools_mcp.daemon.frames import Message
from customtools_mcp.daemon.listener import Listener, Visitor
from customtools_mcp.daemon.starting import NO_WORKSPACE
from customtools_mcp.installation import installation
from customtools_mcp.process.event_loop import run_until_signalled
from customtools_mcp.server.log_writer import LogWriter
from customtools_mcp.server.serve_options import Options
from customtools_mcp.server.service_pool import ServicePool
from customtools_mcp.server.session import Session
from customtools_mcp.server.stdio.conversation import converse
from customtools_mcp.server.stdio.wire import Wire
from customtools_mcp.state.host import Host

IDLE_SECONDS = 3600

_LOOK_SECONDS = 2
_REQUEST_SECONDS = 60
_DESCRIPTORS = (1 << 20, 10_240)  # As many as Node takes, or else the most that macOS gives.

# A parser reads a front's command line. If it returns None, the front reports the mistake.
Parser = Callable[[list[str], Host], Options | None]

log = logging.getLogger(__name__)


def serve_fronts(listener: Listener, identity: str, workspace: str, host: Host, parse: Parser) -> None:
    async def serve() -> None:
        # Each service's watcher keeps a thread, and on Windows so does each front.
        anyio.to_thread.current_default_thread_limiter().total_tokens = math.inf
        async with ServicePool.open(host, "shared") as services:
            await Daemon(listener, identity, workspace, services, host, parse).run()

    _allow_more_descriptors()
    run_until_signalled(serve)


class Daemon:
    def __init__(
        self,
        listener: Listener,
        identity: str,
        workspace: str,
        services: ServicePool,
        host: Host,
        parse: Parser,
    ) -> None:
        self._listener = listener
        self._identity = identity
        self._workspace = workspace
        self._services = services
        self._host = host
        self._parse = parse
        self._started_at = time.time()
        self._needed_at = time.monotonic()
        self._visitors = 0
        self._clients = 0
        self._stoppers: list[Visitor] = []  # Left open, so that they learn of this process's end.
        self._tasks = anyio.create_task_group()

    async def run(self) -> None:
        async with self._tasks:
            self._tasks.start_soon(self._accept)
            while self._is_needed():
                await anyio.sleep(_LOOK_SECONDS)
            self._tasks.cancel_scope.cancel()

    def _is_needed(self) -> bool:
        if self._clients or self._services.running_jobs:
            self._needed_at = time.monotonic()
            return True
        if self._visitors:
            return True
        # After an upgrade, or without its address or its workspace, no front will come again.
        if not (self._listener.is_reachable() and repr(installation()) in self._identity):
            return False
        return os.path.isdir(self._workspace) and time.monotonic() - self._needed_at < IDLE_SECONDS

    async def _accept(self) -> None:
        with closing(self._listener):
            while True:
                try:
                    self._tasks.start_soon(self._receive, await self._listener.accept())
                except OSError as error:  # Out of descriptors, most likely, until some client leaves.
                    log.error("a client could not be accepted: %s", error)
                    await anyio.sleep(_LOOK_SECONDS)

    async def _receive(self, visitor: Visitor) -> None:
        self._visitors += 1
        try:
            visitor.send(self._greeting())
            with anyio.fail_after(_REQUEST_SECONDS):
                request = await visitor.receive()
            if request.get("stop"):
                self._stoppers.append(visitor)
                self._tasks.cancel_scope.cancel()
            else:
                await self._attend(visitor, request)
        except OSError:
            pass  # It came only for the greeting.
        except Exception:
            log.exception("a connection has failed")
        finally:
            self._visitors -= 1
            if visitor not in self._stoppers:
                visitor.close()

    def _greeting(self) -> Message:
        return {
            "identity": self._identity,
            "workspace": self._workspace,
            "pid": os.getpid(),
            "version": __version__,
            "startedAt": self._started_at,
            "clients": self._clients,
            "jobs": self._services.running_jobs,
        }

    async def _attend(self, visitor: Visitor, request: Message) -> None:
        host = Host(request["environ"], request["cwd"], request["umask"], self._host.folders)
        options = self._parse(request["options"], host)
        if options is None:
            visitor.send({"declined": True})
            return
        obstacle = self._obstacle(visitor, options)
        if obstacle:
            visitor.send({"declined": True, "message": f"serving alone, because {obstacle}"})
            return

        farewell = {"status": 1, "message": "the daemon was stopped. Reconnect, and a new one starts"}
        self._clients += 1
        try:
            if await self._serve(visitor, options):
                farewell = {"status": 0}
            else:
                farewell["message"] = "an internal error in the daemon has ended this connection"
        finally:
            self._clients -= 1
            self._needed_at = time.monotonic()
            with suppress(OSError):
                visitor.send(farewell)

    def _obstacle(self, visitor: Visitor, options: Options) -> str | None:
        if not options.workspace.is_boundary:
            return NO_WORKSPACE
        if os.path.normcase(options.workspace.path) != os.path.normcase(self._workspace):
            return "the daemon is another workspace's"
        if len(visitor.descriptors) != 3:
            return "the daemon can open no more files"
        return None

    async def _serve(self, visitor: Visitor, options: Options) -> bool:
        """Serve one client. Return True if it or its front ended the connection."""
        stderr = LogWriter(visitor.descriptors[2])
        problem = options.host.folders.write_problem()
        if problem:
            stderr.write(f"{NAME}: {problem}")
        has_left = False

        async def notice_hang_up() -> None:
            nonlocal has_left
            with suppress(OSError):
                await visitor.receive()
            has_left = True
            tasks.cancel_scope.cancel()

        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(notice_hang_up)
                async with Session.open(self._services, options, stderr.write) as session:
                    stdin, stdout = visitor.descriptors.pop(0), visitor.descriptors.pop(0)
                    await converse(Wire(stdin, stdout), session)
                    has_left = True
                tasks.cancel_scope.cancel()
        except Exception:
            log.exception("a connection has failed")
        await anyio.lowlevel.checkpoint_if_cancelled()
        return has_left


def _allow_more_descriptors() -> None:
    """Raise the soft limit on open files, so that no client's program has fewer than alone."""
    if sys.platform != "win32":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        for most in _DESCRIPTORS:
            soft = most if hard == resource.RLIM_INFINITY else min(most, hard)
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
                return
