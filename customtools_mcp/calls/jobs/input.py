"""Typing into an interactive job, with a person's approval if the job itself needed it."""

import hashlib
from typing import TYPE_CHECKING

from customtools_mcp.calls import approval
from customtools_mcp.calls.caller import Caller, Waiter
from customtools_mcp.calls.jobs import pages
from customtools_mcp.calls.jobs.job import Job
from customtools_mcp.calls.jobs.waits import Reply
from customtools_mcp.calls.run import Run
from customtools_mcp.calls.secrets import for_the_person
from customtools_mcp.definitions.variables import looks_secret
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.environment import spelled
from customtools_mcp.process.child import CTRL_C, CTRL_D
from customtools_mcp.results.result import Result
from customtools_mcp.state.approvals import Request
from customtools_mcp.state.host import Host

if TYPE_CHECKING:
    from customtools_mcp.calls.pipeline import Connection

_KEY_NAMES = {"^C": CTRL_C, "^D": CTRL_D}


async def type_into(job: Job, text: str, seconds: float, connection: "Connection", caller: Caller) -> Result:
    keys = _keys(text)
    run = _interactive_run(job)
    _refuse_if_it_has_others_secrets(run, connection.host)
    if run.was_approved:
        may_ask = connection.runner.snapshot.settings.approval_via == "client"
        request = _request(job, keys, connection)
        await approval.obtain(request, caller, connection.host.folders, may_ask=may_ask)
    if keys == CTRL_C:  # It is for interrupting, so it doesn't wait in line.
        return await _exchange(job, keys, seconds, connection, caller)
    async with run.keyboard:
        return await _exchange(job, keys, seconds, connection, caller)


def _keys(text: str) -> str:
    """The text and Enter, unless it already ends with a key such as that."""
    keys = _KEY_NAMES.get(text.removesuffix("\n"), text).replace("\r\n", "\n")
    if keys.endswith(("\n", "\r", "\x1b", CTRL_C, CTRL_D)):
        return keys
    return f"{keys}\n"


def _interactive_run(job: Job) -> Run:
    if job.run is None:
        message = f"nothing was typed, since job {job.id} has {job.state}"
        raise Failure(Code.INVALID_ARGUMENT, message, "job_output has its last output.")
    if not job.run.plan.tool.interactive:
        message = f"job {job.id} was not started as an interactive one, so it takes no input"
        raise Failure(Code.INVALID_ARGUMENT, message, "Read it with job_output, or end it with job_kill.")
    return job.run


def _refuse_if_it_has_others_secrets(run: Run, typist: Host) -> None:
    """In the daemon, input could make a job give away what only its own client has."""
    plan = run.plan
    secret_names = [name for name, value in plan.env.items() if looks_secret(name, value)]
    for name in (*plan.tool.credential_refs, *plan.tool.pass_env, *secret_names):
        if typist.environ.get(spelled(name)) != run.host.environ.get(spelled(name)):
            message = f"another client started job {run.call.id} with its own {name}, so nothing was typed"
            raise Failure(
                Code.INVALID_ARGUMENT, message, "Start a job of your own. You can still read or kill this one."
            )


def _request(job: Job, keys: str, connection: "Connection") -> Request:
    shown = for_the_person(connection.secrets()).hide(keys)
    shown = for_the_person(job.outcome.secrets).hide(shown)
    text = f"Type this into {job.tool} (job {job.id})?\ninput: {approval.exactly(shown)}"
    digest = hashlib.sha256(f"input {job.id} {keys}".encode()).hexdigest()
    return Request(digest, text)


async def _exchange(job: Job, keys: str, seconds: float, connection: "Connection", caller: Caller) -> Result:
    reply = Reply(job, keys)
    _interactive_run(job).type(keys)  # It may have ended while this waited.
    notes = []
    if not await reply.until_quiet(seconds, Waiter(caller)):
        notes.append(f"[it has not finished answering after {seconds:g} s: job_output reads on]")
    return pages.latest(job, connection, notes)
