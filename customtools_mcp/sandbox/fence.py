"""Exactly what a confined program may read and write."""

import os
import sys
from collections.abc import Iterable
from typing import Literal, NamedTuple

import customtools_mcp
from customtools_mcp.paths import is_inside
from customtools_mcp.policy.confinement import Policy
from customtools_mcp.policy.repositories import Repository

Access = Literal["write", "read", "none"]

# What the server, and the programs that it brings, are made of.
INSTALLATION = set(map(os.path.realpath, (sys.prefix, sys.base_prefix, *customtools_mcp.__path__)))


class Unenforceable(Exception):
    """Why a policy can't be held here."""


class Launcher(NamedTuple):
    """What passed the self-test for a client, and how well."""

    program: str = ""
    nsenter: str = ""  # Linux: with this, the calls that have no network share a loopback.
    partial_because: str = ""  # Linux: why only the protected paths that exist are protected.


class Fence(NamedTuple):
    """All paths are real."""

    writable: tuple[str, ...]
    network: bool
    frozen: tuple[str, ...] = ()  # Within the writable folders: what exists, and must not change.
    reserved: tuple[str, ...] = ()  # The same for what no mount covers: symlinks and missing paths.
    pinned: tuple[str, ...] = ()  # Folders above those, which must stay. Outermost first.
    hidden: tuple[str, ...] = ()  # Not even readable.
    revealed: tuple[str, ...] = ()  # Readable after all.
    opened: tuple[str, ...] = ()  # Protected, but named as writable.
    watched: tuple[str, ...] = ()  # The writable folders in which a protected name is refused.
    shallow: tuple[str, ...] = ()  # Those of them that are no project, where only two levels count.
    needed: tuple[str, ...] = ()  # To stay readable, wherever they lie.
    cache: str = ""  # Writable too.
    home: str = ""
    repository: Repository | None = None  # The workspace's own.
    may_add_worktrees: bool = True  # Not if git runs files of the work tree, bare in a new one.
    policy: Policy = Policy("read-only", True, ())
    launcher: Launcher = Launcher()
    open_ports: tuple[int, ...] = ()  # macOS: those of the loopback that it may connect to.

    @property
    def has_proxy(self) -> bool:
        """Whether it lacks the whole network, and has a loopback on which to meet the proxy."""
        return not self.network and (sys.platform == "darwin" or bool(self.launcher.nsenter))

    @property
    def listed_ports(self) -> set[int]:
        """The ports of the person's own services that it may reach."""
        return {port for rule in self.policy.hosts if rule.is_local for port in rule.ports}

    @property
    def is_gated(self) -> bool:
        """Whether, on Linux, the program runs under the gate."""
        return bool(self.watched) and not self.launcher.partial_because

    def layers(self, shown: Iterable[str] = ()) -> list[tuple[str, Access]]:
        """Each overrides those before it. `shown` are the folders of a call's private files."""
        access: dict[str, Access] = dict.fromkeys(filter(None, (*self.writable, self.cache)), "write")
        for path in self.opened:
            if is_inside(path, self.frozen) and os.path.exists(path):
                access[path] = "write"
        access |= {path: "read" for path in self.frozen if not is_inside(path, self.hidden)}
        access |= dict.fromkeys(self.hidden, "none")
        for path in (*self.revealed, *map(os.path.realpath, shown)):
            if is_inside(path, self.hidden) or not is_inside(path, self.writable):
                access.setdefault(path, "read")
        return sorted(access.items())
