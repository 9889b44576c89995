"""From a tool's name to the declared tool or built-in that answers to it."""

import json
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import anyio

from customtools_mcp.calls.caller import Caller, Waiter
from customtools_mcp.calls.connection import Connection
from customtools_mcp.calls.jobs import PAGE_BYTES
from customtools_mcp.definitions.arguments import read_arguments, refuse_if_any
from customtools_mcp.definitions.diagnostics import nearest
from customtools_mcp.definitions.values import brief, compact_json, from_json_text
from customtools_mcp.failures import Code, Failure
from customtools_mcp.results.result import Result
from customtools_mcp.results.wording import refused
from customtools_mcp.server.authoring import describe_format, propose
from customtools_mcp.server.builtins import BUILTINS
from customtools_mcp.server.listing import listed

_MOST_FOUND = 8


class UnknownTool(Exception):
    pass


class Dispatcher:
    """Each built-in is the method of its name."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._runner = connection.runner

    async def call(self, name: str, arguments: Mapping[str, Any], caller: Caller) -> Result:
        """Raises UnknownTool, Deferred or cancellation. Every other failure is a result."""
        builtin = BUILTINS.get(name)
        # A job can outlast the tool that started it, so its tools answer even when they aren't listed.
        if builtin is None or not (name.startswith("job_") or builtin.is_offered(self._runner.snapshot)):
            return await self._call_declared(name, arguments, caller)
        arguments = dict(arguments)
        inner = from_json_text(arguments.pop(builtin.object_parameter or "", None))
        if isinstance(arguments.get("definition"), dict | list):
            arguments["definition"] = json.dumps(arguments["definition"], indent=2)
        values, faults = read_arguments(builtin.parameters, arguments)
        try:
            refuse_if_any(faults)
            handler: Callable[..., Awaitable[Result]] = getattr(self, f"_{name}")
            return await handler(caller, **values, **({"arguments": inner} if builtin.object_parameter else {}))
        except Failure as failure:
            return refused(failure, self._connection.secrets())

    async def _call_declared(self, name: str, arguments: Mapping[str, Any], caller: Caller) -> Result:
        snapshot = self._runner.snapshot
        if (entry := snapshot.entries.get(name)) is None or entry.state == "disabled":
            guess = None if entry else nearest(name, snapshot.served)
            advice = f". Did you mean {guess}?" if guess else ""
            message = f"{'Disabled' if entry else 'Unknown'} tool: {brief(name)}{advice}"
            raise UnknownTool(self._connection.secrets().hide(message))
        return await self._connection.call(name, arguments, caller)

    async def _custom_tools_call(self, caller: Caller, name: str, arguments: object) -> Result:
        if arguments not in (None, "") and not isinstance(arguments, dict):
            raise Failure(Code.INVALID_ARGUMENT, f"`arguments` must be an object, not {brief(arguments)}")
        try:
            return await self._call_declared(name, arguments if isinstance(arguments, dict) else {}, caller)
        except UnknownTool as error:
            raise Failure(Code.INVALID_ARGUMENT, str(error), "custom_tools_search finds tools.") from None

    async def _custom_tools_search(self, _caller: Caller, query: str) -> Result:
        served = self._runner.snapshot.served
        names = self._runner.snapshot.index.search(query)
        if not query.strip() or not names:
            return Result.of_text(
                ", ".join(names) or "No tool matches. Try other words; an empty query lists all names."
            )
        lines = [compact_json(listed(served[name].tool)) for name in names[:_MOST_FOUND]]
        if len(names) > _MOST_FOUND:
            lines.append(f"[{len(names) - _MOST_FOUND} more match less well]")
        return Result.of_text("\n".join(lines))

    async def _custom_tools_schema(self, _caller: Caller) -> Result:
        return describe_format(self._runner.snapshot)

    async def _custom_tools_propose(self, _caller: Caller, definition: str) -> Result:
        return await anyio.to_thread.run_sync(propose, definition, self._runner.snapshot)

    async def _job_output(
        self,
        caller: Caller,
        job_id: str,
        offset: int | None = None,
        max_bytes: int = PAGE_BYTES,
        search: str = "",
        wait_ms: int = 0,
    ) -> Result:
        jobs = self._runner.jobs
        if wait_ms:
            await jobs.wait(job_id, wait_ms, Waiter(caller))
        return await jobs.search(job_id, search, offset, max_bytes) if search else jobs.read(job_id, offset, max_bytes)

    async def _job_kill(self, _caller: Caller, job_id: str) -> Result:
        return await self._runner.jobs.kill(job_id)

    async def _job_list(self, _caller: Caller) -> Result:
        lines = [
            f"{job['id']}  {job['tool']}  {job['state']}  {job['durationMs'] / 1000:.1f} s  {job['outputBytes']} bytes"
            for job in self._runner.jobs.summaries()
        ]
        return Result.of_text("\n".join(lines) or "(no jobs)")
