"""All that stands between a call's arrival and its start: plan, acceptance, credentials, fence, approval and turn."""

from customtools_mcp.calls import approval, checkout
from customtools_mcp.calls.approval_preview import run_preview
from customtools_mcp.calls.call import Call, Phase
from customtools_mcp.calls.caller import Caller, Waiter
from customtools_mcp.calls.prepared_call import PreparedCall
from customtools_mcp.calls.runner import Runner
from customtools_mcp.calls.secrets import Vault
from customtools_mcp.catalog.acceptance import Change
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.guard_keys import adds_to_the_sandbox
from customtools_mcp.definitions.versions import real_path
from customtools_mcp.failures import Code, Failure
from customtools_mcp.paths import is_within
from customtools_mcp.plans.plan import Plan
from customtools_mcp.sandbox.fence import Unenforceable
from customtools_mcp.state.approvals import Answer, Request
from customtools_mcp.state.host import Host


class Admission:
    """One connection's, since plans and credentials come from its host."""

    def __init__(self, runner: Runner, host: Host, *, trust_edits: bool) -> None:
        self.vault = Vault(host.environ)
        self._runner = runner
        self._host = host
        self._trust_edits = trust_edits
        self.adopt(runner.snapshot)

    def adopt(self, snapshot: Snapshot) -> None:
        self.planner = snapshot.planner(self._runner.workspace, self._host)
        self.vault.learn(snapshot.credential_refs, snapshot.credentials_files)

    async def admit(self, call: Call, caller: Caller, waiter: Waiter) -> PreparedCall:
        """Return once the call may start. It then holds a turn."""
        plan = self.planner.plan(call.definition, call.arguments)
        changes = [] if self._trust_edits else self._runner.acceptance.changes_for(call.definition)
        self._runner.turns.join(call, plan)

        prepared, approved = PreparedCall(plan, self.vault.secrets()), None
        if changes or plan.tool.credential_refs or plan.policy or plan.escalation or plan.needs_approval:
            with call.stoppable():
                if changes:
                    plan = await self._have_accepted(call, plan, changes, caller)
                prepared = await self._equipped(call, plan)
                approved = await self._have_approved(call, prepared, caller)
            call.raise_if_stopped()

        call.enter(Phase.QUEUED)
        has_waited = await self._runner.turns.take(call, waiter)
        if has_waited or approved:
            with call.stoppable():
                prepared = await self._checked_again(call, prepared, approved)
        call.raise_if_stopped()
        return prepared

    async def _have_accepted(self, call: Call, plan: Plan, changes: list[Change], caller: Caller) -> Plan:
        """Nothing of a changed definition may act before this, not even its `approvalPreview`."""
        acceptance = self._runner.acceptance
        is_sandboxed = await self._is_sandboxed(call, plan)
        if acceptance.lets_through(call.definition, changes, is_sandboxed=is_sandboxed):
            return plan
        acceptance.require_writable_state()
        editable_file = real_path(call.definition.file) if is_sandboxed else None
        request = approval.request_for_changes(plan, changes, self.vault.secrets(), editable_file)
        answer = await self._ask(call, request, caller, only_at_terminal=acceptance.was_terminal_only())
        self._runner.acceptance.accept(changes, editable_file if answer.trusts_edits else None)
        self._runner.report_change()
        if self._runner.acceptance.changes_for(call.definition):
            raise _void("the definitions have changed again since the user was asked")
        return self.planner.plan(call.definition, call.arguments)

    async def _is_sandboxed(self, call: Call, plan: Plan) -> bool:
        """Whether it would run in the server's own sandbox, which works, with nothing added."""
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
            return await self._runner.sandbox.fence(policy, self.planner.off_limits, self._host) is not None
        except Unenforceable:
            return False

    async def _equipped(self, call: Call, plan: Plan) -> PreparedCall:
        credentials = await self.vault.resolve(call.definition)
        return await self._fenced(call, PreparedCall(plan, self.vault.secrets(credentials), None, credentials))

    async def _fenced(self, call: Call, prepared: PreparedCall) -> PreparedCall:
        policy, fence, unconfined_because = prepared.plan.policy, None, None
        try:
            if policy:
                fence = await self._runner.sandbox.fence(policy, self.planner.off_limits, self._host)
        except Unenforceable as reason:
            if not (policy and policy.may_ask):
                raise _no_sandbox(call, str(reason)) from None
            unconfined_because = str(reason)
        return prepared._replace(fence=fence, unconfined_because=unconfined_because)

    async def _have_approved(self, call: Call, prepared: PreparedCall, caller: Caller) -> Request | None:
        """What a person approved, if the call needs that."""
        plan, unconfined_because = prepared.plan, prepared.unconfined_because
        preview = await self._preview(call, prepared)
        if not (plan.needs_approval or plan.escalation or unconfined_because or (preview and preview.must_ask)):
            return None
        request = approval.request_for(plan, unconfined_because, preview, prepared.secrets)
        await self._ask(call, request, caller)

        # A person takes time, and what they saw must still be what the file says.
        latest = self.planner.plan(self._runner.snapshot.served.get(call.name, call.definition), call.arguments)
        if approval.digest_of(latest, unconfined_because, preview) != request.digest:
            raise _void("what would run has changed since the user was asked")
        return request

    async def _ask(self, call: Call, request: Request, caller: Caller, *, only_at_terminal: bool = False) -> Answer:
        may_ask = self._runner.snapshot.settings.approval_via == "client" and not only_at_terminal
        call.enter(Phase.ASKING)
        self._runner.turns.advance()
        answer = await approval.obtain(request, caller, self._host.folders, may_ask=may_ask)
        call.enter(Phase.CLEARING)
        return answer

    async def _checked_again(self, call: Call, prepared: PreparedCall, approved: Request | None) -> PreparedCall:
        """While it waited, another call may have put a symlink where one of its paths leads, or staged a file."""
        plan = self.planner.plan(call.definition, call.arguments)
        if prepared.plan.policy and not plan.policy:
            raise _void("the sandbox that it would have run in has gone from the definitions")
        prepared = await self._fenced(call, prepared._replace(plan=plan))
        if approved:
            preview = await self._preview(call, prepared)
            if approval.digest_of(plan, prepared.unconfined_because, preview) != approved.digest:
                raise _void("what would run, or what its preview shows, has changed since the user was asked")
            if preview and preview.cleared:
                return preview.cleared
        elif prepared.unconfined_because:
            raise _no_sandbox(call, prepared.unconfined_because)
        elif plan.needs_approval:
            raise _void("while it waited, one of its values came to need approval")
        return prepared

    async def _preview(self, call: Call, prepared: PreparedCall) -> approval.Preview | None:
        has_preview = prepared.plan.approval_preview or checkout.is_checkout(prepared.plan)
        if not has_preview or prepared.unconfined_because:
            return None
        return await run_preview(call, prepared, self._runner.sandbox, self._host)


def _void(why: str) -> Failure:
    return Failure(Code.APPROVAL_REJECTED, why, "Nothing ran. Call again to have the new version approved.")


def _no_sandbox(call: Call, reason: str) -> Failure:
    return Failure(Code.SANDBOX_UNAVAILABLE, f"{call.name} must run confined, but {reason}")
