"""Ending a server's or a daemon's process by signal, from outside it."""

from contextlib import suppress

import psutil

from customtools_mcp.polling import polls

_PATIENCE_SECONDS = 5


def end_process(process: psutil.Process) -> bool:
    """Ask a process to end, kill it if it doesn't, and return whether it has ended.

    This raises psutil.AccessDenied if the user may not signal it.
    """
    try:
        for end in (process.terminate, process.kill):
            end()
            with suppress(psutil.Error):
                process.resume()  # A suspended one can then give its programs their grace.
            for _ in polls(_PATIENCE_SECONDS):
                if not process.is_running() or process.status() == psutil.STATUS_ZOMBIE:
                    return True
    except psutil.NoSuchProcess:
        return True
    return False
