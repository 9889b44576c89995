"""The question for a confined `git_commit` that is to be signed, and what a yes to it gives.

The commit is written out before the question, and signed outside the sandbox after the yes. The
sandbox gets only that signature, which fits no other commit, so hooks need no way to a key.
"""

import hashlib
import json
import os
import re
from functools import partial

from customtools_mcp.calls.approval import Preview
from customtools_mcp.calls.checkout import Step
from customtools_mcp.calls.outside import Outside, exposed_by, trusted_path
from customtools_mcp.calls.plain_commit import file_lines
from customtools_mcp.calls.prepared_call import PreparedCall
from customtools_mcp.calls.signer import Signer, unsigned
from customtools_mcp.plans.plan import Plan
from customtools_mcp.state.host import Host

_DATE = re.compile(r"(?m)(?<=>) \d+ [+-]\d{4}$")


def is_commit(plan: Plan) -> bool:
    return plan.tool.executable == "bundled:git-commit"


async def preview(prepared: PreparedCall, host: Host, run: Step) -> Preview | None:
    """Return None if git can do it all by itself: unconfined, or with nothing to sign."""
    if prepared.fence is None:
        return None
    outside = Outside(host, exposed_by(prepared.fence))
    signer = await Signer.of_repository(prepared.plan.cwd, outside)
    if signer is None:
        return None
    env = {**prepared.plan.env, "PATH": trusted_path(prepared.plan.env, outside.exposed)}
    describing = _with_step(prepared.plan._replace(env=env), "describe", b"")
    described = json.loads(await run(prepared._replace(plan=describing)))
    header, files = described["header"], described["files"]

    lines = file_lines(files)
    key = signer.key or "your default key"
    lines.append(f"A yes signs this commit with {key}, by {signer.program}, outside the sandbox:")
    lines.append(_DATE.sub("", header))  # The time moves on while the person thinks.
    shown = "\n".join(lines)
    digest = hashlib.sha256(json.dumps([shown, signer]).encode()).hexdigest()
    on_yes = partial(_signed, prepared, header, signer, outside)
    return Preview(shown, digest, must_ask=True, on_yes=on_yes, is_whole=True)


async def _signed(prepared: PreparedCall, header: str, signer: Signer, outside: Outside) -> PreparedCall:
    message = _tidied(prepared.plan.stdin or b"")
    if not message or b"\0" in message:
        raise unsigned("git takes no message that is blank or holds a NUL")
    commit = os.fsencode(header) + b"\n\n" + message
    committer = _DATE.sub("", header).partition("\ncommitter ")[2].partition("\n")[0]
    signature = await signer.sign(commit, committer, outside)
    if not signature.startswith(b"-----BEGIN "):
        raise unsigned(f"`{signer.program}` gave no signature")
    request = json.dumps({"commit": os.fsdecode(commit), "signature": os.fsdecode(signature)})
    plan = _with_step(prepared.plan, "signed", request.encode())
    return prepared._replace(plan=plan._replace(needs_approval=True))


def _tidied(message: bytes) -> bytes:
    """Return the message as `git commit --cleanup=whitespace` would store it."""
    lines = [line.rstrip(b" \t\r") for line in message.split(b"\n")]
    text = re.sub(rb"\n{3,}", b"\n\n", b"\n".join(lines)).strip(b"\n")
    return text + b"\n" if text else b""


def _with_step(plan: Plan, step: str, stdin: bytes) -> Plan:
    invocation = plan.invocation._replace(argv=(*plan.invocation.argv, step))
    return plan._replace(invocation=invocation, stdin=stdin)
