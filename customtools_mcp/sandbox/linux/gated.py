"""A sandbox whose first process is the gate. The gate waits for an order, so it can start early."""

# ruff: noqa: E402
import asyncio
import os
import socket
import sys
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from typing import NamedTuple

assert sys.platform == "linux"

from customtools_mcp.paths import is_inside
from customtools_mcp.policy.protected import DEPENDENCY_FOLDERS, PROTECTED
from customtools_mcp.policy.repositories import OWN_FILES
from customtools_mcp.process.child import Command
from customtools_mcp.process.posix import Spawned
from customtools_mcp.sandbox.confined_variables import pointing_at
from customtools_mcp.sandbox.fence import Fence
from customtools_mcp.sandbox.linux.gate import order
from customtools_mcp.sandbox.linux.mounts import FileSystemView, Mount, Mounts
from customtools_mcp.sandbox.starter import Report

_MOST_REPORTED_BYTES = 1 << 20


class Blueprint(NamedTuple):
    """All that is fixed when a sandbox starts. The rest comes with its order."""

    bwrap: str
    namespaces: Sequence[str]
    mounts: Sequence[Mount]
    has_input: bool
    lock_file: str  # The gates of a workspace take turns on it.


class GatedSandbox:
    """It runs one program, once."""

    def __init__(self, blueprint: Blueprint) -> None:
        self._blueprint = blueprint
        self._loop = asyncio.get_running_loop()
        self._waiting: Spawned | None = None
        self._reported = b""
        with ExitStack() as held:
            self.mounts = held.enter_context(closing(Mounts(blueprint.mounts)))
            self._lock = held.enter_context(open(blueprint.lock_file, "ab", buffering=0))
            self._socket, self._gates_end = map(held.enter_context, socket.socketpair())
            self._socket.setblocking(False)
            self._held = held.pop_all()

    def start_ahead(self) -> None:
        # Bubblewrap would create what has been deleted since, to have something to cover.
        if not self.mounts.are_in_place():
            return
        stdin = b"" if self._blueprint.has_input else None
        self._waiting = Spawned(self._gate()._replace(stdin=stdin))

    def fits(self, blueprint: Blueprint) -> bool:
        """Whether it is waiting, and is the very sandbox that this blueprint would give now."""
        if self._waiting is None or self._waiting.popen.poll() is not None:
            return False
        return blueprint == self._blueprint and self.mounts.are_in_place()

    def run(self, command: Command, encoded_order: bytes) -> Command:
        """Send the order, and return the command whose child stands for the program."""
        self._send(memoryview(encoded_order))
        waiting, self._waiting = self._waiting, None
        return self._gate()._replace(
            stdin=command.stdin,
            yields=command.yields,
            terminal=command.terminal,
            spawned=waiting,
        )

    def report(self) -> Report:
        with suppress(OSError):  # There is nothing new, or the sandbox has gone.
            self._reported += self._socket.recv(_MOST_REPORTED_BYTES)
        *records, _unfinished = self._reported.split(b"\0")
        return Report([os.fsdecode(path) for path in records if path], b"" in records)

    def close(self) -> None:
        self._loop.remove_writer(self._socket)
        self._held.close()  # A gate that still waits then exits.
        if self._waiting:
            self._waiting.abandon()

    def _gate(self) -> Command:
        options = [*self._blueprint.namespaces, *self.mounts.options(self._blueprint.bwrap)]
        gate = gate_command(options, self._gates_end.fileno(), self._lock.fileno())
        return gate._replace(descriptors=(*gate.descriptors, *self.mounts.inherited))

    def _send(self, unsent: memoryview) -> None:
        """An order can be larger than the socket holds."""
        with suppress(BlockingIOError):
            unsent = unsent[self._socket.send(unsent) :]
        if unsent:
            self._loop.add_writer(self._socket, self._send, unsent)
        else:
            self._loop.remove_writer(self._socket)


def gate_command(options: Sequence[str], channel: int, lock: int) -> Command:
    """The gate has none of the call's variables, so none of them can load code into it."""
    argv = [*options, "--as-pid-1", "--chdir", "/", "--", *order.command(channel, lock)]
    return Command(argv, "/", {}, descriptors=(channel, lock))


def order_for(command: Command, fence: Fence, view: FileSystemView) -> bytes:
    hidden = [path for path in fence.hidden if is_inside(path, fence.watched)]
    return order.Order(
        command.argv,
        {**command.env, **pointing_at(view.temp), "PWD": command.cwd},
        command.cwd,
        umask=command.umask,
        grace=command.grace,
        watched=fence.watched,
        shallow=fence.shallow,
        free=view.unwatched_places(),
        exact=[*fence.frozen, *fence.reserved, *hidden],
        opened=filter(None, [*fence.opened, fence.cache]),
        names=PROTECTED,
        dependencies=DEPENDENCY_FOLDERS,
        git_files=OWN_FILES,
        git_folder=os.path.realpath(fence.repository.common_folder) if fence.repository else "",
        may_add_worktrees=fence.repository is not None and fence.may_add_worktrees,
    ).encode()
