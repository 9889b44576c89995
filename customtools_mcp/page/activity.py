"""What running servers have made of the tools."""

from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Any

from customtools_mcp.state.folders import Folders
from customtools_mcp.state.history import recent_calls
from customtools_mcp.state.servers import running_servers

_CALLS_SHOWN = 5
_CALLS_SEARCHED = 2000


def troubled_tools(file: Path, folders: Folders) -> list[dict[str, Any]]:
    """Those of this file that some server keeps on a last good version, has suspended or can't serve."""
    troubled = (each for server in running_servers(folders, wait=False) for each in server["troubled"])
    return [each for each in troubled if Path(each["file"]).resolve() == file.resolve()]


def latest_calls(names: Collection[str], folders: Folders) -> list[dict[str, Any]]:
    """A few for each of these tools, newest first."""
    calls = list(islice(recent_calls(folders), _CALLS_SEARCHED if names else 0))
    return [call for name in set(names) for call in [each for each in calls if each["tool"] == name][:_CALLS_SHOWN]]
