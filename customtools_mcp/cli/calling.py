"""Making real calls from a terminal."""

import base64
import sys
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

import anyio
import click

from customtools_mcp.calls.connection import Connection
from customtools_mcp.calls.runner import Runner
from customtools_mcp.catalog.catalog import Catalog
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.cli.output import confirm, has_terminal, show, show_json, tell
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.process.event_loop import run_until_signalled
from customtools_mcp.results.result import Result
from customtools_mcp.state.approvals import Request
from customtools_mcp.state.host import Host

T = TypeVar("T")


class TerminalCaller:
    wants_progress = False

    @property
    def can_ask(self) -> bool:
        return has_terminal()

    async def ask(self, request: Request) -> bool:
        return await anyio.to_thread.run_sync(confirm, request.facts, "Run it once?", abandon_on_cancel=True)

    async def progress(self, seconds: float, message: str) -> None:
        tell(message)


def connected(snapshot: Snapshot, workspace: Workspace, host: Host, work: Callable[[Connection], Awaitable[T]]) -> T:
    outcome: list[T] = []

    async def main() -> None:
        async with Runner.open(Catalog(snapshot), workspace, host, detaches=False) as runner:
            with runner.connect(host, trust_edits=True) as connection:
                outcome.append(await work(connection))

    run_until_signalled(main, is_brief=True)
    if not outcome:
        raise click.Abort
    return outcome[0]


def call_once(
    snapshot: Snapshot, workspace: Workspace, host: Host, name: str, arguments: Mapping[str, object], as_json: bool
) -> bool:
    async def work(connection: Connection) -> Result:
        result = await connection.call(name, arguments, TerminalCaller())
        if as_json:
            show_json(result.as_json())
        else:
            _print(result)
        return result

    return not connected(snapshot, workspace, host, work).is_error


def _print(result: Result) -> None:
    first, *notes = result.content
    if result.is_error:
        tell(first["text"])
    elif first["type"] != "text":
        data = base64.b64decode(first["data"] if "data" in first else first["resource"]["blob"])
        if sys.stdout.isatty():
            tell(f"{len(data)} bytes of binary output; redirect it to a file")
        else:
            sys.stdout.buffer.write(data)
    elif sys.stdout.isatty():
        show(first["text"].replace("\r\n", "\n").removesuffix("\n"))
    else:
        sys.stdout.buffer.write(first["text"].encode())
    sys.stdout.flush()
    for note in notes:
        tell(note["text"])
