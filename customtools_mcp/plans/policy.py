"""What confinement a call is to have."""

import os
import sys
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.model import SandboxMode, Tool
from customtools_mcp.plans import project_code
from customtools_mcp.plans.hidden import Visibility, with_usual_secrets
from customtools_mcp.plans.paths import Confiner, OffLimits
from customtools_mcp.plans.protected import steps_to
from customtools_mcp.plans.workspace import Workspace, is_within
from customtools_mcp.state.host import Host

if TYPE_CHECKING:
    from customtools_mcp.plans.plan import Invocation

Origin = Literal["tool", "shell", "inherit"]
Paths = tuple[str, ...]
Env = Mapping[str, str]

EVERYWHERE = os.path.abspath(os.sep)
_TIGHTEST_FIRST: list[SandboxMode] = ["workspace-write", "workspace-write-partial", "danger-full-access"]


class Policy(NamedTuple):
    """Its paths stay unresolved, so that the sandbox can see a symlink that was planted."""

    mode: SandboxMode
    network: bool
    writable: Paths
    hidden: Paths = ()
    revealed: Paths = ()
    origin: Origin = "tool"
    workspace: str = ""
    exposed: Paths = ()  # Where any of this server's confined calls may write.
    programs: Paths = ()  # Those that other tools run unconfined.
    only_reads: bool = False  # So the tool says.
    is_optional: bool = False  # With no back end, it may simply run.

    @property
    def may_ask(self) -> bool:
        """Whether a person may let the call run unconfined, where this can't be enforced."""
        return self.origin != "tool"


