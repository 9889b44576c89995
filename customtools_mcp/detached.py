"""Starting a helper process that doesn't share this one's terminal, signals or fate."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import IO

Stream = int | IO[bytes]


def start_detached(
    argv: Sequence[str],
    *,
    env: Mapping[str, str],
    cwd: str | None = "/",  # Any other folder could not be unmounted while the helper lives.
    stdin: Stream = subprocess.DEVNULL,
    stdout: Stream = subprocess.DEVNULL,
    stderr: Stream = subprocess.DEVNULL,
) -> "subprocess.Popen[bytes]":
    """Start `argv` in a session of its own.

    On Windows it leaves this process's job, and raises PermissionError if the job forbids that.
    """
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_BREAKAWAY_FROM_JOB | subprocess.CREATE_NO_WINDOW
    return subprocess.Popen(
        argv,
        env=env,
        cwd=cwd,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
        creationflags=flags,
    )
