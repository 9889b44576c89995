"""Confining a `path` value, and spelling it for the child."""

import os
import re
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from customtools_mcp.definitions.model import Parameter, Tool
from customtools_mcp.definitions.sources import Sources, is_definitions_name, links_and_target
from customtools_mcp.definitions.values import brief
from customtools_mcp.plans.workspace import Workspace, is_within
from customtools_mcp.state.folders import Folders

# An option, a response file, an editor's +command, a home folder, a URL or host:path, or awk's name=value.
_MISREADABLE = re.compile(r"[-@+~]|[^/\\]*[:=]")
# A device, a data stream, a wildcard (which programs expand by themselves), or a name that Windows would quietly trim.
_NOT_A_WINDOWS_FILE = re.compile(
    r"""(?is)(?:con|prn|aux|nul|(?:com|lpt)[\d¹²³]|con(?:in|out)\$) *(?:\..*)?|.*[:*?<>"].*|(?!\.\.?\Z).*[. ]"""
)


class OffLimits(NamedTuple):
    """The server's own files, which no call may change."""

    sources: Sources
    credential_files: Sequence[str]
    folders: Folders


class Confiner:
    """Checks the paths of one call. A ValueError says why a path is refused."""

    def __init__(self, tool: Tool, workspace: Workspace, off_limits: OffLimits) -> None:
        self._tool = tool
        self._workspace = workspace
        self._off_limits = off_limits
        self._parents: dict[str, str] = {}  # A long array tends to have few folders.
        self._roots: dict[tuple[str, ...], list[str]] = {}

    def confine(self, value: str, parameter: Parameter) -> str:
        directory = self._directory
        if parameter.roots not in self._roots:
            self._roots[parameter.roots] = [directory, *map(self._workspace.boundary, parameter.roots)]
        roots = self._roots[parameter.roots]
        whole = os.path.join(directory, os.path.expanduser(value))
        if sys.platform == "win32":
            _check_on_windows(whole, roots)
        entry, target = self._resolve(whole)
        for path in {entry, target}:
            if not any(is_within(path, root) for root in roots):
                raise ValueError(f"must lie within {' or '.join(roots)}, and {brief(value)} leads outside")
            self._refuse_own_files(path, directory)
        if os.path.exists(target):
            if parameter.kind and os.path.isdir(target) != (parameter.kind == "directory"):
                raise ValueError(f"must be a {parameter.kind}, and {brief(value)} is not one")
        elif parameter.must_exist:
            raise ValueError(f"must exist, and {brief(value)} does not")
        if parameter.absolute or not is_within(entry, directory):
            return entry
        relative = entry[len(directory) :].lstrip(os.sep) or "."
        return os.path.join(".", relative) if _MISREADABLE.match(relative) else relative

    @cached_property
    def _directory(self) -> str:
        return self._workspace.boundary(self._tool.folder)

    def _resolve(self, whole: str) -> tuple[str, str]:
        """The entry itself, which `rm` would remove, and what it leads to."""
        parent, name = os.path.split(whole.rstrip(os.sep + (os.altsep or "")))
        if name in ("", ".", ".."):
            return (_real(whole),) * 2
        if parent not in self._parents:
            self._parents[parent] = _real(parent)
        entry = os.path.join(self._parents[parent], name)
        return entry, _real(entry) if sys.platform == "win32" or os.path.islink(entry) else entry

    def _refuse_own_files(self, path: str, directory: str) -> None:
        folded = path.casefold()  # Many file systems ignore case, and refusing a namesake does no harm.
        if is_within(folded, self._state):
            raise ValueError("must not name this server's state")
        kind = self._own_files.get(folded) or self._own_files.get(_identity(path))
        parent, name = os.path.split(folded)
        if parent in self._config_folders and is_definitions_name(name):
            kind = "a definitions file"
        if folded in self._config_folders and path != directory:
            kind = "a folder of definitions"
        if kind:
            raise ValueError(f"must not name {kind}")

    @cached_property
    def _state(self) -> str:
        return os.path.realpath(self._off_limits.folders.state).casefold()

    @cached_property
    def _config_folders(self) -> set[str]:
        paths = () if self._tool.read_only else self._off_limits.sources.paths
        return {os.path.realpath(path).casefold() for path in paths if path.is_dir()}

    @cached_property
    def _own_files(self) -> dict[object, str]:
        """By each path that leads to one, and by identity for the sake of hard links."""
        files = dict.fromkeys(() if self._tool.read_only else self._off_limits.sources.files(), "a definitions file")
        files |= dict.fromkeys(map(Path, self._off_limits.credential_files), "the credentials file")
        known: dict[object, str] = {}
        for file, kind in files.items():
            known |= {str(step).casefold(): kind for step in links_and_target(file) if not step.is_dir()}
            if identity := _identity(str(file)):
                known[identity] = kind
        return known


def _real(path: str) -> str:
    # realpath gives up at a symlink loop and then only tidies the rest, which may leave a link in it.
    resolved = os.path.realpath(path)
    if os.path.realpath(resolved) != resolved:
        raise ValueError("must not lead through a symlink loop")
    return resolved


def _identity(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if status.st_ino else None


def _check_on_windows(whole: str, roots: Sequence[str]) -> None:
    drive, rest = os.path.splitdrive(whole)
    # Merely resolving \\host\share would send the user's credentials to that host.
    if len(drive) > 2 and not any(os.path.normcase(drive) == os.path.normcase(os.path.splitdrive(r)[0]) for r in roots):
        raise ValueError("must not be a network or device path")
    if any(_NOT_A_WINDOWS_FILE.fullmatch(name) for name in re.split(r"[/\\]", rest)):
        raise ValueError("must not name a device or a data stream, hold a wildcard, or end in a dot or a space")
