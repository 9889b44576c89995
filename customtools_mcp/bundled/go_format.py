"""Runs gofmt on Go files alone. By itself it takes any file that is named, and walks into vendor."""

import os
import subprocess
import sys
from collections.abc import Iterator

# Go's own commands leave these out of `./...`, with every name that starts with a dot or `_`.
_SKIPPED_FOLDERS = ("vendor", "testdata", "node_modules")
_FILES_PER_RUN = 100  # Windows limits the length of a command line.
_ERROR = 2  # 1 is "would change something".


def main(gofmt: str, action: str, *paths: str) -> None:
    """`action` is gofmt's -w or -d."""
    files: list[str] = []
    for path in paths:
        if os.path.isdir(path):
            files.extend(_go_files_in(path))
        elif _is_go_file(path):
            files.append(path)
        else:
            sys.exit(f"{path} is not a Go file, so nothing was formatted")
    options = ["-l", "-w"] if action == "-w" else ["-d"]
    has_failed = False
    for start in range(0, len(files), _FILES_PER_RUN):
        done = subprocess.run([gofmt, *options, "--", *files[start : start + _FILES_PER_RUN]])
        has_failed |= done.returncode not in (0, 1)
    sys.exit(_ERROR if has_failed else 0)


def _go_files_in(top: str) -> Iterator[str]:
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if not _is_skipped(name))
        for name in sorted(names):
            path = os.path.normpath(os.path.join(folder, name))
            if _is_go_file(path) and not _is_skipped(name):
                yield path


def _is_skipped(name: str) -> bool:
    return name in _SKIPPED_FOLDERS or name.startswith((".", "_"))


def _is_go_file(path: str) -> bool:
    """A symlink may lead to a file of any kind."""
    return path.endswith(".go") and os.path.isfile(path) and not os.path.islink(path)
