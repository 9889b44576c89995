"""What confinement a call is to have."""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.model import SandboxMode, Tool
from customtools_mcp.plans.hidden import usual_secrets
from customtools_mcp.plans.paths import Confiner, OffLimits
from customtools_mcp.plans.project_code import Reading
from customtools_mcp.plans.protected import steps_to
from customtools_mcp.plans.workspace import Workspace, is_within
from customtools_mcp.state.host import Host

if TYPE_CHECKING:
    from customtools_mcp.plans.plan import Invocation

EVERYWHERE = os.path.abspath(os.sep)
_TIGHTEST_FIRST: tuple[SandboxMode, ...] = ("workspace-write", "workspace-write-partial", "danger-full-access")


class Policy(NamedTuple):
    """Its paths stay unresolved, so that the sandbox can see a symlink that an earlier call may have planted."""

    mode: SandboxMode
    network: bool
    writable: tuple[str, ...]
    hidden: tuple[str, ...] = ()
    revealed: tuple[str, ...] = ()
    origin: Literal["tool", "shell", "inherit"] = "tool"
    workspace: str = ""
    exposed: tuple[str, ...] = ()  # Where this server's confined calls write, so where no program is to be trusted.
    programs: tuple[str, ...] = ()  # Those that other tools run unconfined.
    is_optional: bool = False  # With no back end, it may simply run.

    @property
    def may_ask(self) -> bool:
        """Whether a person may let the call run unconfined, where this can't be enforced."""
        return self.origin != "tool"


