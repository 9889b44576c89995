"""Confining a `path` value, and spelling it for the child."""

import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from customtools_mcp.definitions.arguments import check_extension
from customtools_mcp.definitions.model import Parameter, Tool
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.definitions.values import brief
from customtools_mcp.paths import is_within
from customtools_mcp.policy.hidden import Visibility
from customtools_mcp.policy.path_guards import Protection, Secrecy
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.folders import Folders

# An option, a response file, an editor's +command, a home folder, a URL or host:path, or awk's name=value.
_MISREADABLE = re.compile(r"[-@+~]|[^/\\]*[:=]")
# A device, a data stream, a wildcard (which programs expand by themselves), or a name that Windows would quietly trim.
_NOT_A_WINDOWS_FILE = re.compile(
    r"""(?is)(?:con|prn|aux|nul|(?:com|lpt)[\d¹²³]|con(?:in|out)\$) *(?:\..*)?|.*[:*?<>"].*|(?!\.\.?\Z).*[. ]"""
)
# They change git's index, and never the path.
_INDEX_WRITERS = ("bundled:git-add", "bundled:git-unstage")
_SEPARATORS = os.sep + (os.altsep or "")


class OffLimits(NamedTuple):
    """The server's own files, which no call may change."""

    sources: Sources
    credential_files: Sequence[str]
    folders: Folders


class CheckedPath(NamedTuple):
    """Both are real but for the entry's last name, and both have passed the guards."""

    entry: str  # What `rm` would remove.
    target: str  # What that leads to.


class Confiner:
    """Checks the paths of one call, and creates nothing. A ValueError says why a path is refused."""

    def __init__(
        self,
        tool: Tool,
        workspace: Workspace,
        off_limits: OffLimits,
        environ: Mapping[str, str],
        visibility: Callable[[], Visibility],
        programs: Callable[[], Sequence[str]],
    ) -> None:
        self.checked: dict[str, CheckedPath] = {}  # By their spelling for the child.
        self._tool = tool
        self._workspace = workspace
        self._off_limits = off_limits
        self._environ = environ
        self._visibility = visibility
        self._programs = programs
        self._parents: dict[str, str] = {}  # A long array tends to have few folders.
        self._roots: dict[tuple[str, ...], list[str]] = {}

    def confine(self, value: str, parameter: Parameter) -> str:
        directory = self._directory
        if parameter.roots not in self._roots:
            self._roots[parameter.roots] = [directory, *map(self._workspace.boundary, parameter.roots)]
        roots = self._roots[parameter.roots]
        whole = os.path.join(directory, os.path.expanduser(value))
        if sys.platform == "win32":
            # git matches a wildcard against its own list of files, and never expands it.
            is_pattern = self._tool.executable == "bundled:git"
            _check_on_windows(re.sub(r"[*?]", "_", whole) if is_pattern else whole, roots)
        entry, target = self._resolve(whole)
        for path in {entry, target}:
            if not is_within(path, *roots):
                raise ValueError(f"must lie within {' or '.join(roots)}, and {brief(value)} leads outside")
            self._secrecy.check(path, roots)
            if not self._tool.read_only and self._tool.executable not in _INDEX_WRITERS:
                self._protection.check(path, roots)
        _check_existence(value, entry, target, parameter)
        check_extension(parameter, value, target)
        spelled = self._spelled(value, entry, parameter)
        self.checked[spelled] = CheckedPath(entry, target)
        return spelled

    def _spelled(self, value: str, entry: str, parameter: Parameter) -> str:
        # A final slash tells `mv` and `cp` that a folder is meant.
        means_folder = value.removesuffix(".").endswith(tuple(_SEPARATORS))
        ending = os.sep if means_folder and not entry.endswith(os.sep) else ""
        if parameter.absolute or not is_within(entry, self._directory):
            return entry + ending
        relative = entry[len(self._directory) :].lstrip(os.sep) or "."
        if _MISREADABLE.match(relative):
            relative = os.path.join(".", relative)
        return relative + ending

    @cached_property
    def _directory(self) -> str:
        return self._workspace.boundary(self._tool.folder)

    def _resolve(self, whole: str) -> tuple[str, str]:
        """Return the entry itself, which `rm` would remove, and what it leads to."""
        parent, name = os.path.split(whole.rstrip(_SEPARATORS))
        if name in ("", ".", ".."):
            folder = _real(whole)
            return folder, folder
        if parent not in self._parents:
            self._parents[parent] = _real(parent)
        entry = os.path.join(self._parents[parent], name)
        if sys.platform == "win32" or os.path.islink(entry):
            return entry, _real(entry)
        return entry, entry

    @cached_property
    def _secrecy(self) -> Secrecy:
        own = self._off_limits
        return Secrecy(own.folders.state, own.credential_files, self._visibility())

    @cached_property
    def _protection(self) -> Protection:
        own, workspace = self._off_limits, self._workspace.path
        return Protection(
            self._directory, workspace, own.sources, own.credential_files, self._environ, self._programs()
        )


def _check_existence(value: str, entry: str, target: str, parameter: Parameter) -> None:
    if parameter.must_not_exist and os.path.lexists(entry):
        raise ValueError(f"must not exist, and {brief(value)} does")
    if os.path.exists(target):
        if parameter.kind and os.path.isdir(target) != (parameter.kind == "directory"):
            raise ValueError(f"must be a {parameter.kind}, and {brief(value)} is not one")
    elif parameter.must_exist:
        raise ValueError(f"must exist, and {brief(value)} does not")


def _real(path: str) -> str:
    # realpath gives up at a symlink loop and then only tidies the rest, which may leave a link in it.
    resolved = os.path.realpath(path)
    if resolved != path and os.path.realpath(resolved) != resolved:
        raise ValueError("must not lead through a symlink loop")
    return resolved


def _check_on_windows(whole: str, roots: Sequence[str]) -> None:
    drive, rest = os.path.splitdrive(whole)
    # Merely resolving \\host\share would send the user's credentials to that host.
    drives = [os.path.normcase(os.path.splitdrive(root)[0]) for root in roots]
    if len(drive) > 2 and os.path.normcase(drive) not in drives:
        raise ValueError("must not be a network or device path")
    if any(_NOT_A_WINDOWS_FILE.fullmatch(name) for name in re.split(r"[/\\]", rest)):
        raise ValueError("must not name a device or a data stream, hold a wildcard, or end in a dot or a space")
