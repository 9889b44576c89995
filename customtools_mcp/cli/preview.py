"""`preview` and `test`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click

from customtools_mcp.cli import options
from customtools_mcp.cli.choice import Choice
from customtools_mcp.cli.printing import has_terminal, show_json, show_table, tell
from customtools_mcp.failures import Failure

if TYPE_CHECKING:
    from customtools_mcp.catalog.snapshot import Snapshot

words = click.argument("words", metavar="[KEY=VALUE]...", nargs=-1)


def _arguments(snapshot: "Snapshot", name: str, words: tuple[str, ...]) -> dict[str, object]:
    from customtools_mcp.cli.words import arguments_from
    from customtools_mcp.definitions.arguments import parameters_of

    definition = snapshot.entry(name).definition
    if definition is None:  # The call says what is wrong with it.
        return {}
    return arguments_from(words, parameters_of(definition.tool))


@click.command(epilog="""\b\nExample:\n  customtools-mcp preview git_log count=3\n""")
@options.tool_name
@words
@options.definitions
@options.as_json
def preview(name: str, words: tuple[str, ...], choice: Choice, as_json: bool) -> None:
    """Show exactly what a call would run, and run nothing.

    Repeat a KEY for an array. One JSON object can give the arguments instead; - reads it from stdin.
    """
    from customtools_mcp.cli.call_facts import facts_of_call

    snapshot = choice.load()
    try:
        arguments = _arguments(snapshot, name, words)
        facts = facts_of_call(snapshot, choice.workspace(), choice.host, name, arguments)
    except Failure as failure:
        tell(str(failure), colour="red")
        raise SystemExit(1) from None
    if as_json:
        show_json(facts)
        return
    rows = []
    for key, value in facts.items():
        if key != "tool" and value not in (None, [], {}):
            rows.append([f"{key}:", value if key in ("cwd", "sandbox") else json.dumps(value, ensure_ascii=False)])
    show_table(rows)


@click.command(
    epilog="""\b
Examples:
  customtools-mcp test git_log count=3
  customtools-mcp test pytest paths=tests/a.py paths=tests/b.py
  customtools-mcp test --config tools.yaml --junit report.xml
"""
)
@click.argument("name", required=False, shell_complete=options.complete_tool_name)
@words
@options.definitions
@options.as_json
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write a JUnit report here.")
def test(
    name: str | None,
    words: tuple[str, ...],
    choice: Choice,
    as_json: bool,
    junit: Path | None,
) -> None:
    """Make one real call, or run every example that has `expect`.

    Repeat a KEY for an array. One JSON object can give the arguments instead; - reads it from stdin.
    """
    from customtools_mcp.cli.calling import call_once

    if junit and name is not None:
        raise click.UsageError("--junit reports on the examples, so it goes without a NAME")
    snapshot = choice.load()
    arguments = {} if name is None else _arguments(snapshot, name, words)
    if choice.is_found and not has_terminal():
        _show_waiting(snapshot, choice, name)
    if name is None:
        from customtools_mcp.cli.smoke import run_examples

        has_passed = run_examples(snapshot, choice, as_json, junit)
    else:
        has_passed = call_once(snapshot, choice, name, arguments, as_json)
    raise SystemExit(0 if has_passed else 1)


def _show_waiting(snapshot: "Snapshot", choice: Choice, name: str | None) -> None:
    """Show the changes that the call's own question would, if there were a terminal to ask in."""
    from customtools_mcp.catalog.acceptance import Acceptance

    acceptance = Acceptance.as_served(snapshot, choice.host.folders)
    if name is not None and name in snapshot.served:
        changes = acceptance.changes_for(snapshot.served[name])
    else:
        changes = acceptance.waiting()
    for change in changes:
        tell(change.describe(), colour="yellow")
    if changes:
        tell(f"`trust` accepts this. With --config {choice.sources.paths[0]}, `test` doesn't ask.")
