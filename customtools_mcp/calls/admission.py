"""The steps between a call's arrival and its start, in their order."""

from functools import partial

from customtools_mcp.calls import approval, staging
from customtools_mcp.calls.approval_preview import run_preview
from customtools_mcp.calls.asking import Asker
from customtools_mcp.calls.call import Call, Phase
from customtools_mcp.calls.caller import Caller, Waiter
from customtools_mcp.calls.confining import Confinement, WithoutSandbox, no_sandbox
from customtools_mcp.calls.files.file_tools import FileTools
from customtools_mcp.calls.prepared_call import PreparedCall, YesNeeded
from customtools_mcp.calls.runner import Runner
from customtools_mcp.calls.secrets import Vault, for_the_person, refuse_markers
from customtools_mcp.catalog.acceptance import Change
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.versions import real_path
from customtools_mcp.failures import Code, Failure
from customtools_mcp.pacing import aside
from customtools_mcp.plans.plan import Plan
from customtools_mcp.state.approvals import Request
from customtools_mcp.state.host import Host

_MANY_ITEMS = 100  # Each may be a path, which takes a tenth of a millisecond to confine.


class Admission:
    """One connection's, since plans and credentials come from its host."""

    def __init__(self, runner: Runner, host: Host, *, trust_edits: bool, without_sandbox: WithoutSandbox) -> None:
        self.confinement = Confinement(runner, host, without_sandbox)
        self.vault = Vault(host.environ)
        self.files = FileTools(host)
        self._runner = runner
        self._host = host
        self._trust_edits = trust_edits
        self.adopt(runner.snapshot)

    def adopt(self, snapshot: Snapshot) -> None:
        self.planner = snapshot.planner(self._runner.workspace, self._host)
        self.vault.learn(snapshot.credential_refs, snapshot.credentials_files)

    async def admit(self, call: Call, caller: Caller, waiter: Waiter) -> PreparedCall:
        """Return once the call may start. It then holds a turn."""
        # Planning may take long, and the definitions and the line must be as the call found them.
        changes = [] if self._trust_edits else self._runner.acceptance.changes_for(call.definition)
        self._runner.turns.join(call)
        plan = await self._plan(call.definition, call)
        hidden = partial(self.planner.policies.hidden, call.definition)
        self.vault.project.watch(plan.workspace, plan.cwd, hidden)
        prepared, approved = PreparedCall(plan, self.vault.secrets()), None
        refuse_markers(call.arguments, prepared.secrets)
        self._runner.turns.join(call, plan)

        preview_decides = plan.runs_in_server or staging.is_staging(plan)
        may_ask = plan.escalation or plan.needs_approval or preview_decides
        if changes or plan.tool.credential_refs or plan.policy or may_ask:
            asker = Asker(call, caller, self._runner, self._host.folders)
            with call.stoppable():
                if changes:
                    plan = await self._have_accepted(call, plan, changes, asker)
                if await self._runner.refused_hosts.ask(call, plan, asker):
                    plan = await self._plan(call.definition, call)
                prepared = await self._equipped(call, plan, asker)
                approved = await self._have_approved(call, prepared, asker)
            call.raise_if_stopped()

        call.enter(Phase.QUEUED)
        credentials = prepared.credentials
        has_waited = await self._runner.turns.take(call, waiter)
        if has_waited or approved:
            with call.stoppable():
                prepared = await self._checked_again(call, prepared, approved)
            # A dotenv file may have changed meanwhile, and a preview knows only the user's secrets.
            self.vault.project.watch(plan.workspace, plan.cwd, hidden)
            prepared = prepared._replace(secrets=self.vault.secrets(credentials))
        call.raise_if_stopped()
        return prepared

    async def _plan(self, definition: Definition, call: Call) -> Plan:
        items = sum(len(value) for value in call.arguments.values() if isinstance(value, list))
        planning = partial(self.planner.plan, definition, call.arguments)
        plan = await aside(planning, is_long=items > _MANY_ITEMS)
        widened = self._runner.refused_hosts.widen(definition, plan)
        if widened.policy != plan.policy:
            call.note_stored_yes()
        return widened

    async def _have_accepted(self, call: Call, plan: Plan, changes: list[Change], asker: Asker) -> Plan:
        """Nothing of a changed definition may act before this, not even its `approvalPreview`."""
        acceptance = self._runner.acceptance
        is_sandboxed = await self.confinement.is_sandboxed(call, plan, self.planner.off_limits)
        if acceptance.lets_through(call.definition, changes, is_sandboxed=is_sandboxed):
            call.note_stored_yes()
            return plan
        acceptance.require_writable_state()
        editable_file = real_path(call.definition.file) if is_sandboxed else None
        secrets = for_the_person(self.vault.secrets())
        request = approval.request_for_changes(plan, changes, secrets, editable_file)
        answer = await asker.ask(request, only_at_terminal=acceptance.was_terminal_only())
        self._runner.acceptance.accept(changes, editable_file if answer.trusts_edits else None)
        self._runner.report_change()
        if self._runner.acceptance.changes_for(call.definition):
            raise _void("the definitions have changed again since the user was asked")
        return await self._plan(call.definition, call)

    async def _equipped(self, call: Call, plan: Plan, asker: Asker) -> PreparedCall:
        credentials = await self.vault.resolve(call.definition, plan, self._host)
        prepared = PreparedCall(plan, self.vault.secrets(credentials), None, credentials)
        return await self.confinement.fenced(call, prepared, self.planner.off_limits, asker)

    async def _have_approved(self, call: Call, prepared: PreparedCall, asker: Asker) -> Request | None:
        """What a person approved, if the call needs that."""
        plan, unconfined_because = prepared.plan, prepared.unconfined_because
        preview = await self._preview(call, prepared)
        is_unusual = plan.escalation or prepared.yes_needed is YesNeeded.THIS_RUN
        if not (plan.needs_approval or is_unusual or (preview and preview.must_ask)):
            return None
        request = approval.request_for(plan, unconfined_because, preview, for_the_person(prepared.secrets))
        await asker.ask(request)

        # A person takes time, and what they saw must still be what the file says.
        latest = await self._plan(self._runner.snapshot.served.get(call.name, call.definition), call)
        if approval.digest_of(latest, unconfined_because, preview) != request.digest:
            raise _void("what would run has changed since the user was asked")
        return request

    async def _checked_again(self, call: Call, prepared: PreparedCall, approved: Request | None) -> PreparedCall:
        """While it waited, another call may have put a symlink where one of its paths leads, or staged a file."""
        plan = await self._plan(call.definition, call)
        if prepared.plan.policy and not plan.policy:
            raise _void("the sandbox that it would have run in has gone from the definitions")
        prepared = prepared._replace(plan=plan)
        prepared = await self.confinement.fenced(call, prepared, self.planner.off_limits, None)
        if approved:
            preview = await self._preview(call, prepared)
            if approval.digest_of(plan, prepared.unconfined_because, preview) != approved.digest:
                raise _void("what would run, or what its preview shows, has changed since the user was asked")
            if preview and preview.on_yes:
                return await preview.on_yes()
            if preview and preview.cleared:
                return preview.cleared
        elif prepared.unconfined_because and prepared.yes_needed is YesNeeded.THIS_RUN:
            raise no_sandbox(call, prepared.unconfined_because)
        elif plan.needs_approval:
            raise _void("while it waited, one of its values came to need approval")
        return prepared

    async def _preview(self, call: Call, prepared: PreparedCall) -> approval.Preview | None:
        if prepared.yes_needed is YesNeeded.THIS_RUN:
            return None
        prepared = prepared._replace(secrets=for_the_person(prepared.secrets))
        if prepared.plan.runs_in_server and not prepared.plan.approval_preview:
            return await self.files.preview(prepared)
        return await run_preview(call, prepared, self._runner.sandbox, self._host)


def _void(why: str) -> Failure:
    return Failure(Code.APPROVAL_REJECTED, why, "Nothing ran. Call again to have the new version approved.")
