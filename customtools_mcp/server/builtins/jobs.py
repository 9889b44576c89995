"""Reading, typing into, stopping and listing jobs.

A job can outlast the tool that started it, so these answer even when they aren't listed.
"""

from typing import TYPE_CHECKING

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.patterns import checked
from customtools_mcp.failures import Code, Failure
from customtools_mcp.results.result import Result
from customtools_mcp.server.builtins.entry import Builtin, Context, parameter

if TYPE_CHECKING:
    from customtools_mcp.calls.jobs.job import Job
    from customtools_mcp.results.searching import Finder

_LONGEST_WAIT_MS = 600_000


async def _output(
    context: Context,
    job_id: str,
    offset: int | None = None,
    tail: int = 0,
    max_bytes: int = 30_000,
    search: str = "",
    regex: str = "",
    wait_ms: int = 0,
) -> Result:
    from customtools_mcp.calls.caller import Waiter
    from customtools_mcp.calls.jobs import pages, waits

    job = _job(context, job_id)
    finder = _finder(search, regex)
    waiter = Waiter(context.caller)
    if finder:
        start = pages.search_start(job, offset, tail)
        if wait_ms:
            await waits.for_match(job, finder, start, wait_ms / 1000, waiter)
        return await pages.matches(job, finder, start, max_bytes)
    if wait_ms:
        await waits.for_end(job, wait_ms / 1000, waiter)
    if tail:
        return pages.tail(job, context.connection, tail, max_bytes)
    return pages.read(job, context.connection, offset, max_bytes)


def _finder(search: str, regex: str) -> "Finder | None":
    from customtools_mcp.results.searching import PlainText, Regex

    if search and regex in ("true", "false"):  # It was taken for a switch.
        search, regex = ("", search) if regex == "true" else (search, "")
    if search and regex:
        raise Failure(Code.INVALID_ARGUMENT, "give `search` or `regex`, not both")
    if not regex:
        return PlainText(search) if search else None
    try:
        return Regex(checked(regex))
    except ValueError as error:
        raise Failure(Code.INVALID_ARGUMENT, f"`regex` {error}") from None


async def _input(context: Context, job_id: str, text: str, wait_ms: int | None = None) -> Result:
    from customtools_mcp.calls.jobs.input import type_into
    from customtools_mcp.calls.jobs.waits import REPLY_SECONDS

    seconds = wait_ms / 1000 if wait_ms else REPLY_SECONDS
    return await type_into(_job(context, job_id), text, seconds, context.connection, context.caller)


async def _kill(context: Context, job_id: str) -> Result:
    from customtools_mcp.calls.jobs import pages

    job = _job(context, job_id)
    await job.kill("stopped by job_kill")
    return pages.state(job)


async def _list(context: Context) -> Result:
    lines = []
    for job in context.connection.runner.jobs.summaries(context.connection):
        seconds = job["durationMs"] / 1000
        lines.append(f"{job['id']}  {job['tool']}  {job['state']}  {seconds:.1f} s  {job['outputBytes']} bytes")
    return Result.of_text("\n".join(lines) or "(no jobs)")


def _job(context: Context, job_id: str) -> "Job":
    return context.connection.runner.jobs.find(job_id, context.connection)


def _has_tools(snapshot: Snapshot) -> bool:
    return bool(snapshot.served)


def _has_jobs(snapshot: Snapshot) -> bool:
    return any(each.tool.can_become_job for each in snapshot.served.values())


def _has_terminals(snapshot: Snapshot) -> bool:
    served = snapshot.served.values()
    if any(each.tool.interactive for each in served):
        return True
    return any(each.shell and each.shell.offers_terminal for each in served)


_JOB_ID = parameter("string", required=True)

TOOLS = {
    "job_output": Builtin(
        _output,
        "Read a job, or output that was too long to show: its state and what is new since the last read.",
        {
            "job_id": _JOB_ID,
            "offset": parameter("integer", "Read from this byte instead", min=0),
            "tail": parameter("integer", "Read only this many last lines", min=0),
            "max_bytes": parameter("integer", min=1, max=1_000_000),
            "search": parameter("string", "Give only the lines that contain this text", max_length=1000),
            "regex": parameter("string", "Give only the lines that match this", max_length=1000),
            "wait_ms": parameter(
                "integer", "First wait this long for a match, or else the job's end", min=0, max=_LONGEST_WAIT_MS
            ),
        },
        _has_tools,
        answers_unlisted=True,
        listed_when={"tail": _has_jobs, "regex": _has_jobs},
    ),
    "job_input": Builtin(
        _input,
        "Type into an interactive job, and get its reply as soon as it goes quiet.",
        {
            "job_id": _JOB_ID,
            "text": parameter(
                "string",
                "Enter is added if it lacks one. ^C alone sends Ctrl+C, and ^D Ctrl+D",
                required=True,
                max_length=100_000,
            ),
            "wait_ms": parameter(
                "integer", "The longest wait for a reply; 3000 if absent", min=0, max=_LONGEST_WAIT_MS
            ),
        },
        _has_terminals,
        read_only=False,
        answers_unlisted=True,
    ),
    "job_kill": Builtin(
        _kill,
        "Stop a job and all that it started.",
        {"job_id": _JOB_ID},
        _has_jobs,
        read_only=False,
        answers_unlisted=True,
    ),
    "job_list": Builtin(_list, "List the jobs and their states.", {}, _has_jobs, answers_unlisted=True),
}
