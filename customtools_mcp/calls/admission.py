"""All that stands between a call's arrival and its start: plan, credentials, sandbox, approval and turn."""

from customtools_mcp.calls import approval
from customtools_mcp.calls.call import Call
from customtools_mcp.calls.caller import Caller, Waiter
from customtools_mcp.calls.secrets import Vault
from customtools_mcp.calls.turns import Turns
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.sandbox.backend import Sandbox
from customtools_mcp.sandbox.fence import Unenforceable, fence_for
from customtools_mcp.state.approvals import Request


class Admission:
    def __init__(self, snapshot: Snapshot, workspace: Workspace) -> None:
        self.turns = Turns()
        self.vault = Vault()
        self.sandbox = Sandbox()
        self._workspace = workspace
        self.adopt(snapshot)

    def adopt(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._planner = snapshot.planner(self._workspace)
        self.vault.learn(snapshot.credential_refs, snapshot.credentials_files)
        self.turns.max_concurrent = snapshot.settings.max_concurrent
        self.turns.advance()

    async def admit(self, call: Call, caller: Caller, waiter: Waiter) -> None:
        """Return once the call may start, or has been stopped."""
        call.outcome.secrets = self.vault.secrets()
        call.plan = plan = self._planner.plan(call.definition, call.arguments)
        request = None
        if plan.tool.credentials or plan.policy or plan.escalation or plan.tool.approval == "always":
            with call.stoppable():
                request = await self._clear(call, caller)
        if call.outcome.failure is None and await self.turns.take(call, waiter) and call.outcome.failure is None:
            # While it waited, an earlier call may have put a symlink where one of its paths leads.
            call.plan = self._planner.plan(call.definition, call.arguments)
            self._confirm(call, request, await self._fence(call))

    async def _clear(self, call: Call, caller: Caller) -> Request | None:
        """Get what the call needs, and return what was approved if that was one of them."""
        plan = call.plan
        call.credentials = await self.vault.resolve(call.definition)
        call.outcome.secrets = self.vault.secrets(call.credentials)
        unconfined_because = await self._fence(call)
        if not (plan.tool.approval == "always" or plan.escalation or unconfined_because):
            return None
        request = approval.request_for(plan, unconfined_because, call.outcome.secrets)
        await approval.obtain(request, caller, may_ask=self._snapshot.settings.approval_via == "client")
        # A person takes time. What runs must be what they saw, and still what the file says.
        call.plan = self._planner.plan(self._snapshot.served.get(call.name, call.definition), call.arguments)
        self._confirm(call, request, await self._fence(call))
        if unconfined_because:
            call.outcome.notices.append(f"[sandbox: ran unconfined with the user's approval: {unconfined_because}]")
        return request

    def _confirm(self, call: Call, approved: Request | None, unconfined_because: str | None) -> None:
        if approved is None:
            if unconfined_because:
                raise _no_sandbox(call, unconfined_because)
        elif approval.digest_of(call.plan, unconfined_because) != approved.digest:
            message = "what would run has changed since the user was asked"
            raise Failure(Code.APPROVAL_REJECTED, message, "Nothing ran. Call again to have the new version approved.")

    async def _fence(self, call: Call) -> str | None:
        """Set the call's fence. For a shell that can't have one, say why: a person may let it run without."""
        call.fence = None
        try:
            if call.plan.policy:
                fence = fence_for(call.plan.policy, self._planner.off_limits)
                await self.sandbox.admit(fence)
                call.fence = fence
        except Unenforceable as reason:
            if call.definition.shell:
                return str(reason)
            raise _no_sandbox(call, str(reason)) from None
        return None


def _no_sandbox(call: Call, reason: str) -> Failure:
    return Failure(Code.SANDBOX_UNAVAILABLE, f"{call.name} must run confined, but {reason}")
