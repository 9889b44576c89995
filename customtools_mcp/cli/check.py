"""`check`."""

from pathlib import Path

import click

from customtools_mcp.cli import options
from customtools_mcp.cli.output import counted, show, show_json, tell
from customtools_mcp.state.host import Host


@click.command(epilog="\b\nExample:\n  customtools-mcp check --config tools.yaml\n")
@options.config
@options.workspace
@options.as_json
def check(config: tuple[Path, ...], workspace: Path | None, as_json: bool) -> None:
    """Report everything that is wrong with the definitions."""
    from customtools_mcp.catalog.availability import missing_programs
    from customtools_mcp.definitions.diagnostics import errors_among
    from customtools_mcp.plans.workspace import Workspace

    host = Host.current()
    snapshot = options.load(config)
    diagnostics = [*snapshot.diagnostics, *missing_programs(snapshot, Workspace.choose(workspace, host), host)]
    errors = len(errors_among(diagnostics))
    if as_json:
        show_json({"ok": not errors, "tools": len(snapshot.entries), "diagnostics": [d.as_json() for d in diagnostics]})
    else:
        for diagnostic in diagnostics:
            headline, _, rest = str(diagnostic).partition("\n")
            show(headline, colour="red" if diagnostic.severity == "error" else "yellow")
            show(rest + "\n")
        counts = {"tool": len(snapshot.entries), "error": errors, "warning": len(diagnostics) - errors}
        tell(", ".join(counted(count, noun) for noun, count in counts.items()), colour="red" if errors else "green")
    raise SystemExit(1 if errors else 0)