class Policies:
    def __init__(
        self, served: Mapping[str, Definition], workspace: Workspace, host: Host, off_limits: OffLimits
    ) -> None:
        self._served = served
        self._workspace = workspace
        self._host = host
        self._off_limits = off_limits
        self._safe_paths: dict[str, str] = {}

    def of(self, definition: Definition, invocation: "Invocation", env: Mapping[str, str]) -> Policy | None:
        """None is unconfined."""
        tool = definition.tool
        if self._shells and not definition.shell and self._inherits(definition, invocation, env):
            return self._inherited(tool)
        if _is_unconfined(tool):
            return None
        mode = "danger-full-access" if tool.sandbox == "inherit" else tool.sandbox
        return self._policy(mode, tool.network, self._writable(tool), [tool], "shell" if definition.shell else "tool")

    def safer_variables(self, definition: Definition, env: Mapping[str, str]) -> dict[str, str]:
        """For a tool that is unconfined by default: what it starts must not come from the shell either."""
        path = env.get("PATH")
        if not path or not self._shell_folders or definition.tool.stated_sandbox:
            return {}
        if path not in self._safe_paths:
            folders = filter(os.path.isabs, path.split(os.pathsep))
            self._safe_paths[path] = os.pathsep.join(each for each in folders if not self._is_exposed(each))
        return {"PATH": self._safe_paths[path] or os.defpath}

    def warning(self, definition: Definition, invocation: "Invocation", env: Mapping[str, str]) -> str | None:
        """How the mode that a tool states lets the shell out of its sandbox, if it does."""
        tool = definition.tool
        if definition.shell or tool.stated_sandbox in (None, "inherit") or not self._shell_folders:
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
            lambda: self._hidden_and_revealed([*self._all_shells, definition.tool]),
            lambda: self._programs,
        )

    def hidden(self, definition: Definition) -> tuple[str, ...]:
        """What a tool must not show the model, confined or not. The paths are resolved, and exist."""
        hidden, revealed = self._hidden_and_revealed([*self._all_shells, definition.tool])
        paths = dict.fromkeys(map(os.path.realpath, (*hidden, str(self._host.folders.state))))
        return tuple(path for path in paths if os.path.exists(path) and path not in map(os.path.realpath, revealed))

    def _inherits(self, definition: Definition, invocation: "Invocation", env: Mapping[str, str]) -> bool:
        tool = definition.tool
        if tool.stated_sandbox:
            return tool.sandbox == "inherit"
        return tool.interactive or self._exposed_code(definition, invocation, env) is not None

    def _inherited(self, tool: Tool) -> Policy:
        """No more than any one of the shells may do, and then what the tool itself states."""
        shells = self._shells
        mode = next(mode for mode in _TIGHTEST_FIRST if any(shell.sandbox == mode for shell in shells))
        is_stated = "network" in tool.model_fields_set
        network = tool.network if is_stated else all(shell.network for shell in shells)
        each = [self._writable(shell) for shell in shells if shell.sandbox != "danger-full-access"] or [(EVERYWHERE,)]
        shared = tuple(root for root in each[0] if all(root in roots for roots in each))
        writable = shared + self._absolute(tool.writable_roots)
        policy = self._policy(mode, network, writable, [*shells, tool], "inherit")
        return policy._replace(is_optional=bool(tool.stated_sandbox and tool.read_only and not is_stated))

    def _policy(
        self,
        mode: SandboxMode,
        network: bool,
        writable: tuple[str, ...],
        tools: list[Tool],
        origin: Literal["tool", "shell", "inherit"],
    ) -> Policy:
        if mode == "workspace-write-partial" and sys.platform != "win32":
            mode = "workspace-write"
        hidden, revealed = self._hidden_and_revealed(tools, usual=origin != "tool")
        # A tool that states a wide mode for a script in the shell's reach has chosen so, and `check` warns.
        guards_programs = mode.startswith("workspace-write") and (origin == "tool" or not self._shell_folders)
        programs = self._programs if guards_programs else ()
        return Policy(
            mode, network, writable, hidden, revealed, origin, self._workspace.path, self._all_writable, programs
        )

    def _hidden_and_revealed(self, tools: list[Tool], *, usual: bool = True) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The last tool is the one that runs. The shells before it reveal only what they all do."""
        *shells, tool = tools
        own = self._absolute(tool.hide)
        hidden = [*self._off_limits.credential_files, *own]
        revealed = list(self._absolute(tool.reveal))
        for shell in shells:
            hidden += self._absolute(shell.hide)
        if shells:
            shared = set.intersection(*(set(self._absolute(shell.reveal)) for shell in shells))
            revealed += sorted(shared - set(own))
        if usual:
            secrets, public = usual_secrets(self._host.environ)
            public = [path for path in public if not any(is_within(path, each) for each in hidden)]
            hidden += [path for path in secrets if not any(is_within(path, each) for each in revealed)]
            revealed += public
        return tuple(dict.fromkeys(hidden)), tuple(revealed)

    def _writable(self, tool: Tool) -> tuple[str, ...]:
        if tool.sandbox == "read-only":
            return ()
        if tool.sandbox in ("danger-full-access", "inherit"):
            return (EVERYWHERE,)
        return (self._workspace.boundary("."), *self._absolute(tool.writable_roots))

    def _absolute(self, paths: Iterable[str]) -> tuple[str, ...]:
        workspace = self._workspace.path
        return tuple(os.path.abspath(os.path.join(workspace, os.path.expanduser(path))) for path in paths)

    @cached_property
    def _all_shells(self) -> list[Tool]:
        return [definition.tool for definition in self._served.values() if definition.shell]

    @cached_property
    def _shells(self) -> list[Tool]:
        """Those that are confined, and can write the workspace."""
        confined = (shell for shell in self._all_shells if not _is_unconfined(shell))
        return [shell for shell in confined if shell.sandbox != "read-only" and self._workspace.is_boundary]

    @cached_property
    def _shell_folders(self) -> tuple[str, ...]:
        return self._folders_written_by(self._shells)

    @cached_property
    def _all_writable(self) -> tuple[str, ...]:
        return self._folders_written_by(definition.tool for definition in self._served.values())

    def _folders_written_by(self, tools: Iterable[Tool]) -> tuple[str, ...]:
        writers = [tool for tool in tools if tool.sandbox.startswith("workspace-write") and self._workspace.is_boundary]
        return tuple({os.path.realpath(root) for tool in writers for root in self._writable(tool)})

    def _is_exposed(self, path: str) -> bool:
        return any(is_within(step, folder) for step in steps_to(path) for folder in self._shell_folders)

    def _exposed_code(self, definition: Definition, invocation: "Invocation", env: Mapping[str, str]) -> str | None:
        if not self._shell_folders:
            return None
        reading = self._read(definition, invocation.argv, invocation.script, env)
        return next(filter(self._is_exposed, reading.paths), None)

    def _read(self, definition: Definition, argv: Sequence[str], script: str | None, env: Mapping[str, str]) -> Reading:
        tool = definition.tool
        cwd = self._workspace.resolve(tool.folder)
        if tool.mode == "cmd":  # It looks there first.
            env = {**env, "PATH": os.pathsep.join([cwd, env.get("PATH", "")])}
        reading = Reading(cwd, env)
        reading.paths += [script] if script else []
        if tool.approval_preview:  # It runs under the same policy, before anyone is asked.
            program, *arguments = tool.approval_preview
            reading.command([_located(program, definition), *arguments])
        if tool.command is None:
            reading.command(argv)
        else:
            reading.command(argv[:1])
            reading.source(tool.command if tool.mode == "bash" else tool.command.replace("\\", "/"))
        return reading

    @cached_property
    def _programs(self) -> tuple[str, ...]:
        """The programs and scripts that would run unconfined if a call replaced or planted them."""
        found: dict[str, None] = {}
        seen = set()
        for definition in self._served.values():
            tool = definition.tool
            if definition.shell or tool.sandbox != "danger-full-access":
                continue
            script = definition.beside_file(tool.script) if tool.script else None
            argv, env = _fixed_argv(definition, script), self._fixed_environment(definition)
            likeness = (argv, tool.command, tool.approval_preview, tool.folder, tool.stated_sandbox, env["PATH"])
            if likeness in seen:
                continue
            seen.add(likeness)
            reading = self._read(definition, argv, script, env)
            if any(map(os.path.isdir, reading.paths)):
                continue  # It runs whatever the project holds, and that is its purpose.
            paths = [*reading.paths, *(path for path in reading.looked_up if is_within(path, self._workspace.path))]
            found |= dict.fromkeys(path for path in paths if tool.stated_sandbox or not self._is_exposed(path))
        return tuple(found)

    def _fixed_environment(self, definition: Definition) -> dict[str, str]:
        env = {**self._host.environ, **definition.settings.env, **definition.tool.env}
        folders = [*map(self._workspace.resolve, definition.settings.path), env.get("PATH", os.defpath)]
        return env | {"PATH": os.pathsep.join(folders)}


def _is_unconfined(tool: Tool) -> bool:
    return tool.sandbox in ("danger-full-access", "inherit") and tool.network


def _located(program: str, definition: Definition) -> str:
    return definition.beside_file(program) if os.path.dirname(program) else program


def _fixed_argv(definition: Definition, script: str | None) -> tuple[str, ...]:
    """The start of every call's argv."""
    tool = definition.tool
    program = tool.executable or tool.interpreter or ("pwsh" if tool.mode == "powershell" else tool.mode)
    argv = [_located(program, definition)]
    argv += [script] if script else []
    for piece in tool.args:
        if piece.literal is None:
            break
        argv.append(piece.literal)
    return tuple(argv)
