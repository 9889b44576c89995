"""`check`."""

import click

from customtools_mcp.cli import options
from customtools_mcp.cli.choice import Choice
from customtools_mcp.cli.printing import counted, show, show_json, tell


@click.command(epilog="\b\nExample:\n  customtools-mcp check --config tools.yaml\n")
@options.definitions
@options.as_json
def check(choice: Choice, as_json: bool) -> None:
    """Report everything that is wrong with the definitions."""
    from customtools_mcp.catalog.availability import missing_programs
    from customtools_mcp.cli.windows_limits import windows_limits
    from customtools_mcp.definitions.diagnostics import errors_among

    snapshot = choice.load()
    chosen, host = choice.workspace(), choice.host
    diagnostics = [*snapshot.diagnostics, *missing_programs(snapshot, chosen, host)]
    diagnostics += windows_limits(snapshot, chosen, host)
    tools = len(snapshot.entries)
    errors = len(errors_among(diagnostics))
    if as_json:
        show_json({"ok": not errors, "tools": tools, "diagnostics": [each.as_json() for each in diagnostics]})
    else:
        for diagnostic in diagnostics:
            headline, _, rest = str(diagnostic).partition("\n")
            show(headline, colour="red" if diagnostic.severity == "error" else "yellow")
            show(rest + "\n")
        counts = [counted(tools, "tool"), counted(errors, "error"), counted(len(diagnostics) - errors, "warning")]
        tell(", ".join(counts), colour="red" if errors else "green")
    raise SystemExit(1 if errors else 0)
