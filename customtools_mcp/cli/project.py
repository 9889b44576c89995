"""Which project a command is run in, and whether its definitions are this user's."""

import os
from pathlib import Path

from customtools_mcp.definitions.sources import PROJECT_FOLDER, Sources, project_definitions
from customtools_mcp.state.accepted import Accepted
from customtools_mcp.state.host import Host


def project_around(folder: Path) -> Path | None:
    """Return the nearest folder, from this one up, that has definitions of its own."""
    real = folder.resolve()
    for candidate in (real, *real.parents):
        if project_definitions(candidate):
            return candidate
    return None


def project_of(config: Path) -> Path | None:
    """Return the project whose definitions a `--config` path names, or one file of them."""
    path = Path(os.path.abspath(config))
    for folder in (path, path.parent):
        if folder.name == PROJECT_FOLDER:
            return folder.parent.resolve()
    return None


def is_known(project: Path, host: Host) -> bool:
    """Whether this user has made or served its definitions. Nothing in a clone can say so."""
    return project in map(project_of, Accepted(host.folders).served_paths())


def known_project_around(folder: Path, host: Host) -> Path | None:
    project = project_around(folder)
    return project if project and is_known(project, host) else None


def project_started_by(file: Path) -> Path | None:
    """Return the project that would get its first definitions if this file were written."""
    project = project_of(file)
    return project if project and not project_definitions(project) else None


def note_made(project: Path, host: Host) -> None:
    """Accept the definitions that the user has just made, as serving them would."""
    from customtools_mcp.catalog.acceptance import Acceptance
    from customtools_mcp.catalog.snapshot import Snapshot

    sources = Sources((project / PROJECT_FOLDER,))
    Acceptance(Snapshot.load(sources), sources.paths, host.folders).accept_if_first_served()
