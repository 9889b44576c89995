"""Ending everything that a POSIX child started.

Signalling its group takes no descriptor, thread or memory, so that is always done. Looking for the
descendants that left the group takes all three, so a stop never depends on it.
"""

import os
import signal
import sys
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import anyio

from customtools_mcp.process import family, guardian
from customtools_mcp.process.child import until

if TYPE_CHECKING:
    from psutil import Process

assert sys.platform != "win32"

# A process in an uninterruptible wait survives SIGKILL, and blocks whoever reads its environment.
_KILL_SECONDS = 2
_SEARCH_SECONDS = 2

# Many stops at once would otherwise use up the last descriptors and threads.
_searching = anyio.Lock()


def group_lives(group: int) -> bool:
    try:
        os.killpg(group, 0)
    except OSError:
        return False
    try:
        return bool(family.in_group(group))
    except Exception:
        return True


async def end(leader: int, marker: str | None, grace: float) -> None:
    """Send TERM, and KILL after `grace` seconds. Without a marker, end only the leader's group."""
    tree = _Tree(leader, marker)
    try:
        await tree.look_for_strays()  # First, while their parents are alive to point to them.
        tree.send(signal.SIGTERM)
        tree.send(signal.SIGCONT)  # A stopped process can't act on anything else.
        with anyio.move_on_after(grace):
            await until(tree.is_gone)
        await tree.look_for_strays()
        with anyio.move_on_after(_KILL_SECONDS):
            while not tree.is_gone():  # Again and again, since they may be forking.
                tree.send(signal.SIGKILL)
                await tree.look_for_strays()
                with anyio.move_on_after(0.01):
                    await until(tree.is_gone)
    finally:
        tree.send(signal.SIGKILL)


class _Tree:
    """A process group, and the strays: its descendants in other groups."""

    def __init__(self, leader: int, marker: str | None) -> None:
        self._leader = leader
        self._marker = marker
        self._strays: set[Process] = set()

    async def look_for_strays(self) -> None:
        if self._marker is None:
            return
        with suppress(Exception):
            for process in await _search(self._leader, self._marker):
                group = family.group_of(process.pid)
                if group and group not in (self._leader, os.getpgrp()):
                    self._strays.add(process)
                    guardian.watch(self._marker, group)

    def send(self, number: int) -> None:
        """Signal each process once. To many programs a second TERM means "skip the clean-up"."""
        with suppress(OSError):
            os.killpg(self._leader, number)
        for process in self._strays:
            family.send(process, number)

    def is_gone(self) -> bool:
        if any(family.is_alive(process) for process in self._strays):
            return False
        return not group_lives(self._leader)


async def _search(leader: int, marker: str) -> list["Process"]:
    search = partial(family.of, [leader], [marker])
    async with _searching:
        try:
            with anyio.fail_after(_SEARCH_SECONDS):
                return await anyio.to_thread.run_sync(search, abandon_on_cancel=True)
        except RuntimeError:  # No thread could be started.
            return search()
