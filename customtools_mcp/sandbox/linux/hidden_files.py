"""Keeping hidden files hidden while a call runs.

A mount covers a file and not its name, so what the person's editor renames into its place is bare.
"""

# ruff: noqa: E402
import asyncio
import json
import logging
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

assert sys.platform == "linux"

from customtools_mcp.sandbox.linux.mounts import Mounts

log = logging.getLogger(__name__)

_ROUND_SECONDS = 0.1
_REMOUNT_SECONDS = 5
_REMOUNT = str(Path(__file__).with_name("remount.py"))


@contextmanager
def kept_hidden(mounts: Mounts) -> Iterator[None]:
    """During the block, cover each hidden file again soon after it is replaced."""
    loop = asyncio.get_running_loop()
    timer: asyncio.TimerHandle

    def look() -> None:
        nonlocal timer
        timer = loop.call_later(_ROUND_SECONDS, look)
        with suppress(OSError, ValueError):  # The sandbox has not started yet.
            pid = json.loads(os.pread(mounts.info, 4096, 0))["child-pid"]
            replaced = mounts.take_replaced_secrets()
            if replaced:
                loop.run_in_executor(None, _cover, pid, replaced)

    timer = loop.call_later(_ROUND_SECONDS, look)
    try:
        yield
    finally:
        timer.cancel()


def _cover(pid: int, paths: list[str]) -> None:
    """A sandbox in which they can't be covered is killed, or it could read them."""
    argv = [sys.executable, "-I", "-S", _REMOUNT, str(pid), *paths]
    try:
        subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=_REMOUNT_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
            log.warning("a sandbox was killed, since %s could not be hidden again", paths[0])
