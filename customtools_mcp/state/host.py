"""What a process inherits. A command reads it once; the daemon gets one from each client."""

import os
import sys
from collections.abc import Mapping
from typing import NamedTuple

from customtools_mcp.state.folders import TEMP, Folders


class Host(NamedTuple):
    environ: Mapping[str, str]
    cwd: str
    umask: int
    folders: Folders

    @classmethod
    def current(cls) -> "Host":
        umask = os.umask(0o077)  # It can only be read by setting it.
        os.umask(umask)
        return cls(dict(os.environ), _current_folder(), umask, Folders.current())

    def temp_folder(self) -> str:
        """Return the first temp folder of this client's that can be written just now.

        `tempfile` would read this process's own environment, and only once.
        """
        candidates = [self.environ.get(name) for name in ("TMPDIR", "TEMP", "TMP")]
        if sys.platform != "win32":
            candidates += ["/tmp", "/var/tmp"]
        for candidate in filter(None, candidates):
            folder = os.path.join(self.cwd, candidate)
            if os.path.isdir(folder) and os.access(folder, os.W_OK | os.X_OK):
                return folder
        return str(self.folders.private(TEMP))


def _current_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:  # It was deleted. The root is never taken for a workspace.
        return os.path.abspath(os.sep)
