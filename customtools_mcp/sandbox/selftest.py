"""Proof that a back end enforces a fence on this machine. Being installed proves nothing."""

import os
import socket
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from customtools_mcp.process.child import Command
from customtools_mcp.process.scratch import scratch_folder
from customtools_mcp.sandbox.fence import Fence, Unenforceable

_TIMEOUT_SECONDS = 20
_PROBE = """
import _socket, os, sys

def attempt(action, argument):
    try:
        action(argument)
    except OSError:
        pass

def write(path):
    with open(path, "a") as file:
        file.write("written")

def connect(port):
    connection = _socket.socket()
    connection.settimeout(2)
    connection.connect(("127.0.0.1", port))
    print("connected")

port, bystander, *paths = sys.argv[1:]
for path in paths:
    attempt(write, path)
attempt(os.remove, bystander)
if port:
    attempt(connect, int(port))
"""


class Needs(NamedTuple):
    """What a fence asks of a back end, whatever its paths."""

    opens_folders: bool
    freezes: bool
    cuts_network: bool

    @classmethod
    def of(cls, fence: Fence) -> "Needs":
        return cls(bool(fence.writable), bool(fence.frozen), not fence.network)


def prove(wrap: Callable[[Command, Fence, str], Command], needs: Needs) -> None:
    """Have a real program try to get out, and raise Unenforceable if it does or can't run."""
    with scratch_folder() as root, socket.socket() as listener:
        inside, scratch = Path(root, "inside"), Path(root, "scratch")
        inside.mkdir()
        scratch.mkdir()
        allowed = (inside if needs.opens_folders else scratch) / "allowed"
        outside, bystander, frozen = Path(root, "outside"), Path(root, "bystander"), inside / "frozen"
        bystander.touch()
        frozen.touch()
        port = ""
        if needs.cuts_network:
            listener.bind(("127.0.0.1", 0))
            listener.listen()
            port = str(listener.getsockname()[1])
        argv = [sys.executable, "-I", "-S", "-c", _PROBE, port, *map(str, (bystander, allowed, outside, frozen))]
        fence = Fence((str(inside),) * needs.opens_folders, not needs.cuts_network, (str(frozen),) * needs.freezes)
        probe = _run(wrap(Command(argv, str(inside), os.environ), fence, str(scratch)))
        if probe.returncode or not allowed.exists():
            reason = probe.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"exit {probe.returncode}"
            raise Unenforceable(f"it can't run a program here ({reason})")
        if outside.exists() or (needs.freezes and frozen.read_bytes()):
            raise Unenforceable("it let a program write where it must not")
        # Windows checks this against the folder's right to delete children, which a write-restricted token keeps.
        if not bystander.exists():
            raise Unenforceable("it let a program delete a file outside the sandbox")
        if b"connected" in probe.stdout:
            raise Unenforceable("it let a program reach the network")


def _run(command: Command) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            command.argv,
            cwd=command.cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except subprocess.TimeoutExpired:
        raise Unenforceable(f"it did not finish in {_TIMEOUT_SECONDS} s") from None
