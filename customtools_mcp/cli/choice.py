"""Which definitions a command reads or edits. A server never chooses in this way."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from customtools_mcp.cli.printing import tell
from customtools_mcp.cli.project import is_known, project_around
from customtools_mcp.definitions.sources import PROJECT_FOLDER, Sources
from customtools_mcp.state.host import Host

if TYPE_CHECKING:
    from customtools_mcp.catalog.snapshot import Snapshot
    from customtools_mcp.policy.workspace import Workspace


class Choice(NamedTuple):
    sources: Sources
    host: Host
    folder: Path | None = None  # The workspace, unless that is the current folder.
    is_found: bool = False  # Whether these are a project's definitions, which nobody named.
    notice: str = ""

    @classmethod
    def of(cls, config: Sequence[Path], workspace: Path | None, user: bool, *, must_exist: bool = True) -> "Choice":
        """Take what is named, else a known project's definitions, else the user's own."""
        host = Host.current()
        if user and config:
            raise click.UsageError("--user and --config each name the definitions; choose one")
        if user:
            own = Sources((host.folders.default_definitions_file,), is_default=True)
            return cls(own, host, workspace)
        sources = Sources.choose(config, host, must_exist=must_exist)
        project = project_around(workspace or Path(host.cwd)) if sources.is_default else None
        if project is None:
            return cls(sources, host, workspace)

        definitions = project / PROJECT_FOLDER
        shown = definitions if workspace else os.path.relpath(definitions, host.cwd)
        if not is_known(project, host):
            notice = (
                f"This project has definitions that you have never made or served. To use them, add: --config {shown}"
            )
            return cls(sources, host, workspace, notice=notice)
        notice = f"Using {shown}, in the workspace {workspace or project}. --user takes your own."
        return cls(Sources((definitions,)), host, workspace or project, True, notice)

    def announce(self) -> None:
        if self.notice:
            tell(self.notice, colour=None if self.is_found else "yellow")

    def load(self) -> "Snapshot":
        from customtools_mcp.catalog.snapshot import Snapshot

        return Snapshot(self.sources).following(self.sources.read(takes_pipes=True))

    def workspace(self) -> "Workspace":
        from customtools_mcp.policy.workspace import Workspace

        return Workspace.choose(self.folder, self.host)
