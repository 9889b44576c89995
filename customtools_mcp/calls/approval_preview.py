"""Running a tool's `approvalPreview`, as the tool itself would run: in its folder, sandbox and environment."""

import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial

from customtools_mcp.calls import checkout, plain_commit, signed_commit, staging
from customtools_mcp.calls.approval import Preview
from customtools_mcp.calls.call import Call, Phase
from customtools_mcp.calls.prepared_call import PreparedCall
from customtools_mcp.calls.run import Run
from customtools_mcp.definitions.model import Output
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.modes.cmd import batch_program_quoting
from customtools_mcp.plans.plan import Invocation, Plan
from customtools_mcp.results.capture import Capture
from customtools_mcp.results.characters import decoded
from customtools_mcp.sandbox.backend import Sandbox
from customtools_mcp.state.host import Host

_MOST_SHOWN_BYTES = 6000
_BLOCK_BYTES = 1 << 20


async def run_preview(call: Call, prepared: PreparedCall, sandbox: Sandbox, host: Host) -> Preview | None:
    """Return None if the call has nothing to show."""
    step = partial(_output_of_step, call, sandbox, host)
    if checkout.is_checkout(prepared.plan):
        return await checkout.preview(prepared, step)
    if staging.is_staging(prepared.plan):
        return await staging.preview(prepared, step)
    if signed_commit.is_commit(prepared.plan):
        signing = await signed_commit.preview(prepared, host, step)
        if signing:
            return signing
        if prepared.plan.needs_approval and not prepared.plan.approval_preview:
            return await plain_commit.preview(prepared, step)
    argv = prepared.plan.approval_preview
    if not argv:
        return None
    plan = _plan_of_preview(prepared.plan, argv)._replace(stdin=None)
    async with _finished(call, prepared._replace(plan=plan), sandbox, host) as (capture, exit_code):
        return _preview_of(capture, exit_code)


async def _output_of_step(call: Call, sandbox: Sandbox, host: Host, prepared: PreparedCall) -> bytes:
    plan = _plan_of_preview(prepared.plan, prepared.plan.invocation.argv)
    async with _finished(call, prepared._replace(plan=plan), sandbox, host) as (capture, exit_code):
        if exit_code:
            reason = decoded(capture.stderr.store.tail(1000)).strip()
            raise Failure(Code.INVALID_ARGUMENT, reason, "Nothing was changed.")
        return b"".join(capture.stdout.store.chunks())


@asynccontextmanager
async def _finished(
    call: Call, prepared: PreparedCall, sandbox: Sandbox, host: Host
) -> AsyncIterator[tuple[Capture, int | None]]:
    """Runs the plan to its end. What it printed is kept until the block ends."""
    own_call = Call(replace(call.definition, tool=prepared.plan.tool), {})
    own_call.hosts = call.hosts  # What a preview reaches belongs in its call's row.
    own_call.enter(Phase.QUEUED)
    run = Run(own_call, prepared, sandbox, host)
    try:
        await run.to_end(None, has_timeout=True, has_company=True)
        outcome = run.outcome()
        # Programs such as `kubectl diff` exit with 1 to say that there is something to see.
        if outcome.failure and outcome.failure.code is not Code.PROCESS_EXIT:
            message = f"nothing ran, since its `approvalPreview` failed: {outcome.failure.message}"
            raise Failure(outcome.failure.code, message, outcome.failure.hint)
        assert run.capture is not None
        yield run.capture, outcome.exit_code
    finally:
        if run.capture:
            run.capture.discard()


def _plan_of_preview(plan: Plan, argv: tuple[str, ...]) -> Plan:
    as_plain_program = {
        "output": Output.model_construct(parse="terminal", encoding=plan.tool.output.encoding),
        "max_output_bytes": _MOST_SHOWN_BYTES,
        "max_spill_bytes": type(plan.tool).model_fields["max_spill_bytes"].default,
        "success_codes": (0,),
        "keep_children": False,
        "interactive": False,
        "ready_when": None,
    }
    return plan._replace(
        tool=plan.tool.model_copy(update=as_plain_program),
        invocation=Invocation(argv, quoting=batch_program_quoting(argv, plan.env)),
        background=False,
        files=(),
        output_file=None,
        new_folders=(),
    )


def _preview_of(capture: Capture, exit_code: int | None) -> Preview:
    """Only stdout and the exit code bind the approval. stderr tends to hold timings."""
    stdout = capture.stdout.store
    digest = hashlib.sha256(str(exit_code).encode())
    for offset in range(0, stdout.size, _BLOCK_BYTES):
        digest.update(stdout.read(offset, _BLOCK_BYTES)[1])

    lines = [decoded(stdout.head(_MOST_SHOWN_BYTES)).rstrip("\n") or "(the preview printed nothing)"]
    if stdout.size > _MOST_SHOWN_BYTES:
        lines.append(f"[{stdout.size - _MOST_SHOWN_BYTES} more bytes are not shown]")
    if exit_code:
        lines.append(f"[the preview exited with code {exit_code}]")
        lines.append(decoded(capture.stderr.store.tail(1000)).rstrip("\n"))
    return Preview("\n".join(filter(None, lines)), digest.hexdigest())
