"""Giving a call its fence, and what happens where the sandbox is missing or partial."""

from typing import Literal, NamedTuple

from customtools_mcp import NAME
from customtools_mcp.calls import approval
from customtools_mcp.calls.asking import Asker
from customtools_mcp.calls.call import Call
from customtools_mcp.calls.prepared_call import PreparedCall, YesNeeded
from customtools_mcp.calls.runner import Runner
from customtools_mcp.definitions.guard_keys import adds_to_the_sandbox
from customtools_mcp.failures import Code, Failure, visible
from customtools_mcp.paths import is_within
from customtools_mcp.plans.plan import Plan
from customtools_mcp.policy.confinement import Policy
from customtools_mcp.policy.path_values import OffLimits
from customtools_mcp.sandbox import remedies
from customtools_mcp.sandbox.fence import Fence, Unenforceable
from customtools_mcp.sandbox.selftest import Demands
from customtools_mcp.state import allowances
from customtools_mcp.state.allowances import Allowance
from customtools_mcp.state.approvals import Request
from customtools_mcp.state.host import Host

# What a connection does about a missing or partial sandbox: ask once for the workspace, take that
# yes as given (`serve --allow-unconfined`), or never ask at all (`test`).
WithoutSandbox = Literal["ask", "allow", "run"]

_NOT_STOPPED = {
    "unconfined": (
        "Nothing then stops code that the model writes from changing your files, reading your keys "
        "or using the network. Shells and interactive tools will still ask each time."
    ),
    "partial": (
        "Writes outside the workspace are stopped. Creating a protected file that doesn't exist "
        "yet is not, and your own programs may later run one, such as .envrc or an editor's tasks."
    ),
}


class Gap(NamedTuple):
    """How this system's sandbox falls short."""

    kind: Literal["unconfined", "partial"]
    reason: str

    @property
    def how(self) -> str:
        return "unconfined" if self.kind == "unconfined" else "in a partial sandbox"


class Confinement:
    """One connection's, since its client's PATH decides which sandbox there is."""

    def __init__(self, runner: Runner, host: Host, without_sandbox: WithoutSandbox) -> None:
        self.gaps: dict[str, Gap] = {}  # By tool, for `test` to say how each ran.
        self._runner = runner
        self._host = host
        self._without_sandbox = without_sandbox

    async def is_sandboxed(self, call: Call, plan: Plan, off_limits: OffLimits) -> bool:
        """Whether it would run in the server's own sandbox, which is whole, with nothing added."""
        policy = plan.policy
        if not policy or policy.mode not in ("read-only", "workspace-write"):
            return False
        if adds_to_the_sandbox(call.definition):
            return False
        # The server itself makes and reads a tool's paths, so their folder counts too.
        workspace = self._runner.workspace
        if not is_within(workspace.resolve(plan.tool.folder), workspace.path):
            return False
        try:
            _, gap = await self._fence(policy, off_limits)
        except Unenforceable:
            return False
        return gap is None

    async def fenced(
        self, call: Call, prepared: PreparedCall, off_limits: OffLimits, asker: Asker | None
    ) -> PreparedCall:
        """Without an `asker` it is too late to ask, and a call that lacks a yes fails."""
        policy = prepared.plan.policy
        prepared = prepared._replace(fence=None, unconfined_because=None, yes_needed=None)
        # The file tools keep to the policy by themselves. A preview is a program, and needs a fence.
        if not policy or (prepared.plan.runs_in_server and not prepared.plan.approval_preview):
            return prepared
        try:
            fence, gap = await self._fence(policy, off_limits)
        except Unenforceable as reason:
            # The sandbox works, but not for these paths. A confined program may have arranged
            # that, so no earlier yes counts.
            if not policy.may_ask:
                raise no_sandbox(call, str(reason)) from None
            return prepared._replace(unconfined_because=str(reason), yes_needed=YesNeeded.THIS_RUN)

        self._forget_lapsed(policy, gap)
        if gap is None:
            return prepared._replace(fence=fence)
        if fence is None and not policy.may_ask:
            raise no_sandbox(call, gap.reason)
        self.gaps[call.name] = gap
        yes_needed = self._yes_needed(call, policy, gap)
        if yes_needed is YesNeeded.WORKSPACE:
            if self._is_allowed(gap):
                call.note_stored_yes()
            elif asker:
                await asker.ask_once(self._request(call, policy, gap))
            else:
                raise no_sandbox(call, gap.reason)
        if fence:
            return prepared._replace(fence=fence)
        return prepared._replace(unconfined_because=gap.reason, yes_needed=yes_needed)

    async def _fence(self, policy: Policy, off_limits: OffLimits) -> tuple[Fence | None, Gap | None]:
        """Raise Unenforceable only if the sandbox works, and can't hold this policy's paths."""
        sandbox = self._runner.sandbox
        try:
            await sandbox.admit(policy, self._host)
        except Unenforceable as reason:
            return None, Gap("unconfined", str(reason))
        fence = await sandbox.fence(policy, off_limits, self._host)
        if fence.watched and fence.launcher.partial_because:
            return fence, Gap("partial", fence.launcher.partial_because)
        return fence, None

    def _yes_needed(self, call: Call, policy: Policy, gap: Gap) -> YesNeeded | None:
        if self._without_sandbox == "run":
            return None
        definition, tool = call.definition, call.definition.tool
        if gap.kind == "unconfined" and (definition.shell or tool.interactive):
            return YesNeeded.THIS_RUN
        # With no sandbox, a tool's own `network` would be dropped with nobody told.
        loses_its_limit = gap.kind == "unconfined" and "network" in tool.model_fields_set
        if loses_its_limit and not policy.network:
            return YesNeeded.WORKSPACE
        if tool.read_only:
            return None
        return YesNeeded.WORKSPACE

    def _is_allowed(self, gap: Gap) -> bool:
        if self._without_sandbox == "allow":
            return True
        return any(allowance.kind == gap.kind for allowance in self._held())

    def _forget_lapsed(self, policy: Policy, gap: Gap | None) -> None:
        """A yes lapses once the sandbox is seen to do what it couldn't when that was given."""
        if gap and gap.kind == "unconfined":
            return
        for allowance in self._held():
            is_mended = gap is None or allowance.kind == "unconfined"
            if is_mended and allowance.given_for == _demands_of(policy):
                allowances.forget(allowance, self._host.folders)

    def _held(self) -> list[Allowance]:
        return allowances.held(self._runner.workspace.path, "", self._host.folders)

    def _request(self, call: Call, policy: Policy, gap: Gap) -> Request:
        workspace = self._runner.workspace.path
        steps = remedies.for_missing if gap.kind == "unconfined" else remedies.for_partial
        lines = [
            f"Let {call.name} and the other tools run {gap.how} in {visible(workspace)}?",
            f"There is no whole sandbox here: {visible(gap.reason)}.",
            _NOT_STOPPED[gap.kind],
            *steps(self._host.environ),
            f"A yes holds until the sandbox works, or you run `{NAME} trust --forget`.",
        ]
        allowance = Allowance(workspace, gap.kind, _demands_of(policy))
        return approval.request_to_allow([allowance], lines)


def no_sandbox(call: Call, reason: str) -> Failure:
    return Failure(Code.SANDBOX_UNAVAILABLE, f"{call.name} must run confined, but {reason}")


def _demands_of(policy: Policy) -> str:
    demands = Demands.of(policy)._asdict()
    return " ".join(name for name, is_made in demands.items() if is_made)
