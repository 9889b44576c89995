"""The preview of an unconfined task: a warning, and the files that differ from the last commit.

It runs unconfined before anyone has said yes, so git must start no program of the repository's.
"""

import hashlib
import os
import shutil

from customtools_mcp.bundled.git import PROGRAM_KEYS, blanking, read

_WARNING = "This runs UNCONFINED, with your keys, and runs code which the agent can edit."
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")


def main() -> None:
    print(_WARNING)
    top = shutil.which("git") and read("rev-parse", "--show-toplevel", may_fail=True)
    if not top:
        print("git can't tell which files have changed here.")
        return
    # Looking into a submodule would run that repository's filters.
    status = read(*blanking(PROGRAM_KEYS), *_STATUS, "--ignore-submodules=dirty")
    entries = status.split("\0")[:-1]
    if not entries:
        print("git shows no uncommitted file.")
        return
    state = _fingerprint(top.removesuffix("\n"), entries)
    print(f"Uncommitted files: {len(entries)} (state {state})")
    for entry in entries:
        print(entry if entry.isprintable() else ascii(entry))


def _fingerprint(top: str, entries: list[str]) -> str:
    """A yes is good for this output only, so a further edit to a listed file must change it."""
    digest = hashlib.sha256()
    for entry in entries:
        file = os.path.join(top, entry[3:])
        if os.path.lexists(file):
            status = os.lstat(file)
            digest.update(f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns};".encode())
    return digest.hexdigest()[:12]
