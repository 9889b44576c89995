"""The files of a call's `file` pieces. They may hold credentials, so they are private state."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from customtools_mcp.process import scratch
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.writing import owner_only

_FOLDER = "calls"


@contextmanager
def private_files(contents: Sequence[bytes], folders: Folders) -> Iterator[list[str]]:
    """Write the files in one folder that only their owner can open, and give their paths."""
    with scratch.scratch_folder(folders.private(_FOLDER)) as folder:
        paths = []
        for number, content in enumerate(contents, 1):
            path = os.path.join(folder, f"file-{number}")
            with open(path, "xb", opener=owner_only) as file:
                file.write(content)
            paths.append(path)
        yield paths


def remove_abandoned(folders: Folders) -> None:
    """Remove the files of killed servers, whatever their version named the folders."""
    scratch.remove_abandoned(folders.state / _FOLDER, prefix="")
