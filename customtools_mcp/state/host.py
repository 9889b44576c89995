"""What a process inherits, as a value. A command reads it once; the daemon gets one from each client."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from customtools_mcp.state.folders import Folders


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


def _current_folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:  # It was deleted. The root is never taken for a workspace.
        return os.path.abspath(os.sep)
