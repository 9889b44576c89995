"""All that stands between a call's arrival and its start: plan, credentials, sandbox, approval and turn."""

from customtools_mcp.calls import approval
from customtools_mcp.calls.call import Call, Phase
from customtools_mcp.calls.caller import Caller, Waiter
from customtools_mcp.calls.clearance import Clearance
from customtools_mcp.calls.secrets import Vault
from customtools_mcp.calls.turns import Turns
from customtools_mcp.catalog.catalog import Catalog
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.plan import Plan
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.sandbox.backend import Sandbox
from customtools_mcp.sandbox.fence import Fence, Unenforceable
from customtools_mcp.state.approvals import Request
from customtools_mcp.state.host import Host


class Admission:
    """One connection's. The catalog, the turns and the sandbox are the runner's."""

    def __init__(self, catalog: Catalog, workspace: Workspace, host: Host, turns: Turns, sandbox: Sandbox) -> None:
        self.vault = Vault(host.environ)
        self._catalog = catalog
        self._workspace = workspace
        self._host = host
        self._turns = turns
        self._sandbox = sandbox
        self.adopt(catalog.snapshot)

    def adopt(self, snapshot: Snapshot) -> None:
        self._planner = snapshot.planner(self._workspace, self._host)
        self.vault.learn(snapshot.credential_refs, snapshot.credentials_files)

    async def admit(self, call: Call, caller: Caller, waiter: Waiter) -> Clearance:
        """Return once the call may start. It then holds a turn."""
        plan = self._planner.plan(call.definition, call.arguments)
        clearance, approved = Clearance(plan, self.vault.secrets()), None
        if plan.tool.credentials or plan.policy or plan.escalation or plan.tool.approval == "always":
            with call.stoppable():
                clearance, approved = await self._clear(call, plan, caller)
            call.raise_if_stopped()

        call.enter(Phase.QUEUED)
        has_waited = await self._turns.take(call, clearance.plan, waiter)
        call.raise_if_stopped()
        if has_waited:  # An earlier call may have put a symlink where one of its paths leads.
            plan = self._planner.plan(call.definition, call.arguments)
            clearance = await self._confirm(call, clearance._replace(plan=plan), approved)
        return clearance

    async def _clear(self, call: Call, plan: Plan, caller: Caller) -> tuple[Clearance, Request | None]:
        """Get what the call needs. The request is what a person approved, if that was one of its needs."""
        credentials = await self.vault.resolve(call.definition)
        fence, unconfined_because = await self._fence(call, plan)
        clearance = Clearance(plan, self.vault.secrets(credentials), fence, credentials)
        if not (plan.tool.approval == "always" or plan.escalation or unconfined_because):
            return clearance, None

        request = approval.request_for(plan, unconfined_because, clearance.secrets)
        may_ask = self._catalog.snapshot.settings.approval_via == "client"
        call.enter(Phase.ASKING)
        await approval.obtain(request, caller, self._host.folders, may_ask=may_ask)
        call.enter(Phase.CLEARING)

        # A person takes time. What runs must be what they saw, and still what the file says.
        definition = self._catalog.snapshot.served.get(call.name, call.definition)
        clearance = clearance._replace(plan=self._planner.plan(definition, call.arguments))
        if unconfined_because:
            notice = f"[sandbox: ran unconfined with the user's approval: {unconfined_because}]"
            clearance = clearance._replace(notices=(notice,))
        return await self._confirm(call, clearance, request), request

    async def _confirm(self, call: Call, clearance: Clearance, approved: Request | None) -> Clearance:
        """After a wait: the clearance with a fence for its new plan, unless that isn't what was approved."""
        fence, unconfined_because = await self._fence(call, clearance.plan)
        if approved is None:
            if unconfined_because:
                raise _no_sandbox(call, unconfined_because)
        elif approval.digest_of(clearance.plan, unconfined_because) != approved.digest:
            message = "what would run has changed since the user was asked"
            raise Failure(Code.APPROVAL_REJECTED, message, "Nothing ran. Call again to have the new version approved.")
        return clearance._replace(fence=fence)

    async def _fence(self, call: Call, plan: Plan) -> tuple[Fence | None, str | None]:
        """The plan's fence. For a shell that can't have one, why not: a person may let it run without."""
        if plan.policy is None:
            return None, None
        try:
            return await self._sandbox.fence(plan.policy, self._planner.off_limits), None
        except Unenforceable as reason:
            if call.definition.shell:
                return None, str(reason)
            raise _no_sandbox(call, str(reason)) from None


def _no_sandbox(call: Call, reason: str) -> Failure:
    return Failure(Code.SANDBOX_UNAVAILABLE, f"{call.name} must run confined, but {reason}")
