"""Asking git about a repository without running any program that the repository names."""

import os
import subprocess
import sys
from collections.abc import Sequence

NO_HOOKS = ("-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null")
PROGRAM_KEYS = r"^(filter|hook)\..*\.(clean|smudge|process|event|required)$"
# A partial clone would fetch what it lacks, by the repository's own ssh command.
_NO_FETCHING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "no_protocol", "LC_ALL": "C"}


def read(*arguments: str, may_fail: bool = False) -> str:
    return os.fsdecode(output_of(arguments, may_fail=may_fail))


def output_of(arguments: Sequence[str], *, may_fail: bool = False) -> bytes:
    env = {**os.environ, **_NO_FETCHING, "BLANK": "", "GIT_OPTIONAL_LOCKS": "0"}
    done = subprocess.run(["git", *NO_HOOKS, *arguments], env=env, capture_output=True)
    if done.returncode and not may_fail:
        sys.exit(done.stderr.decode(errors="replace").strip())
    return done.stdout


def blanking(pattern: str) -> list[str]:
    """Return the options that empty each matching setting. They need the variable BLANK."""
    keys = read("config", "--name-only", "--get-regexp", pattern, may_fail=True)
    return [f"--config-env={key}=BLANK" for key in keys.split("\n") if key]
