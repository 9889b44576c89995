"""Finding everything that a POSIX child started.

Its group misses descendants that called setsid, and walking down from it misses those whose parent
has gone. A marker in the inherited environment finds both, so all three are used.
macOS doesn't show the environment of its own restricted programs, such as /bin/sleep, so there
the marker doesn't find those.

Any question about a process can fail, and not only with psutil's own errors: descriptors run out,
and on macOS it has raised SystemError. One such failure never hides the other processes.
"""

import os
import sys
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING

# Each function imports psutil itself: it is slow to load, and a call that ends well never needs it.
if TYPE_CHECKING:
    from psutil import Process

assert sys.platform != "win32"

MARKER_VARIABLE = "CUSTOMTOOLS_CALL"


def in_group(group: int) -> list[int]:
    """Return the ids of a group's living processes.

    Zombies don't count: they linger where nothing reaps orphans, as in many containers.
    """
    import psutil

    members = []
    for pid in psutil.pids():
        if pid and group_of(pid) == group and not _is_zombie(pid):
            members.append(pid)
    return members


def of(sessions: Collection[int], markers: Collection[str]) -> list["Process"]:
    """Find the living processes in these sessions or with these markers, and their descendants."""
    import psutil

    found = {}
    children = defaultdict(list)
    for pid in psutil.pids():
        if pid == 0:  # To getsid, that is this process.
            continue
        with suppress(Exception):
            process = psutil.Process(pid)
            children[process.ppid()].append(process)
            if os.getsid(pid) in sessions or _is_marked(process, markers):
                found[pid] = process
    unvisited = list(found)
    while unvisited:
        for child in children.pop(unvisited.pop(), []):
            found[child.pid] = child
            unvisited.append(child.pid)
    return [process for process in found.values() if is_alive(process)]


def is_alive(process: "Process") -> bool:
    try:
        return process.is_running() and not _is_zombie(process.pid)
    except Exception:
        return group_of(process.pid) is not None


def send(process: "Process", number: int) -> None:
    """Signal a process, unless its id is known to have passed to another."""
    if is_alive(process):
        with suppress(OSError):
            os.kill(process.pid, number)


def group_of(pid: int) -> int | None:
    try:
        return os.getpgid(pid)
    except OSError:
        return None


def _is_marked(process: "Process", markers: Collection[str]) -> bool:
    return bool(markers) and process.environ().get(MARKER_VARIABLE) in markers


def _is_zombie(pid: int) -> bool:
    import psutil

    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
    except Exception:
        return False
