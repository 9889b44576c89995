"""Decides which sandbox a call runs in."""

import os
import sys
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.hosts import HostRule
from customtools_mcp.definitions.model import Execution, SandboxMode, Tool
from customtools_mcp.paths import leads_through
from customtools_mcp.policy.hidden import UsualSecrets, Visibility
from customtools_mcp.policy.path_values import Confiner, OffLimits
from customtools_mcp.policy.programs import declared_files, files_of, search_path
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.host import Host

# "tool" states a mode of its own, "inherit" states that word, and "default" inherits unasked.
Origin = Literal["tool", "shell", "inherit", "default"]
Paths = tuple[str, ...]

EVERYWHERE = os.path.abspath(os.sep)
_TIGHTEST_FIRST: list[SandboxMode] = [
    "read-only",
    "workspace-write",
    "workspace-write-partial",
    "danger-full-access",
]


class Policy(NamedTuple):
    """What a confined call may do. Its paths are unresolved, so that a planted symlink shows."""

    mode: SandboxMode
    network: bool  # The whole of it. Without that, a call has its `hosts`.
    writable: Paths
    hidden: Paths = ()
    revealed: Paths = ()
    origin: Origin = "tool"
    workspace: str = ""
    exposed: Paths = ()  # Where any of this server's confined calls may write.
    programs: Paths = ()  # Those that other tools run unconfined.
    hosts: tuple[HostRule, ...] = ()
    open_loopback: bool = False  # macOS: every port on localhost, and not only the listed ones.

    @property
    def may_ask(self) -> bool:
        """Whether a person may let the call run unconfined, where this can't be enforced."""
        return self.origin != "tool"


class ServerSandbox(NamedTuple):
    """What the definitions say of the server's one sandbox."""

    settings: Execution  # The top-level `sandbox`, with its defaults filled in.
    files: Collection[Path]  # Those that state it.
    shells: Sequence[Execution]  # With their own keys on top. A faulty shell is here too.


