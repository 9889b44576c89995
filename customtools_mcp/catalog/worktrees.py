"""A repository's new worktree starts from the definitions that were accepted in another."""

import os
from pathlib import Path

from customtools_mcp.paths import read_small
from customtools_mcp.policy.repositories import Repository
from customtools_mcp.state.accepted import Accepted


def start_from_another_worktree(path: Path, accepted: Accepted) -> None:
    """Give a `--config` path that was never served the record of the same path in another worktree."""
    if accepted.files_under(path) is not None or accepted.covers(path):
        return
    path_here = Path(os.path.realpath(path.parent), path.name)
    repository = Repository.around(str(path_here.parent))
    if repository is None:
        return
    for top in _worktrees(repository):
        path_there = top / path_here.relative_to(repository.top)
        sources = accepted.files_under(path_there)
        if sources is None and accepted.covers(path_there):  # It was served as part of its folder.
            sources = [os.path.realpath(path_there)]
        if sources is None:
            continue
        files = []
        for source in map(Path, sources):
            file = repository.top / source.relative_to(top) if source.is_relative_to(top) else source
            accepted.copy(str(source), str(file))
            files.append(str(file))
        accepted.note_served(path, files)
        return


def _worktrees(repository: Repository) -> list[Path]:
    """Return their top folders, the main one first."""
    common = Path(os.path.realpath(repository.common_folder))
    markers = [common] if common.name == ".git" else []
    for pointer in sorted(common.glob("worktrees/*/gitdir")):
        markers.append(pointer.parent / read_small(str(pointer)).rstrip("\r\n").partition("\0")[0])
    return [Path(os.path.realpath(marker.parent)) for marker in markers]
