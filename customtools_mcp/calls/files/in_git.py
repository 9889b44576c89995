"""Whether git could give a file back."""

import hashlib
import os
import subprocess
from collections.abc import Mapping
from typing import BinaryIO

from customtools_mcp.paths import leads_through
from customtools_mcp.plans.plan import Plan
from customtools_mcp.policy.programs import on_path, search_path

_SECONDS = 5
_HASH_BY_LENGTH = {40: "sha1", 64: "sha256"}
_INHERITED = ("HOME", "USERPROFILE", "SYSTEMROOT", "XDG_CONFIG_HOME")
# Listing the index runs no filter or hook. These are its two other ways to a repository's programs.
_NO_MONITOR = ("-c", "core.fsmonitor=")
_NO_FETCHING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


def git_holds(path: str, file: BinaryIO, plan: Plan, environ: Mapping[str, str]) -> bool:
    """Whether the index has these very bytes under this path. This blocks. In doubt it says no."""
    fields = _index_entry(path, plan, environ).split()
    if len(fields) < 2 or len(fields[1]) not in _HASH_BY_LENGTH:
        return False
    header = f"blob {os.fstat(file.fileno()).st_size}\0".encode()
    digest = hashlib.new(_HASH_BY_LENGTH[len(fields[1])], header, usedforsecurity=False)
    file.seek(0)
    for block in iter(lambda: file.read(1 << 20), b""):
        digest.update(block)
    return digest.hexdigest().encode() == fields[1]


def _index_entry(path: str, plan: Plan, environ: Mapping[str, str]) -> bytes:
    exposed = (plan.workspace, *(plan.policy.exposed if plan.policy else ()))
    for folder in search_path(environ):
        git = on_path("git", {"PATH": folder})
        if git and not leads_through(git, exposed):
            break
    else:
        return b""
    folder, name = os.path.split(path)
    env = {key: environ[key] for key in _INHERITED if key in environ} | _NO_FETCHING
    argv = [git, *_NO_MONITOR, "--literal-pathspecs", "ls-files", "--stage", "--", name]
    try:
        listed = subprocess.run(argv, cwd=folder, env=env, input=b"", capture_output=True, timeout=_SECONDS, check=True)
    except (OSError, subprocess.SubprocessError):
        return b""
    return listed.stdout
