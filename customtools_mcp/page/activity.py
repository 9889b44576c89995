"""What lies outside a draft: the other files' tools, and what running servers have made of its own."""

from collections.abc import Collection
from itertools import islice
from pathlib import Path
from typing import Any

from customtools_mcp.catalog.acceptance import Acceptance
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.shells import SHELLS
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.history import recent_calls
from customtools_mcp.state.servers import running_servers

_CALLS_SHOWN = 5
_CALLS_SEARCHED = 2000
_FILTERED_KEYS = {"title", "description", "executable", "mode"}


class Waiting:
    """The changes that nobody has accepted yet. Only a change to the files can add to them."""

    def __init__(self, folders: Folders) -> None:
        self._folders = folders
        self._settled: Snapshot | None = None  # The last in which nothing waited.

    def changes(self, snapshot: Snapshot) -> list[dict[str, str]]:
        if snapshot is self._settled:
            return []
        changes = Acceptance.as_served(snapshot, self._folders).waiting()
        if not changes:
            self._settled = snapshot
        return [{"subject": change.version.subject, "change": change.describe()} for change in changes]


def troubled_tools(file: Path, folders: Folders) -> list[dict[str, Any]]:
    """Those of this file that some server keeps on a last good version, has suspended or can't serve."""
    troubled = []
    for server in running_servers(folders, wait=False):
        troubled += [each for each in server["troubled"] if Path(each["file"]).resolve() == file.resolve()]
    return troubled


def tools_outside(file: Path, snapshot: Snapshot) -> list[dict[str, Any]]:
    """The other files' tools, with the keys that the page's filter reads."""
    tools = []
    for name, entry in snapshot.entries.items():
        if entry.file == file or name in SHELLS:
            continue
        tool = {"file": str(entry.file), "name": name}
        if entry.last_good:
            tool |= entry.last_good.tool.model_dump(include=_FILTERED_KEYS, exclude_defaults=True)
        tools.append(tool)
    return tools


def latest_calls(names: Collection[str], folders: Folders) -> list[dict[str, Any]]:
    """A few for each of these tools, newest first."""
    if not names:
        return []
    calls = list(islice(recent_calls(folders), _CALLS_SEARCHED))
    latest = []
    for name in set(names):
        latest += [call for call in calls if call["tool"] == name][:_CALLS_SHOWN]
    return latest
