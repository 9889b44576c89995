"""`trust`."""

from pathlib import Path

import click

from customtools_mcp.cli import options
from customtools_mcp.cli.output import confirm, counted, has_terminal, tell
from customtools_mcp.failures import Refusal
from customtools_mcp.state.host import Host


@click.command(epilog="\b\nExamples:\n  customtools-mcp trust\n  customtools-mcp trust --config .customtools/\n")
@options.config
@options.workspace
def trust(config: tuple[Path, ...], workspace: Path | None) -> None:
    """Accept the changes that wait in a project's definitions.

    Without --config, go through every file and folder that a server has had in its workspace.
    """
    from customtools_mcp.catalog.acceptance import waiting_under
    from customtools_mcp.definitions.sources import Sources
    from customtools_mcp.state.accepted import Accepted

    if not has_terminal():
        raise Refusal("accepting changes needs a person at a terminal, and stdin is not one")
    host = Host.current()
    accepted = Accepted(host.folders)
    sources = Sources.choose(config, host)
    paths = list(sources.paths)
    if sources.is_default:
        paths = [path for path in accepted.served_paths() if path.exists()]
        if workspace:
            paths = [path for path in paths if path.is_relative_to(workspace)]

    answers = []
    for path in paths:
        changes = waiting_under([path], host.folders)
        if changes:
            shown = "\n".join(change.describe() for change in changes)
            answers.append(confirm(shown, f"Accept {counted(len(changes), 'change')}?"))
            if answers[-1]:
                accepted.add(change.version for change in changes)
            tell("Accepted." if answers[-1] else "Not accepted.")
    if not answers:
        tell("No change is waiting.")
    raise SystemExit(0 if all(answers) else 1)
