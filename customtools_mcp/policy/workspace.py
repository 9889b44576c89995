"""The folder that tools work in."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from customtools_mcp.failures import Code, Failure
from customtools_mcp.paths import is_within
from customtools_mcp.state.host import Host


class Workspace(NamedTuple):
    path: str
    is_boundary: bool = True

    @classmethod
    def choose(cls, given: Path | None, host: Host) -> "Workspace":
        path = os.path.realpath(os.path.join(host.cwd, given or ""))
        return cls(path, given is not None or not _is_where_desktop_clients_start(path, host))

    def resolve(self, path: str) -> str:
        return self.path if path == "." else os.path.realpath(os.path.join(self.path, os.path.expanduser(path)))

    def boundary(self, path: str) -> str:
        """Resolve a folder that is to confine something."""
        if not self.is_boundary and not os.path.isabs(os.path.expanduser(path)):
            message = f"the server was started in {self.path}, which is too wide to confine this tool to"
            raise Failure(Code.CWD_UNAVAILABLE, message, "Ask the user to pass --workspace DIR to the server.")
        return self.resolve(path)


def _is_where_desktop_clients_start(path: str, host: Host) -> bool:
    if sys.platform == "win32" and is_within(path, host.environ.get("SYSTEMROOT", r"C:\Windows")):
        return True
    return path == os.path.dirname(path) or is_within(os.path.realpath(os.path.expanduser("~")), path)
