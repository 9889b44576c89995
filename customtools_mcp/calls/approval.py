"""Getting a person's approval for one run of exactly one plan."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

import anyio

from customtools_mcp.calls.caller import Caller, Unanswered
from customtools_mcp.failures import Code, Failure, visible
from customtools_mcp.plans.plan import Plan
from customtools_mcp.results.redaction import Secrets
from customtools_mcp.state import approvals
from customtools_mcp.state.approvals import Request
from customtools_mcp.state.folders import Folders


def digest_of(plan: Plan, unconfined_because: str | None) -> str:
    """What an approval is good for."""
    facts = plan.facts()
    del facts["withheld"]
    script = hashlib.sha256(Path(plan.invocation.script).read_bytes()).hexdigest() if plan.invocation.script else None
    bound = [facts, plan.workspace, script, sorted(plan.tool.pass_env), bool(unconfined_because)]
    return hashlib.sha256(json.dumps(bound, sort_keys=True).encode()).hexdigest()


def request_for(plan: Plan, unconfined_because: str | None, secrets: Secrets) -> Request:
    facts = secrets.hide_within(plan.facts())
    lines = [f"Run {plan.tool.name}?"]
    if plan.values:  # First, since in a long command line the model's part is easy to miss.
        lines.append(f"arguments: {_exactly(secrets.hide_within(plan.values))}")
    lines.append(f"argv: {_exactly(facts['argv'])}")
    lines += [f"{key}: {_exactly(facts[key])}" for key in ("batchFile", "cwd", "stdin") if facts.get(key) is not None]
    lines += [f"env: {visible(name)}={_exactly(value)}" for name, value in facts["env"].items()]
    if unconfined_because:
        lines.append(f"It will run UNCONFINED, because {visible(unconfined_because)}.")
    elif plan.policy or plan.escalation:
        lines.append(f"sandbox: {facts['sandbox']}, network {'on' if facts['network'] else 'off'}")
    if plan.escalation:
        lines.append(f"The model asks for this wider sandbox, saying: {_exactly(secrets.hide(plan.escalation))}")
    if plan.background:
        lines.append("It runs in the background, with no timeout.")
    return Request(digest_of(plan, unconfined_because), "\n".join(lines))


async def obtain(request: Request, caller: Caller, folders: Folders, *, may_ask: bool) -> None:
    if approvals.take_grant(request.digest, folders):
        return
    if may_ask and caller.can_ask:
        with anyio.move_on_after(approvals.LIFETIME_SECONDS), suppress(Unanswered):
            if await caller.ask(request):
                return
            hint = f"{Code.APPROVAL_REJECTED.hint} If they saw no question, they can set `approvalVia: terminal`."
            raise Failure(Code.APPROVAL_REJECTED, "the user did not approve this run", hint)
    raise _unavailable(request, folders)


def _unavailable(request: Request, folders: Folders) -> Failure:
    """Leave the request for `customtools-mcp approve`."""
    message = "this run needs a person's approval, which could not be had through the client"
    try:
        approvals.file_request(request, folders)
    except OSError as error:
        return Failure(Code.APPROVAL_UNAVAILABLE, message, f"The request could not be saved: {error.strerror}.")
    hint = f"Ask the user to run `customtools-mcp approve {request.id}` in a terminal, then repeat this exact call."
    return Failure(Code.APPROVAL_UNAVAILABLE, message, hint)


def _exactly(value: object) -> str:
    return visible(json.dumps(value, ensure_ascii=False))