class Policies:
    """Gives each tool of one snapshot its policy, for one workspace and one client."""

    def __init__(
        self,
        definitions: Sequence[Definition],
        sandbox: ServerSandbox,
        workspace: Workspace,
        host: Host,
        off_limits: OffLimits,
    ) -> None:
        self._definitions = definitions
        self._sandbox = sandbox
        self._workspace = workspace
        self._host = host
        self._off_limits = off_limits
        self._safe_paths: dict[str, str] = {}

    def of(self, definition: Definition, usual: UsualSecrets | None = None) -> Policy | None:
        """Return the policy for a call, or None if it is unconfined."""
        mode = self.mode_of(definition)
        if mode is None:
            return None
        tool = definition.tool
        if self._inherits(definition):
            return self._completed(self._inherited(tool, mode), self._parents, tool, usual)
        origin: Origin = "shell" if definition.shell else "tool"
        policy = Policy(mode, tool.has_whole_network, self._writable(tool), origin=origin)
        return self._completed(policy, [], tool, usual)

    def mode_of(self, definition: Definition) -> SandboxMode | None:
        """Return the mode that a tool runs under, or None if it is unconfined."""
        tool = definition.tool
        if self._inherits(definition):
            modes = {parent.sandbox for parent in self._parents}
            return next(mode for mode in _TIGHTEST_FIRST if mode in modes)
        if _is_unconfined(tool):
            return None
        return "danger-full-access" if tool.sandbox == "inherit" else tool.sandbox

    def hosts_of(self, definition: Definition) -> tuple[HostRule, ...]:
        """Return the hosts that a tool is kept to. Empty for the whole network, as for none."""
        return _shared_hosts(_deciding("network", self._parents_of(definition), definition.tool))

    def inherited_by(self, definition: Definition) -> list[dict[str, object]]:
        """Return the keys that a tool takes from the server's sandbox, for seeing a change."""
        keys = {"sandbox", "writable_roots", "hide", "reveal"}
        keys |= {"network", "open_loopback"} - definition.tool.model_fields_set
        inherited = []
        for parent in self._parents_of(definition):
            values = parent.model_dump(include=keys)
            if values not in inherited:  # A second shell like the first changes nothing.
                inherited.append(values)
        return inherited

    def may_look_in(self, definition: Definition, folder: str) -> bool:
        """Whether a tool's program may come from this folder."""
        return not (self._must_avoid_exposed(definition) and leads_through(folder, self._exposed))

    def safe_path(self, definition: Definition, path: str) -> str:
        """Return PATH without the folders that this tool's program may not come from."""
        return self._without_exposed(path) if self._must_avoid_exposed(definition) else path

    def credential_env(self, definition: Definition) -> dict[str, str]:
        """Return the environment in which the program of a secret's command is looked up."""
        env = self._lookup_env(definition)
        return {**env, "PATH": self._without_exposed(env["PATH"])}

    def _lookup_env(self, definition: Definition) -> dict[str, str]:
        env = {**self._host.environ, **definition.settings.env, **definition.tool.env}
        in_front = map(self._workspace.resolve, definition.settings.path)
        return {**env, "PATH": os.pathsep.join([*in_front, env.get("PATH", os.defpath)])}

    def _without_exposed(self, path: str) -> str:
        if path not in self._safe_paths:
            folders = search_path({"PATH": path})
            safe = [folder for folder in folders if not leads_through(folder, self._exposed)]
            self._safe_paths[path] = os.pathsep.join(safe) or os.defpath
        return self._safe_paths[path]

    def usual_secrets(self) -> UsualSecrets:
        """Return a look that one call's policy and confiner can share."""
        return UsualSecrets(self._host.environ)

    def confiner(self, definition: Definition, usual: UsualSecrets | None = None) -> Confiner:
        return Confiner(
            definition.tool,
            self._workspace,
            self._off_limits,
            self._host.environ,
            lambda: self._visibility_to(definition.tool, usual),
            lambda: self._programs,
        )

    def hidden(self, definition: Definition) -> Paths:
        """Return the real, existing paths that a tool must not show the model, confined or not."""
        visibility = self._visibility_to(definition.tool)
        hidden = set(map(os.path.realpath, visibility.hidden))
        hidden -= set(map(os.path.realpath, visibility.revealed))
        hidden.add(os.path.realpath(self._host.folders.state))
        return tuple(sorted(filter(os.path.exists, hidden)))

    def _inherits(self, definition: Definition) -> bool:
        """The one rule for who inherits. A sandbox that is off leaves nothing to inherit."""
        if definition.shell or all(map(_is_unconfined, self._parents)):
            return False
        if definition.tool.stated_sandbox:
            return definition.tool.sandbox == "inherit"
        return definition.file in self._sandbox.files or bool(self._confined_shells)

    def _parents_of(self, definition: Definition) -> list[Execution]:
        return self._parents if self._inherits(definition) else []

    @cached_property
    def _confined_shells(self) -> list[Execution]:
        if not self._workspace.is_boundary:  # No shell can write in a workspace that is too wide.
            return []
        return [shell for shell in self._sandbox.shells if not _is_unconfined(shell)]

    @cached_property
    def _parents(self) -> list[Execution]:
        """What a tool inherits from: the confined shells that can write, or else the setting."""
        writers = [shell for shell in self._confined_shells if shell.sandbox != "read-only"]
        return writers or [self._sandbox.settings]

    def _inherited(self, tool: Tool, mode: SandboxMode) -> Policy:
        """Allow what all of the parents allow, and then apply the tool's own keys."""
        network = all(each.has_whole_network for each in _deciding("network", self._parents, tool))
        writable = self._inherited_roots(tool)
        return Policy(mode, network, writable, origin="inherit" if tool.stated_sandbox else "default")

    def _inherited_roots(self, tool: Tool) -> Paths:
        shared: Paths = (EVERYWHERE,)
        for roots in map(self._writable, self._parents):
            if shared == (EVERYWHERE,):
                shared = roots
            elif roots != (EVERYWHERE,):
                shared = tuple(root for root in shared if root in roots)
        if not shared:  # `writableRoots` opens nothing under `read-only`.
            return ()
        return shared + self._absolute(tool.writable_roots)

    def _completed(
        self, policy: Policy, parents: Sequence[Execution], tool: Tool, usual: UsualSecrets | None
    ) -> Policy:
        if policy.mode == "workspace-write-partial" and sys.platform != "win32":
            policy = policy._replace(mode="workspace-write")
        if policy.mode.startswith("workspace-write"):
            policy = policy._replace(programs=self._programs)
        if not policy.network:
            loopbacks = [each.open_loopback for each in _deciding("open_loopback", parents, tool)]
            hosts = _shared_hosts(_deciding("network", parents, tool))
            policy = policy._replace(hosts=hosts, open_loopback=all(loopbacks))
        visibility = self._stated_visibility(parents, tool)
        if policy.origin != "tool":
            visibility = (usual or self.usual_secrets()).added_to(visibility)
        return policy._replace(
            hidden=visibility.hidden,
            revealed=visibility.revealed,
            workspace=self._workspace.path,
            exposed=self._exposed,
        )

    def _visibility_to(self, tool: Tool, usual: UsualSecrets | None = None) -> Visibility:
        parents = self._sandbox.shells or [self._sandbox.settings]
        stated = self._stated_visibility(parents, tool)
        return (usual or self.usual_secrets()).added_to(stated)

    def _stated_visibility(self, parents: Sequence[Execution], tool: Tool) -> Visibility:
        """Hide what any of them hides. Reveal what the tool does, or all of its parents do."""
        hidden = list(self._off_limits.credential_files)
        for each in [*parents, tool]:
            hidden += self._absolute(each.hide)
        revealed = list(self._absolute(tool.reveal))
        if parents:
            by_parent = [set(self._absolute(parent.reveal)) for parent in parents]
            shared = set.intersection(*by_parent)
            revealed += sorted(shared.difference(self._absolute(tool.hide)))
        return Visibility(tuple(hidden), tuple(revealed))

    def _writable(self, execution: Execution) -> Paths:
        if execution.sandbox == "read-only":
            return ()
        if execution.sandbox in ("danger-full-access", "inherit"):
            return (EVERYWHERE,)
        return (self._workspace.boundary("."), *self._absolute(execution.writable_roots))

    def _absolute(self, paths: Iterable[str]) -> Paths:
        joined = (os.path.join(self._workspace.path, os.path.expanduser(path)) for path in paths)
        return tuple(map(os.path.abspath, joined))

    def _writes_anywhere(self, definition: Definition) -> bool:
        """Whether this is a declared tool that no sandbox keeps from writing."""
        if definition.shell or self._inherits(definition):
            return False
        return definition.tool.sandbox in ("danger-full-access", "inherit")

    def _must_avoid_exposed(self, definition: Definition) -> bool:
        return bool(self._exposed) and self._writes_anywhere(definition)

    @cached_property
    def _exposed(self) -> Paths:
        """The real folders that some confined call of this server can write."""
        if not self._workspace.is_boundary:
            return ()
        roots: set[str] = set()
        for shell in self._sandbox.shells:
            roots.update(self._writable(shell))
        for definition in self._definitions:
            if self._inherits(definition):
                roots.update(self._inherited_roots(definition.tool))
            else:
                roots.update(self._writable(definition.tool))
        roots.discard(EVERYWHERE)
        return tuple(map(os.path.realpath, roots))

    @cached_property
    def _programs(self) -> Paths:
        """The programs and scripts that would run unconfined if a call replaced or planted them."""
        files: set[str] = set()
        for definition in filter(self._writes_anywhere, self._definitions):
            env = self._lookup_env(definition)
            env["PATH"] = self.safe_path(definition, env["PATH"])
            files.update(declared_files(definition, env, self._workspace.path))
        for definition in self._definitions:
            for credential in definition.tool.credentials:
                for program in credential.command[:1]:
                    env = self.credential_env(definition)
                    files.update(files_of(program, definition, env, self._workspace.path))
        reach = self._reach()
        return tuple(sorted(file for file in files if leads_through(file, reach)))

    def _reach(self) -> set[str]:
        """Return every folder that a sandbox or a `path` value opens."""
        folders = {"."}
        for definition in self._definitions:
            folders.add(definition.tool.folder)
            for parameter in definition.tool.parameters.values():
                folders.update(parameter.roots)
        return {*map(self._workspace.resolve, folders), *self._exposed}


def _is_unconfined(execution: Execution) -> bool:
    return execution.sandbox in ("danger-full-access", "inherit") and execution.has_whole_network


def _deciding(key: str, parents: Sequence[Execution], tool: Tool) -> Sequence[Execution]:
    """Return whose value of a key counts. A tool's own replaces what it would inherit."""
    return [tool] if key in tool.model_fields_set or not parents else parents


def _shared_hosts(executions: Sequence[Execution]) -> tuple[HostRule, ...]:
    """Return the entries that stand in every list. The whole network rules none out."""
    lists = [each.hosts for each in executions if not each.has_whole_network]
    if not lists:
        return ()
    return tuple(host for host in lists[0] if all(host in hosts for hosts in lists))
