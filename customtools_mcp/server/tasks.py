"""Jobs as the Tasks extension shows them. A task has its job's id, and no state of its own."""

from datetime import UTC, datetime
from typing import Any

from mcp.server.context import ServerRequestContext
from mcp.server.mcpserver import require_client_extension
from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_PARAMS, METHOD_NOT_FOUND, RequestParams
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from customtools_mcp.calls.handover import failed
from customtools_mcp.calls.jobs import pages
from customtools_mcp.calls.jobs.job import Job
from customtools_mcp.failures import Code, Failure
from customtools_mcp.results.result import Result
from customtools_mcp.server.listing import TASKS
from customtools_mcp.server.session import Session

Context = ServerRequestContext[Any]
Data = dict[str, Any]

_POLL_MS = 1000


class TaskParams(RequestParams):
    task_id: str


class Tasks:
    def __init__(self, session: Session) -> None:
        self._session = session

    def created(self, job_id: str) -> Data:
        """Return the answer to a call that has become this job."""
        return _working(self._job(job_id)) | {"resultType": "task"}

    async def get(self, ctx: Context, params: TaskParams) -> Data:
        job = self._asked_for(ctx, params)
        task = _working(job)
        if job.run:
            return task
        secrets = self._session.connection.secrets()
        task["statusMessage"] = secrets.hide(job.state)
        task["lastUpdatedAt"] = _timestamp(job.started_at + job.outcome.duration_ms / 1000)
        if job.outcome.code is Code.ABORTED:
            return task | {"status": "cancelled"}
        # A program's failure is a result too. The status `failed` is for errors of the protocol.
        result = secrets.hide_result(_ending(job)).as_json() | {"resultType": "complete"}
        return task | {"status": "completed", "result": result}

    async def update(self, ctx: Context, params: TaskParams) -> Data:
        """Acknowledge answers and ignore them, as every question comes before the job starts."""
        self._asked_for(ctx, params)
        return {}

    async def cancel(self, ctx: Context, params: TaskParams) -> Data:
        await self._asked_for(ctx, params).kill("cancelled")
        return {}

    def _asked_for(self, ctx: Context, params: TaskParams) -> Job:
        if ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            raise MCPError(METHOD_NOT_FOUND, "Method not found", ctx.method)
        require_client_extension(ctx, TASKS)
        return self._job(params.task_id)

    def _job(self, job_id: str) -> Job:
        connection = self._session.connection
        try:
            return connection.runner.jobs.find(job_id, connection)
        except Failure as failure:
            raise MCPError(INVALID_PARAMS, f"Task not found. {failure.hint}") from None


def _working(job: Job) -> Data:
    started = _timestamp(job.started_at)
    return {
        "taskId": job.id,
        "status": "working",
        "createdAt": started,
        "lastUpdatedAt": started,
        "ttlMs": None,
        "pollIntervalMs": _POLL_MS,
    }


def _ending(job: Job) -> Result:
    """Read the job's end as a new reader, so that it is always the same and moves nobody's place."""
    reader = object()
    failure = job.outcome.failure
    if failure:
        result = failed(job, reader, failure)
    else:
        result = pages.latest(job, reader, max_bytes=job.output_limit)
    del job.cursors[reader]
    return result


def _timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
