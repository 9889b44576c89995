"""The `doctor` command, which prints what `diagnosis` finds."""

import click

from customtools_mcp.cli import options
from customtools_mcp.cli.choice import Choice
from customtools_mcp.cli.printing import show, show_json

_COLOURS = {"ok": "green", "note": None, "warning": "yellow", "error": "red"}


@click.command(epilog="\b\nExample:\n  customtools-mcp doctor --workspace ~/project\n")
@options.definitions
@options.as_json
def doctor(choice: Choice, as_json: bool) -> None:
    """Check the config, state folder, shells, sandbox, PATH and clients."""
    from customtools_mcp.cli.diagnosis import examine

    findings = list(examine(choice.load(), choice.workspace(), choice.host))
    if as_json:
        show_json([finding._asdict() for finding in findings])
    else:
        for finding in findings:
            line = f"{finding.level:8}{finding.topic:16}{finding.text}"
            show(line, colour=_COLOURS[finding.level])
            for step in finding.steps:
                show(f"{'':24}{step}")
    raise SystemExit(1 if any(finding.level == "error" for finding in findings) else 0)
