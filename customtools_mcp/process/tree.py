"""Finding and ending everything that a POSIX child started.

Signalling the group misses descendants that called setsid, and walking the tree misses those whose parent has gone.
A marker in the inherited environment finds both, so all three are used.
"""

import os
import signal
import sys
from collections import defaultdict
from contextlib import suppress
from typing import TYPE_CHECKING

import anyio

from customtools_mcp.process.child import until
from customtools_mcp.process.guardian import guardian

if TYPE_CHECKING:
    from psutil import Process

assert sys.platform != "win32"

MARKER_VARIABLE = "CUSTOMTOOLS_CALL"

# A process in an uninterruptible wait survives even SIGKILL, and must not hold the call for ever.
_KILL_SECONDS = 2


def group_lives(group: int) -> bool:
    try:
        os.killpg(group, 0)
    except OSError:
        return False
    # That also counts zombies, which linger where nothing reaps orphans, as in many containers.
    return bool(_survivors(group, None, []))


async def end(leader: int, marker: str | None, grace: float) -> None:
    """Without a marker, only the leader's group is ended."""
    members = await anyio.to_thread.run_sync(_survivors, leader, marker, [])
    groups = {_group_of(member.pid) for member in members} - {leader, None, os.getpgrp()}
    for group in filter(None, groups):
        guardian.watch(group)
    _signal(leader, members, signal.SIGTERM)
    _signal(leader, members, signal.SIGCONT)  # A stopped process can't act on anything else.
    with anyio.move_on_after(grace):
        await until(lambda: not any(map(_is_alive, members)) and not group_lives(leader))
    with anyio.move_on_after(_KILL_SECONDS):
        # Again and again, since they may be forking.
        while members := await anyio.to_thread.run_sync(_survivors, leader, marker, members):
            _signal(leader, members, signal.SIGKILL)
            await anyio.sleep(0.002)
    for group in filter(None, groups):
        guardian.forget(group)


def _survivors(leader: int, marker: str | None, known: list["Process"]) -> list["Process"]:
    import psutil

    found = {member.pid: member for member in known if _is_alive(member)}
    children: defaultdict[int, list[Process]] = defaultdict(list)
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            if marker is None:
                if os.getpgid(pid) == leader:
                    found[pid] = psutil.Process(pid)
            elif pid:  # To getsid, 0 is this process.
                process = psutil.Process(pid)
                children[process.ppid()].append(process)
                if os.getsid(pid) == leader or process.environ().get(MARKER_VARIABLE) == marker:
                    found[pid] = process
    unvisited = list(found)
    while unvisited:
        for child in children.pop(unvisited.pop(), ()):
            found[child.pid] = child
            unvisited.append(child.pid)
    return list(filter(_is_alive, found.values()))


def _is_alive(process: "Process") -> bool:
    import psutil

    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _group_of(pid: int) -> int | None:
    try:
        return os.getpgid(pid)
    except OSError:
        return None


def _signal(leader: int, members: list["Process"], number: int) -> None:
    import psutil

    with suppress(OSError):
        os.killpg(leader, number)
    for member in members:
        if _group_of(member.pid) != leader:  # Once each: to many programs a second TERM means "skip the clean-up".
            with suppress(psutil.Error):
                member.send_signal(number)
