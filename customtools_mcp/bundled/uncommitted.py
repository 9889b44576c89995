"""The preview of an unconfined task: a warning, and the files that differ from the last commit.

It runs unconfined before anyone has said yes, so git must start no program of the repository's.
"""

import hashlib
import os
import re
import subprocess

_WARNING = "This runs UNCONFINED, with your keys, and runs code which the agent can edit."
_PROGRAM_KEYS = r"^(filter|hook)\..*\.(clean|smudge|process|event|required)$"
_SETTINGS = ("-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}")
_STATUS = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
_VARIABLES = {
    "BLANK": "",
    "GIT_NO_LAZY_FETCH": "1",  # A partial clone would fetch by the repository's own ssh command.
    "GIT_ALLOW_PROTOCOL": "no_protocol",  # The same, before git 2.39.4.
    "GIT_OPTIONAL_LOCKS": "0",
}


def main(git: str) -> None:
    print(_WARNING)
    try:
        top = _output(git, "rev-parse", "--show-toplevel").removesuffix("\n")
        entries = _changes(git)
    except (OSError, subprocess.CalledProcessError):
        print("git can't tell which files have changed here.")
        return
    if not entries:
        print("git shows no uncommitted file.")
        return
    print(f"Uncommitted files: {len(entries)} (state {_fingerprint(top, entries)})")
    for entry in entries:
        print(entry if entry.isprintable() else ascii(entry))


def _changes(git: str) -> list[str]:
    """Return git's two columns and the path, for each file."""
    keys = _output(git, "config", "--list", "--name-only", "-z").split("\0")
    blanked = [f"--config-env={key}=BLANK" for key in keys if re.match(_PROGRAM_KEYS, key)]
    # Looking into a submodule would run that repository's filters.
    status = _output(git, *blanked, *_SETTINGS, *_STATUS, "--ignore-submodules=dirty")
    return status.split("\0")[:-1]


def _fingerprint(top: str, entries: list[str]) -> str:
    """A yes is good for this output only, so a further edit to a listed file must change it."""
    digest = hashlib.sha256()
    for entry in entries:
        file = os.path.join(top, entry[3:])
        if os.path.lexists(file):
            status = os.lstat(file)
            digest.update(f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns};".encode())
    return digest.hexdigest()[:12]


def _output(*argv: str) -> str:
    env = {**os.environ, **_VARIABLES}
    return os.fsdecode(subprocess.run(argv, env=env, capture_output=True, check=True).stdout)
