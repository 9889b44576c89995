"""What a person may do to a job from the command line: read its log, and end it."""

import logging

import anyio

from customtools_mcp.calls.jobs import Jobs
from customtools_mcp.calls.jobs.job import Job
from customtools_mcp.results.characters import decoded, first_boundary, whole_length
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.job_requests import JobMessage, waiting_requests

_POLL_SECONDS = 0.1
_PIECE_BYTES = 1 << 20

log = logging.getLogger(__name__)


async def answer_requests(jobs: Jobs, folders: Folders) -> None:
    """Answer the requests for these jobs, for ever. Those for other servers' jobs are left."""
    while True:
        for request in waiting_requests(folders):
            job = jobs.shared(request.job_id)
            if job is None:
                continue
            try:
                request.answer(_answer(job, request.take()))
            except Exception as error:  # Neither a full disk nor a damaged file may end the server.
                log.warning("a request for job %s got no answer: %r", job.id, error)
        await anyio.sleep(_POLL_SECONDS)


def _answer(job: Job, request: JobMessage) -> JobMessage:
    if request["action"] == "log":
        return _piece_of_log(job, request["offset"])
    if request["action"] == "kill":
        grace_ms = job.run.plan.tool.grace_ms if job.run else 0
        job.stop("stopped by the user")
        return {"graceMs": grace_ms}
    raise ValueError(f"{request['action']} is not an action")


def _piece_of_log(job: Job, offset: int) -> JobMessage:
    """Read the log, which is already redacted, without moving any connection's place in it."""
    start, data = job.log.read(offset, _PIECE_BYTES)
    if start > offset:
        lead = first_boundary(data)
        start += lead
        data = data[lead:]
    if start + len(data) < job.log.size:
        data = data[: whole_length(data)]
    end = start + len(data)
    if end >= job.log.size:
        data += job.unfinished_line()
    return {"text": decoded(data), "start": start, "end": end, "size": job.log.size}
