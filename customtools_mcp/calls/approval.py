"""Getting a person's yes: for one run of exactly one plan, for changed definitions, or for an allowance."""

import hashlib
import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import anyio

from customtools_mcp.calls.caller import Caller, Unanswered
from customtools_mcp.calls.prepared_call import PreparedCall
from customtools_mcp.catalog.acceptance import Change
from customtools_mcp.failures import Code, Failure, visible
from customtools_mcp.plans.plan import Plan
from customtools_mcp.results.redaction.redactor import Secrets
from customtools_mcp.state import approvals
from customtools_mcp.state.allowances import Allowance
from customtools_mcp.state.approvals import Answer, Request
from customtools_mcp.state.folders import Folders

# The plan's facts that the question words in its own way, or that don't bear on the decision.
_NOT_LISTED = {
    "tool",
    "env",
    "withheld",
    "sandbox",
    "network",
    "hosts",
    "writable",
    "hide",
    "timeoutMs",
    "needsApproval",
    "approvalPreview",
    "lock",
    "readyWhen",
}


class Preview(NamedTuple):
    """What a tool's `approvalPreview` printed."""

    shown: str
    digest: str  # Of all of it.
    cleared: PreparedCall | None = None  # What a yes gives, where that is more than the call had.
    must_ask: bool = False  # Even if its tool doesn't.
    on_yes: Callable[[], Awaitable[PreparedCall]] | None = None  # As `cleared`, where getting it acts.
    is_whole: bool = False  # Whether it says all that the call does, so the command isn't shown.


def digest_of(plan: Plan, unconfined_because: str | None, preview: Preview | None) -> str:
    """What an approval is good for."""
    facts = plan.facts()
    del facts["withheld"]
    script = None
    if plan.invocation.script:
        script = hashlib.sha256(Path(plan.invocation.script).read_bytes()).hexdigest()
    pass_env = sorted(plan.tool.pass_env)
    return digest([facts, plan.workspace, script, pass_env, bool(unconfined_because), preview and preview.digest])


def request_for(plan: Plan, unconfined_because: str | None, preview: Preview | None, secrets: Secrets) -> Request:
    """The question leads with what is unusual and with the model's part, since clients may show only its start."""
    facts = secrets.hide_within(plan.facts())
    lines = [f"Run {plan.tool.name}?"]
    if unconfined_because:
        lines.append(f"It will run UNCONFINED, because {visible(unconfined_because)}.")
    if plan.escalation:
        why = exactly(secrets.hide(plan.escalation))
        lines.append(f"The model asks for a wider sandbox, {facts['sandbox']}, saying: {why}")
    if plan.values:
        lines.append(f"arguments: {exactly(secrets.hide_within(plan.values))}")
    if preview:
        lines += [f"| {visible(line)}" for line in secrets.hide(preview.shown).expandtabs().splitlines()]
    elif plan.approval_preview:
        lines.append("Its preview is not shown, since that would have to run unconfined too.")
    if plan.background:
        lines.append("It runs in the background, with no timeout.")
    if (plan.policy or plan.escalation) and not unconfined_because:
        network = "on" if facts["network"] else "off"
        if facts.get("hosts"):
            network = f"only to {', '.join(facts['hosts'])}"
        lines.append(f"sandbox: {facts['sandbox']}, network {network}")
    if preview and preview.is_whole:
        facts = {"cwd": facts["cwd"], "env": {}}
    for key, value in facts.items():
        if key not in _NOT_LISTED and value is not None:
            lines.append(f"{key}: {exactly(value)}")
    lines += [f"env: {visible(name)}={exactly(value)}" for name, value in facts["env"].items()]
    return Request(digest_of(plan, unconfined_because, preview), "\n".join(lines))


def request_for_changes(plan: Plan, changes: Sequence[Change], secrets: Secrets, editable_file: str | None) -> Request:
    lines = [f"The definitions have changed since you accepted them. Accept this, and run {plan.tool.name}?"]
    lines += [change.describe(secrets.hide_within) for change in changes]
    lines.append(f"argv: {exactly(secrets.hide_within(plan.facts()['argv']))}")
    lines.append("A yes holds for this version from now on. Say no unless you made the change or expected it.")
    versions = tuple(change.version for change in changes)
    return Request(digest(versions), "\n".join(lines), versions, editable_file)


def request_to_allow(allowances: Sequence[Allowance], lines: Sequence[str]) -> Request:
    """A question whose yes is stored."""
    return Request(digest(allowances), "\n".join(lines), allowances=tuple(allowances))


async def obtain(request: Request, caller: Caller, folders: Folders, *, may_ask: bool) -> Answer:
    """Return if the person says yes, now or earlier at a terminal."""
    if approvals.take_grant(request.digest, folders):
        return Answer(True, at_terminal=True)
    if may_ask and caller.can_ask:
        with anyio.move_on_after(approvals.LIFETIME_SECONDS), suppress(Unanswered):
            answer = await caller.ask(request)
            if answer.approved:
                return answer
            refusal = "accept the changed definition" if request.versions else "approve this run"
            if request.allowances:
                refusal = "let tools run without a whole sandbox"
            hint = f"{Code.APPROVAL_REJECTED.hint} If they saw no question, they can set `approvalVia: terminal`."
            raise Failure(Code.APPROVAL_REJECTED, f"the user did not {refusal}", hint)
    raise _unavailable(request, folders)


def exactly(value: object) -> str:
    """A value as a person can check it, with nothing that could hide or pose as other text."""
    return visible(json.dumps(value, ensure_ascii=False))


def _unavailable(request: Request, folders: Folders) -> Failure:
    """Leave the request for `customtools-mcp approve`."""
    message = "this run needs a person's approval, which could not be had through the client"
    command = f"`customtools-mcp approve {request.id}`"
    if request.versions:
        message = "the definitions have changed, and a person must accept that; the client could not ask them"
        command += " or `customtools-mcp trust`"
    if request.allowances:
        message = "there is no whole sandbox here, and a person must allow that once; the client could not ask them"
    try:
        approvals.file_request(request, folders)
    except OSError as error:
        return Failure(Code.APPROVAL_UNAVAILABLE, message, f"The request could not be saved: {error.strerror}.")
    hint = f"Ask the user to run {command} in a terminal, then repeat this exact call."
    return Failure(Code.APPROVAL_UNAVAILABLE, message, hint)


def digest(facts: object) -> str:
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()
