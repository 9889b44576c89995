"""`preview` and `test`."""

import json
import sys
from pathlib import Path
from typing import Any

import click

from customtools_mcp.cli import options
from customtools_mcp.cli.printing import show_json, show_table, tell
from customtools_mcp.failures import Failure
from customtools_mcp.state.host import Host


def _read_arguments(_context: click.Context, _parameter: click.Parameter, text: str | None) -> dict[str, Any]:
    try:
        arguments = json.loads(sys.stdin.buffer.read() if text == "-" else text or "{}")
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"not valid JSON: {error}") from None
    if not isinstance(arguments, dict):
        raise click.BadParameter("""must be a JSON object, such as '{"pattern": "todo"}'""")
    return arguments


arguments = click.argument("arguments", metavar="[JSON]", required=False, callback=_read_arguments)


@click.command(epilog="""\b\nExample:\n  customtools-mcp preview git_log '{"count": 3}'\n""")
@options.tool_name
@arguments
@options.config
@options.workspace
@options.as_json
def preview(
    name: str, arguments: dict[str, Any], config: tuple[Path, ...], workspace: Path | None, as_json: bool
) -> None:
    """Show exactly what a call would run, and run nothing.

    JSON holds the call's arguments; - reads them from stdin.
    """
    from customtools_mcp.cli.call_facts import facts_of_call
    from customtools_mcp.policy.workspace import Workspace

    host = Host.current()
    try:
        facts = facts_of_call(options.load(config), Workspace.choose(workspace, host), host, name, arguments)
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
  customtools-mcp test git_log '{"count": 3}'
  customtools-mcp test --config tools.yaml --junit report.xml
"""
)
@click.argument("name", required=False, shell_complete=options.complete_tool_name)
@arguments
@options.config
@options.workspace
@options.as_json
@click.option("--junit", type=click.Path(dir_okay=False, path_type=Path), help="Also write a JUnit report here.")
def test(
    name: str | None,
    arguments: dict[str, Any],
    config: tuple[Path, ...],
    workspace: Path | None,
    as_json: bool,
    junit: Path | None,
) -> None:
    """Make one real call, or run every example that has `expect`.

    JSON holds the call's arguments; - reads them from stdin.
    """
    from customtools_mcp.cli.calling import call_once
    from customtools_mcp.policy.workspace import Workspace

    host = Host.current()
    if name is None:
        from customtools_mcp.cli.smoke import run_examples

        raise SystemExit(
            0 if run_examples(options.load(config), Workspace.choose(workspace, host), host, as_json, junit) else 1
        )
    if junit:
        raise click.UsageError("--junit reports on the examples, so it goes without a NAME")
    snapshot = options.load(config)
    snapshot.entry(name)
    raise SystemExit(0 if call_once(snapshot, Workspace.choose(workspace, host), host, name, arguments, as_json) else 1)
