"""Making real calls from a terminal."""

import sys
from collections.abc import Awaitable, Callable, Mapping
from typing import TypeVar

import anyio
import click

from customtools_mcp.calls.pipeline import Connection
from customtools_mcp.calls.runner import Runner
from customtools_mcp.catalog.catalog import Catalog
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.cli.choice import Choice
from customtools_mcp.cli.printing import confirm, has_terminal, show, show_json, tell
from customtools_mcp.process.event_loop import run_until_signalled
from customtools_mcp.results.result import Result
from customtools_mcp.state.approvals import Answer, Request

T = TypeVar("T")


class TerminalCaller:
    wants_progress = False
    takes_tasks = False
    client = "command line"

    @property
    def can_ask(self) -> bool:
        return has_terminal()

    async def ask(self, request: Request) -> Answer:
        question = f"{request.label}?"
        approved = await anyio.to_thread.run_sync(confirm, request.facts, question, abandon_on_cancel=True)
        return Answer(approved, at_terminal=True)

    async def progress(self, seconds: float, message: str) -> None:
        tell(message)


def connected(snapshot: Snapshot, choice: Choice, work: Callable[[Connection], Awaitable[T]]) -> T:
    """Definitions that the person didn't name ask about a waiting change, as a server's do."""
    workspace, host, is_named = choice.workspace(), choice.host, not choice.is_found
    outcome: list[T] = []

    async def main() -> None:
        async with Runner.open(Catalog(snapshot), workspace, host, is_serving=False) as runner:
            with Connection.open(runner, host, trust_edits=is_named, without_sandbox="run") as connection:
                outcome.append(await work(connection))
                _say_how_they_ran(connection)

    run_until_signalled(main, is_brief=True)
    if not outcome:
        raise click.Abort
    return outcome[0]


def _say_how_they_ran(connection: Connection) -> None:
    gaps = connection.sandbox_gaps
    for gap in dict.fromkeys(gaps.values()):
        tools = ", ".join(tool for tool in gaps if gaps[tool] == gap)
        tell(f"{tools} ran {gap.how}: {gap.reason}", colour="yellow")


async def call_from_terminal(connection: Connection, name: str, arguments: Mapping[str, object]) -> Result:
    result = await connection.call(name, arguments, TerminalCaller())
    return connection.secrets().hide_result(result)


def call_once(snapshot: Snapshot, choice: Choice, name: str, arguments: Mapping[str, object], as_json: bool) -> bool:
    async def work(connection: Connection) -> Result:
        result = await call_from_terminal(connection, name, arguments)
        if as_json:
            show_json(result.as_json())
        else:
            _print(result)
        return result

    return not connected(snapshot, choice, work).is_error


def _print(result: Result) -> None:
    if result.is_error:
        tell(result.text)
        return
    attachment = result.attachment
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(result.output.encode() if attachment is None else attachment)
    elif attachment is None:
        show(result.output.replace("\r\n", "\n").removesuffix("\n") or "(no output)")
    else:
        tell(f"{len(attachment)} bytes of binary output; redirect it to a file")
    sys.stdout.flush()
    if result.notes:
        tell(result.notes)