class Policies:
    def __init__(
        self,
        served: Mapping[str, Definition],
        workspace: Workspace,
        host: Host,
        off_limits: OffLimits,
    ) -> None:
        self._served = served
        self._workspace = workspace
        self._host = host
        self._off_limits = off_limits
        self._safe_paths: dict[str, str] = {}

    def of(self, definition: Definition, invocation: "Invocation", env: Env) -> Policy | None:
        """None is unconfined."""
        tool = definition.tool
        if self._shells and not definition.shell and self._inherits(definition, invocation, env):
            return self._completed(self._inherited(tool), [*self._shells, tool])
        if _is_unconfined(tool):
            return None
        mode = "danger-full-access" if tool.sandbox == "inherit" else tool.sandbox
        origin: Origin = "shell" if definition.shell else "tool"
        policy = Policy(mode, tool.network, self._writable(tool), origin=origin)
        return self._completed(policy, [tool])

    def safer_variables(self, definition: Definition, env: Env) -> dict[str, str]:
        """What a tool that is unconfined by default starts must not come from the shell either."""
        path = env.get("PATH")
        if not path or not self._shell_folders or definition.tool.stated_sandbox:
            return {}
        if path not in self._safe_paths:
            folders = filter(os.path.isabs, path.split(os.pathsep))
            safe = [folder for folder in folders if not self._is_exposed(folder)]
            self._safe_paths[path] = os.pathsep.join(safe) or os.defpath
        return {"PATH": self._safe_paths[path]}

    def warning(self, definition: Definition, invocation: "Invocation", env: Env) -> str | None:
        """How the mode that a tool states lets the shell out of its sandbox, if it does."""
        tool = definition.tool
        if definition.shell or tool.stated_sandbox in (None, "inherit"):
            return None
        code = self._exposed_code(definition, invocation, env)
        if code is None:
            return None
        if tool.sandbox == "danger-full-access":
            gain = "unconfined"
        elif tool.network and not all(shell.network for shell in self._shells):
            gain = "with the network"
        elif not all(map(self._is_exposed, self._writable(tool))):
            gain = "with more writable folders"
        else:
            return None
        advice = "Use `sandbox: inherit`, or move it out of the shell's reach."
        return f"the shell can change {code}, which {tool.name} then runs {gain}. {advice}"

    def confiner(self, definition: Definition) -> Confiner:
        return Confiner(
            definition.tool,
            self._workspace,
            self._off_limits,
            self._host.environ,
            lambda: self._visibility_to(definition.tool),
            lambda: self._programs,
        )

    def hidden(self, definition: Definition) -> Paths:
        """What a tool must not show the model, confined or not. These are resolved, and exist."""
        visibility = self._visibility_to(definition.tool)
        hidden = set(map(os.path.realpath, visibility.hidden))
        hidden -= set(map(os.path.realpath, visibility.revealed))
        hidden.add(os.path.realpath(self._host.folders.state))
        return tuple(sorted(filter(os.path.exists, hidden)))

    def _inherits(self, definition: Definition, invocation: "Invocation", env: Env) -> bool:
        tool = definition.tool
        if tool.stated_sandbox:
            return tool.sandbox == "inherit"
        return tool.interactive or self._exposed_code(definition, invocation, env) is not None

    def _inherited(self, tool: Tool) -> Policy:
        """No more than every one of the shells may do, and then what the tool itself states."""
        modes = {shell.sandbox for shell in self._shells}
        mode = next(mode for mode in _TIGHTEST_FIRST if mode in modes)
        states_network = "network" in tool.model_fields_set
        network = tool.network if states_network else all(shell.network for shell in self._shells)

        writable: Paths = (EVERYWHERE,)
        for roots in map(self._writable, self._shells):
            if writable == (EVERYWHERE,):
                writable = roots
            elif roots != (EVERYWHERE,):
                writable = tuple(root for root in writable if root in roots)
        writable += self._absolute(tool.writable_roots)

        is_optional = bool(tool.stated_sandbox and tool.read_only and not states_network)
        return Policy(mode, network, writable, origin="inherit", is_optional=is_optional)

    def _completed(self, policy: Policy, tools: list[Tool]) -> Policy:
        if policy.mode == "workspace-write-partial" and sys.platform != "win32":
            policy = policy._replace(mode="workspace-write")
        visibility = self._stated_visibility(tools)
        if policy.origin != "tool":
            visibility = with_usual_secrets(visibility, self._host.environ)
        # A script in the shell's reach runs confined, unless its author has chosen otherwise.
        is_as_the_shell = policy.origin != "tool" and self._shell_folders
        if policy.mode.startswith("workspace-write") and not is_as_the_shell:
            policy = policy._replace(programs=self._programs)
        return policy._replace(
            hidden=visibility.hidden,
            revealed=visibility.revealed,
            workspace=self._workspace.path,
            exposed=self._all_writable,
            only_reads=bool(tools[-1].read_only),
        )

    def _visibility_to(self, tool: Tool) -> Visibility:
        stated = self._stated_visibility([*self._all_shells, tool])
        return with_usual_secrets(stated, self._host.environ)

    def _stated_visibility(self, tools: list[Tool]) -> Visibility:
        """The last tool is the one that runs. The shells before it reveal only what they all do."""
        *shells, tool = tools
        hidden = list(self._off_limits.credential_files)
        for each in tools:
            hidden += self._absolute(each.hide)
        revealed = list(self._absolute(tool.reveal))
        if shells:
            shared = set.intersection(*(set(self._absolute(shell.reveal)) for shell in shells))
            revealed += sorted(shared.difference(self._absolute(tool.hide)))
        return Visibility(tuple(hidden), tuple(revealed))

    def _writable(self, tool: Tool) -> Paths:
        if tool.sandbox == "read-only":
            return ()
        if tool.sandbox in ("danger-full-access", "inherit"):
            return (EVERYWHERE,)
        return (self._workspace.boundary("."), *self._absolute(tool.writable_roots))

    def _absolute(self, paths: Iterable[str]) -> Paths:
        joined = (os.path.join(self._workspace.path, os.path.expanduser(path)) for path in paths)
        return tuple(map(os.path.abspath, joined))

    @cached_property
    def _all_shells(self) -> list[Tool]:
        return [definition.tool for definition in self._served.values() if definition.shell]

    @cached_property
    def _shells(self) -> list[Tool]:
        """Those that are confined, and can write the workspace."""
        if not self._workspace.is_boundary:
            return []
        writers = (shell for shell in self._all_shells if shell.sandbox != "read-only")
        return [shell for shell in writers if not _is_unconfined(shell)]

    @cached_property
    def _shell_folders(self) -> Paths:
        return self._folders_written_by(self._shells)

    @cached_property
    def _all_writable(self) -> Paths:
        return self._folders_written_by(definition.tool for definition in self._served.values())

    def _folders_written_by(self, tools: Iterable[Tool]) -> Paths:
        roots: set[str] = set()
        for tool in tools:
            if tool.sandbox.startswith("workspace-write") and self._workspace.is_boundary:
                roots.update(self._writable(tool))
        return tuple(map(os.path.realpath, roots))

    def _is_exposed(self, path: str) -> bool:
        return _leads_through(path, self._shell_folders)

    def _exposed_code(self, definition: Definition, invocation: "Invocation", env: Env) -> str | None:
        """Something that the call would run, and a shell can write."""
        if not self._shell_folders:
            return None
        cwd = self._workspace.resolve(definition.tool.folder)
        reading = project_code.read(definition, invocation.argv, cwd, env)
        return next(filter(self._is_exposed, reading.paths), None)

    @cached_property
    def _programs(self) -> Paths:
        """The programs and scripts that would run unconfined if a call replaced or planted them."""
        chosen: set[str] = set()
        by_default: set[str] = set()
        for definition in self._served.values():
            tool = definition.tool
            if tool.sandbox == "danger-full-access" and not definition.shell:
                files = project_code.fixed_files(definition, self._workspace, self._host.environ)
                gathered = chosen if tool.stated_sandbox else by_default
                gathered.update(files)
        programs = chosen | {path for path in by_default if not self._is_exposed(path)}
        reach = self._reach()
        return tuple(sorted(path for path in programs if _leads_through(path, reach)))

    def _reach(self) -> set[str]:
        """Every folder that a sandbox or a `path` value opens."""
        folders = {"."}
        for definition in self._served.values():
            folders.add(definition.tool.folder)
            for parameter in definition.tool.parameters.values():
                folders.update(parameter.roots)
        return {*map(self._workspace.resolve, folders), *self._all_writable}


def _is_unconfined(tool: Tool) -> bool:
    return tool.sandbox in ("danger-full-access", "inherit") and tool.network


def _leads_through(path: str, folders: Iterable[str]) -> bool:
    return any(is_within(step, folder) for step in steps_to(path) for folder in folders)
