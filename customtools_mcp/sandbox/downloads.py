"""Shows what the user has downloaded in a private store, with a symlink for each file."""

import os
import shutil
import sys
from contextlib import suppress
from functools import partial

from customtools_mcp.paths import entries_of

assert sys.platform != "win32"

# The package manager writes to these in place, and makes them again if they are missing.
_REWRITTEN = (".lock", "/list")


def link_into(cache: str, private: str, own: str, part: str) -> None:
    """Link the files under `own`/`part` into the store `cache`/`private`."""
    if os.path.isdir(os.path.join(own, part)):
        folder = os.open(cache, os.O_RDONLY)
        try:
            _link(os.path.join(own, part), folder, [private, *part.split("/")])
        finally:
            os.close(folder)


def _link(source: str, parent: int, steps: list[str]) -> None:
    """A confined call can write here, so no symlink is followed on the way down."""
    with suppress(OSError):
        os.mkdir(steps[0], dir_fd=parent)
    try:
        folder = os.open(steps[0], os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    except OSError:
        return
    try:
        if steps[1:]:
            _link(source, folder, steps[1:])
        else:
            _link_entries(source, folder)
    finally:
        os.close(folder)


def _link_entries(source: str, folder: int) -> None:
    for entry in entries_of(source):
        # A checkout that Cargo has finished never changes, so it is linked whole.
        if entry.is_dir(follow_symlinks=False) and not os.path.exists(f"{entry.path}/.cargo-ok"):
            _link(entry.path, folder, [entry.name])
        elif not entry.path.endswith(_REWRITTEN):
            with suppress(OSError):
                _link_file(entry, folder)


def _link_file(entry: os.DirEntry[str], folder: int) -> None:
    if "/git/db/" not in entry.path or "/objects/" in entry.path:
        os.symlink(entry.path, entry.name, dir_fd=folder)
        return
    # git takes no symlink for a ref, so all but its objects are copied.
    opener = partial(os.open, mode=0o644, dir_fd=folder)
    with open(entry.path, "rb") as source, open(entry.name, "xb", opener=opener) as copy:
        shutil.copyfileobj(source, copy)
