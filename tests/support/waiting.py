"""Waiting on a condition, never on the clock."""

import time

import psutil

PATIENCE_SECONDS = 30


def eventually(condition, what="the condition"):
    """The first true value of `condition`."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def pid_in(file):
    """The id that a program writes to `file` once it is ready."""
    return int(eventually(lambda: file.exists() and file.read_text().strip(), f"a process id in {file.name}"))
