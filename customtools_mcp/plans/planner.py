"""From a definition and a call's arguments to a Plan."""

import os
from collections.abc import Iterable, Mapping

from customtools_mcp.definitions.arguments import RUN_IN_BACKGROUND, parameters_of, read_arguments, refuse_if_any
from customtools_mcp.definitions.documents import Definition
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.environment import Inheritance, spelled
from customtools_mcp.plans.filling import fill
from customtools_mcp.plans.modes import MODES, cmd
from customtools_mcp.plans.paths import Confiner, OffLimits
from customtools_mcp.plans.plan import Invocation, Plan
from customtools_mcp.plans.policy import Policies
from customtools_mcp.plans.shell_calls import specialise
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.state.host import Host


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
        tool = definition.tool
        cwd = self.workspace.resolve(tool.folder)
        if not os.path.isdir(cwd):
            raise Failure(Code.CWD_UNAVAILABLE, f"there is no folder {cwd} to run in")
        confiner = Confiner(tool, self.workspace, self.off_limits)
        filled = fill(definition.slots, tool.parameters, values, confiner.confine)
        refuse_if_any(faults + filled.faults)

        env, withheld, variables = self._environment(definition)
        env |= variables
        invocation = MODES[tool.mode].invoke(definition, filled.argv, env)
        cmd.check_directory(invocation, cwd)
        for name, value in {**filled.variables, **invocation.variables}.items():
            if value is None:
                env.pop(spelled(name), None)
                variables.pop(spelled(name), None)
            else:
                env[spelled(name)] = variables[spelled(name)] = value
        return Plan(
            tool=tool,
            values=values,
            invocation=invocation,
            cwd=cwd,
            workspace=self.workspace.path,
            stdin=None if filled.stdin is None else filled.stdin.encode("utf-8", "surrogateescape"),
            variables=variables,
            env=env,
            withheld=withheld,
            policy=self.policies.of(definition, invocation, env),
            background=tool.background == "always" or (tool.background is True and bool(values.get(RUN_IN_BACKGROUND))),
            escalation=escalation,
        )

    def bare_invocation(self, definition: Definition) -> Invocation:
        """The invocation without any argument. It fails as a call would if the program or script is missing."""
        env, _, variables = self._environment(definition)
        return MODES[definition.tool.mode].invoke(definition, [], env | variables)

    def _environment(self, definition: Definition) -> tuple[dict[str, str], tuple[str, ...], dict[str, str]]:
        """What the child inherits, the names that it doesn't, and what its definition sets."""
        tool, settings = definition.tool, definition.settings
        env, withheld = self._inheritance.for_child((*settings.pass_env, *tool.pass_env))
        if tool.defaults_to_utf8:
            env["PYTHONIOENCODING"] = "utf-8"
        if tool.can_become_job:
            env["PYTHONUNBUFFERED"] = "1"  # Or a job's output would show only at its end.
        variables = {spelled(name): value for name, value in (*settings.env.items(), *tool.env.items())}
        if settings.path:
            rest = variables.get("PATH", env.get("PATH", os.defpath))
            variables["PATH"] = os.pathsep.join([*map(self.workspace.resolve, settings.path), rest])
        return env, withheld, variables
