"""`jobs`, `jobs log` and `jobs kill`."""

import io
import json
from collections.abc import Iterator
from typing import Any, TypeAlias

import click

from customtools_mcp import NAME
from customtools_mcp.cli import options
from customtools_mcp.cli.printing import counted, show_json, show_table, tell, when
from customtools_mcp.failures import Refusal, visible
from customtools_mcp.polling import polls
from customtools_mcp.state import job_requests
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.job_requests import JobMessage
from customtools_mcp.state.servers import end_server, running_servers

_EXAMPLES = f"\b\nExamples:\n  {NAME} jobs\n  {NAME} jobs log 3f9c\n  {NAME} jobs kill 3f9c\n"

# What a server's status says of one job, with that whole status under "server".
Listed: TypeAlias = dict[str, Any]


@click.group(invoke_without_command=True, epilog=_EXAMPLES)
@options.as_json
@options.ignored_config
@click.pass_context
def jobs(context: click.Context, as_json: bool) -> None:
    """List, read or end the jobs of your running servers."""
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"as_json": as_json}}
        return
    found = _all_jobs(Folders.current())
    if as_json:
        show_json([_facts(job) for job in found])
    elif found:
        show_table([_row(job) for job in found])
    else:
        tell("No jobs.")


@jobs.command()
@click.argument("job_id", metavar="ID")
@options.as_json
@options.ignored_config
def log(job_id: str, as_json: bool) -> None:
    """Print a job's output so far. The start of its id is enough."""
    folders = Folders.current()
    job = _find(job_id, folders)
    if as_json:
        _show_log_as_json(job, folders)
        return
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    last = "\n"
    for piece in _log_pieces(job, folders):
        click.echo(visible(line_ends.decode(piece), keep="\n\t"), nl=False)
        last = piece or last
    if not last.endswith("\n"):
        click.echo()
    tell(f"Job {job['id']} ({job['tool']}): {job['state']}")


@jobs.command()
@click.argument("job_id", metavar="ID")
@click.option(
    "--server",
    "ends_server",
    is_flag=True,
    help="End its whole server, with that server's other jobs and its clients' connections.",
)
@options.as_json
@options.ignored_config
def kill(job_id: str, ends_server: bool, as_json: bool) -> None:
    """End a job and all that it started. The start of its id is enough."""
    folders = Folders.current()
    job = _find(job_id, folders)
    name = f"{job['id']} ({job['tool']})"
    if ends_server:
        end_server(job["server"])
        tell(f"Ended server {job['server']['pid']}, and job {name} with it.")
        job = _gone(job)
    elif job.get("running"):
        grace_ms = _ask(job, {"action": "kill"}, folders)["graceMs"]
        job = _wait_for_end(job, grace_ms / 1000, folders)
        tell(f"Ended job {name}.")
    else:
        tell(f"Job {name} had already {job['state']}.")
    if as_json:
        show_json(_facts(job))


def _all_jobs(folders: Folders) -> list[Listed]:
    found = []
    for server in running_servers(folders, wait=False):  # One that is starting has no jobs.
        for job in server["jobs"]:
            found.append(job | {"server": server})
    return sorted(found, key=lambda job: job.get("startedAt", 0))


def _find(start: str, folders: Folders) -> Listed:
    matches = [job for job in _all_jobs(folders) if start and job["id"].startswith(start)]
    if not matches:
        raise Refusal(f"no job's id starts with {start!r}; `{NAME} jobs` lists them")
    if len(matches) > 1:
        choices = ", ".join(f"{job['id']} ({job['tool']})" for job in matches)
        raise Refusal(f"several jobs' ids start with {start!r}: {choices}")
    return matches[0]


def _facts(job: Listed) -> dict[str, Any]:
    facts = {key: job.get(key) for key in ("id", "tool", "state", "running", "startedAt")}
    return facts | {"workspace": job["server"]["workspace"], "serverPid": job["server"]["pid"]}


def _row(job: Listed) -> list[str]:
    started = when(job["startedAt"]) if "startedAt" in job else "-"
    return [job["id"], job["tool"], started, job["server"]["workspace"], job["state"]]


def _gone(job: Listed) -> Listed:
    return job | {"running": False, "state": "ended with its server"}


def _current(job: Listed, folders: Folders) -> Listed | None:
    return next((each for each in _all_jobs(folders) if each["id"] == job["id"]), None)


def _ask(job: Listed, request: JobMessage, folders: Folders) -> JobMessage:
    if not job["server"].get("answersJobRequests"):
        raise _out_of_reach(job, "is of an older version, which can't read or end one job for you")
    answer = job_requests.ask(job["id"], request, folders)
    if answer is not None:
        return answer
    if _current(job, folders) is None:
        raise Refusal(f"job {job['id']} has just gone, and its log with it")
    seconds = job_requests.PATIENCE_SECONDS
    raise _out_of_reach(job, f"gave no answer in {seconds} s, so it may be stopped or hung")


def _out_of_reach(job: Listed, problem: str) -> Refusal:
    return Refusal(
        f"the job's server, process {job['server']['pid']}, {problem}. "
        f"To end that server and all of its jobs: {NAME} jobs kill --server {job['id']}"
    )


def _wait_for_end(job: Listed, grace_seconds: float, folders: Folders) -> Listed:
    for _ in polls(grace_seconds + job_requests.PATIENCE_SECONDS):
        now = _current(job, folders) or _gone(job)
        if not now["running"]:
            return now
    raise _out_of_reach(job, "took the request, but the job is still running")


def _log_pieces(job: Listed, folders: Folders) -> Iterator[str]:
    """Yield the log as far as it went at the first answer, since a job may never stop printing."""
    offset = 0
    piece = _ask(job, {"action": "log", "offset": offset}, folders)
    size = piece["size"]
    while True:
        if piece["start"] > offset:
            tell(f"[{counted(piece['start'] - offset, 'byte')} no longer kept]", colour="yellow")
        yield piece["text"]
        offset = piece["end"]
        if offset >= size:
            return
        piece = _ask(job, {"action": "log", "offset": offset}, folders)


def _show_log_as_json(job: Listed, folders: Folders) -> None:
    """Print one object. Its `output` is written a piece at a time, which keeps memory flat."""
    opening = json.dumps(_facts(job) | {"output": ""}).removesuffix('"}')
    for piece in _log_pieces(job, folders):
        click.echo(opening + json.dumps(piece)[1:-1], nl=False)
        opening = ""
    click.echo('"}')
