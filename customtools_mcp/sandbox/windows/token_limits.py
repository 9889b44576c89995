"""Ordinary work that fails under the Windows token, for `check` and `doctor` to point out.

The token can write only to what has an access entry for one of its own SIDs. Whatever a program
makes for the user alone is therefore shut to it, and adding the user's SID would open every file.
This module only advises: no call leaves the sandbox because of it.
"""

import subprocess
import sys
from collections.abc import Iterator, Mapping
from pathlib import PureWindowsPath
from typing import NamedTuple

from customtools_mcp.process.child import Command
from customtools_mcp.process.scratch import scratch_folder
from customtools_mcp.sandbox.fence import Fence
from customtools_mcp.sandbox.windows import restricted_token

_TIMEOUT_SECONDS = 20
_FREE_IT = "A tool with `sandbox: danger-full-access` runs without the token, and unconfined."
_UNPACKAGED = "Install it from its own installer, or name another program in `executable`."
# Each program does one piece of ordinary work, and stands beside what needs that work.
_PROBES = {
    "import multiprocessing; multiprocessing.Pipe()": (
        "a named pipe, which Node needs to read a child's output, as most test runners do"
    ),
    "import os, tempfile; os.mkdir(os.path.join(tempfile.mkdtemp(), 'inner'))": (
        "a folder from Python's mkdtemp, which pip and pytest's tmp_path need"
    ),
}


class Limit(NamedTuple):
    tool: str  # The first tool that it affects.
    message: str
    hint: str


def limits(programs: Mapping[str, str], environ: Mapping[str, str]) -> Iterator[Limit]:
    """Yield what fails for the tools that run under the token, given each one's program."""
    with_bash: list[str] = []
    from_store: list[str] = []
    others: list[str] = []
    for tool, program in programs.items():
        path = PureWindowsPath(program.lower())
        if path.stem in ("bash", "sh"):
            with_bash.append(tool)
        elif "windowsapps" in path.parts:
            from_store.append(tool)
        else:
            others.append(tool)

    if with_bash:
        cause = "Git's and MSYS2's bash can't start in the Windows sandbox"
        yield Limit(with_bash[0], f"{cause}, so these fail: {', '.join(with_bash)}", _FREE_IT)
    if from_store:
        cause = "a program from the Microsoft Store can't start in the Windows sandbox"
        yield Limit(from_store[0], f"{cause}, so these fail: {', '.join(from_store)}", _UNPACKAGED)
    if others:
        for work in _failing_work(environ):
            yield Limit(others[0], f"in the Windows sandbox no program can use {work}", _FREE_IT)


def _failing_work(environ: Mapping[str, str]) -> list[str]:
    """Try each probe under the token. Where nothing runs at all, the self-test says so."""
    if not _succeeds("pass", environ):
        return []
    return [work for source, work in _PROBES.items() if not _succeeds(source, environ)]


def _succeeds(source: str, environ: Mapping[str, str]) -> bool:
    with scratch_folder() as folder:
        command = Command([sys.executable, "-I", "-S", "-c", source], folder, environ)
        fence = Fence(writable=(folder,), network=True)
        confined = restricted_token.wrap(sys.executable, command, fence, folder)
        try:
            done = subprocess.run(
                confined.argv,
                cwd=folder,
                env=confined.env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            return False
        return done.returncode == 0
