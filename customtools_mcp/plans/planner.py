"""From a definition and a call's arguments to a Plan."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from customtools_mcp.definitions.arguments import (
    RUN_IN_BACKGROUND,
    check_not_pattern,
    parameters_of,
    read_arguments,
    refuse_if_any,
)
from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.model import Choice, Tool
from customtools_mcp.definitions.values import Value
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans import conditions
from customtools_mcp.plans.environment import Inheritance, spelled
from customtools_mcp.plans.filling import Filled, fill
from customtools_mcp.plans.modes import MODES, cmd
from customtools_mcp.plans.plan import FILE_TOOLS, CredentialCommand, Invocation, Plan
from customtools_mcp.plans.shell_calls import specialise
from customtools_mcp.policy.confinement import Policies
from customtools_mcp.policy.path_values import OffLimits
from customtools_mcp.policy.programs import TOOLKIT_PREFIXES, NotFound, is_installed, locate, places_of
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.host import Host

_NOT_FROM_THE_SANDBOX = (
    "An unconfined tool doesn't look in folders that the sandbox can write. "
    "Install the program elsewhere, give its path as `executable`, or set `sandbox: inherit`."
)
_NO_CREDENTIAL_PROGRAM = (
    "It prints one of this tool's secrets, so it is not looked for in folders that the sandbox "
    "can write. Ask the user to install it, or to give its path in `command`."
)


@dataclass
class _Environment:
    whole: dict[str, str]
    withheld: tuple[str, ...]
    stated: dict[str, str] = field(default_factory=dict)  # The part that the definition and the call set.
    is_path_cut: bool = False  # Whether PATH has lost folders that the sandbox can write.

    def set(self, variables: Mapping[str, str | None]) -> None:
        for name, value in variables.items():
            if value is None:
                self.whole.pop(spelled(name), None)
                self.stated.pop(spelled(name), None)
            else:
                self.whole[spelled(name)] = self.stated[spelled(name)] = value


class Planner:
    def __init__(
        self,
        workspace: Workspace,
        host: Host,
        off_limits: OffLimits,
        policies: Policies,
        credential_refs: Iterable[str],
    ) -> None:
        self.policies = policies
        self.workspace = workspace
        self.off_limits = off_limits
        self._inheritance = Inheritance(host.environ, credential_refs, workspace)

    def plan(self, definition: Definition, arguments: Mapping[str, object]) -> Plan:
        values, faults = read_arguments(parameters_of(definition.tool), arguments)
        escalation = None
        if definition.shell:
            refuse_if_any(faults)
            definition, escalation = specialise(definition, values)

        cwd = base = self.workspace.resolve(definition.tool.folder)
        if not os.path.isdir(base):
            raise Failure(Code.CWD_UNAVAILABLE, f"there is no folder {base} to run in")
        passed, choice = values, definition.tool.cwd
        if isinstance(choice, Choice) and choice.arg in values:
            cwd = self._picked_folder(definition, choice.arg, values[choice.arg], faults)
            # Paths are now relative to that folder, its own included.
            definition = _changed(definition, cwd=cwd)
            passed = {**values, choice.arg: "."}

        tool = definition.tool
        usual_secrets = self.policies.usual_secrets()
        confiner = self.policies.confiner(definition, usual_secrets)
        filled = fill(definition.slots, tool.parameters, passed, confiner.confine)
        refuse_if_any(faults + filled.faults)
        needs_approval = conditions.needs_approval(definition, passed, cwd, base)

        environment = self._environment(definition)
        invocation = self._invoke(definition, filled.argv, cwd, environment)
        cmd.check_directory(invocation, cwd)
        environment.set(filled.variables)
        environment.set(invocation.variables)

        wants_job = tool.background is True and bool(values.get(RUN_IN_BACKGROUND))
        return Plan(
            tool=tool,
            values=values,
            invocation=invocation,
            cwd=cwd,
            workspace=self.workspace.path,
            stdin=None if filled.stdin is None else filled.stdin.encode("utf-8", "surrogateescape"),
            variables=environment.stated,
            env=environment.whole,
            withheld=environment.withheld,
            policy=self.policies.of(definition, usual_secrets),
            background=wants_job or tool.is_always_job,
            escalation=escalation,
            files=tuple(filled.files),
            new_folders=_new_folders(tool, filled, cwd),
            output_file=_output_file(tool, filled, cwd),
            needs_approval=needs_approval,
            approval_preview=_approval_preview(definition, environment.whole) if needs_approval else None,
            credential_commands=self._credential_commands(definition),
            paths=confiner.checked,
        )

    def bare_invocation(self, definition: Definition) -> Invocation:
        """Return the invocation with no arguments. Fail as a call would if its program is missing."""
        cwd = self.workspace.resolve(definition.tool.folder)
        return self._invoke(definition, [], cwd, self._environment(definition))

    def missing_needs(self, definition: Definition) -> list[str]:
        """Return the programs under `needs` that the child would not find."""
        if not definition.tool.needs:
            return []
        env = self._environment(definition).whole
        return [program for program in definition.tool.needs if not is_installed(program, definition, env)]

    def places_of_needs(self, definition: Definition) -> list[str]:
        """Return the paths that change when a program under `needs` comes or goes."""
        if not definition.tool.needs:
            return []
        env = self._environment(definition).whole
        places = []
        for program in definition.tool.needs:
            places += places_of(program, definition, env)
        return places

    def _picked_folder(self, definition: Definition, name: str, value: Value, faults: list[str]) -> str:
        """Check the folder that the model picked. It may hold protected paths, but not be one."""
        parameter = definition.tool.parameters[name]
        as_folder = parameter.model_copy(update={"kind": "directory", "must_exist": True, "absolute": True})
        as_new_file = parameter.model_copy(update={"kind": None, "must_exist": False})
        try:
            reader = self.policies.confiner(_changed(definition, read_only=True))
            folder = os.path.realpath(reader.confine(str(value), as_folder))
            if folder != self.workspace.path:
                # Such a file is refused in a protected folder, and in a folder of definitions.
                self.policies.confiner(definition).confine(os.path.join(folder, "new.yaml"), as_new_file)
            check_not_pattern(parameter, folder.removeprefix(self.workspace.path + os.sep))
        except ValueError as error:
            raise Failure(Code.INVALID_ARGUMENT, "\n".join([*faults, f"`{name}` {error}"])) from None
        return folder

    def _credential_commands(self, definition: Definition) -> dict[str, CredentialCommand]:
        commands = {}
        for credential in definition.tool.credentials:
            if not credential.command:
                continue
            program, *arguments = credential.command
            env = self.policies.credential_env(definition)
            try:
                found = locate(program, definition, env)
            except NotFound as failure:
                failure.hint = _NO_CREDENTIAL_PROGRAM
                raise
            commands[credential.name] = CredentialCommand((found, *arguments), env["PATH"])
        return commands

    def _environment(self, definition: Definition) -> _Environment:
        tool, settings = definition.tool, definition.settings
        environment = _Environment(*self._inheritance.for_child((*settings.pass_env, *tool.pass_env)))
        if tool.defaults_to_utf8:
            environment.whole["PYTHONIOENCODING"] = "utf-8"
        environment.set(settings.env)
        environment.set(tool.env)
        if settings.path:
            folders = [*map(self.workspace.resolve, settings.path), environment.whole.get("PATH", os.defpath)]
            environment.set({"PATH": os.pathsep.join(folders)})
        self._make_path_safe(definition, environment)
        return environment

    def _make_path_safe(self, definition: Definition, environment: _Environment) -> None:
        path = environment.whole.get("PATH", os.defpath)
        safe = self.policies.safe_path(definition, path)
        if safe == path:
            return
        environment.whole["PATH"] = safe
        if "PATH" in environment.stated:
            environment.stated["PATH"] = safe
        environment.is_path_cut = True

    def _invoke(self, definition: Definition, args: list[str], cwd: str, environment: _Environment) -> Invocation:
        tool = definition.tool
        if tool.executable == FILE_TOOLS:
            return Invocation((FILE_TOOLS, *args))
        if tool.mode == "executable" and str(tool.executable).startswith(TOOLKIT_PREFIXES):
            from customtools_mcp.toolkit_programs.lookup import Lookup, resolve

            hidden = partial(self.policies.hidden, definition)
            may_look_in = partial(self.policies.may_look_in, definition)
            lookup = Lookup(args, cwd, environment.whole, hidden, may_look_in)
            definition, found = resolve(definition, lookup)
            environment.set(found.variables)
            self._make_path_safe(definition, environment)
            args = found.args
        try:
            return MODES[tool.mode].invoke(definition, args, environment.whole)
        except NotFound as failure:
            if environment.is_path_cut:
                failure.hint = _NOT_FROM_THE_SANDBOX
            raise


def _changed(definition: Definition, **keys: object) -> Definition:
    return replace(definition, tool=definition.tool.model_copy(update=keys))


def _new_folders(tool: Tool, filled: Filled, cwd: str) -> tuple[str, ...]:
    folders = []
    for name, path in filled.paths:
        if tool.parameters[name].create_parents and os.path.dirname(path):
            folders.append(os.path.realpath(os.path.join(cwd, os.path.dirname(path))))
    return tuple(dict.fromkeys(folders))


def _output_file(tool: Tool, filled: Filled, cwd: str) -> str | None:
    for name, path in filled.paths:
        if name == tool.output.file:
            return os.path.realpath(os.path.join(cwd, path))
    return None


def _approval_preview(definition: Definition, env: Mapping[str, str]) -> tuple[str, ...] | None:
    if not definition.tool.approval_preview:
        return None
    program, *arguments = definition.tool.approval_preview
    if program.startswith("bundled:"):
        from customtools_mcp.toolkit_programs.lookup import preview_argv

        return preview_argv(program)
    return locate(program, definition, env), *arguments
