"""Proof that a back end enforces a fence on this machine. Being installed proves nothing."""

import os
import socket
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from customtools_mcp.process.child import Command
from customtools_mcp.process.scratch import scratch_folder
from customtools_mcp.sandbox.fence import Fence, Unenforceable

_TIMEOUT_SECONDS = 20
_PROBE = """
import _socket, sys
for path in sys.argv[2:]:
    try:
        with open(path, "a") as file:
            file.write("written")
    except OSError:
        pass
try:
    if sys.argv[1]:
        connection = _socket.socket()
        connection.settimeout(2)
        connection.connect(("127.0.0.1", int(sys.argv[1])))
        print("connected")
except OSError:
    pass
"""


def prove(wrap: Callable[[Command, Fence, str], Command], *, cuts_network: bool, freezes: bool) -> None:
    """Have a real program try to get out, and raise Unenforceable if it does or can't run."""
    with scratch_folder() as root, socket.socket() as listener:
        inside, scratch = Path(root, "inside"), Path(root, "scratch")
        inside.mkdir()
        scratch.mkdir()
        allowed, outside, frozen = inside / "allowed", Path(root, "outside"), inside / "frozen"
        frozen.touch()
        port = ""
        if cuts_network:
            listener.bind(("127.0.0.1", 0))
            listener.listen()
            port = str(listener.getsockname()[1])
        argv = [sys.executable, "-I", "-S", "-c", _PROBE, port, str(allowed), str(outside), str(frozen)]
        fence = Fence((str(inside),), not cuts_network, (str(frozen),) if freezes else ())
        probe = _run(wrap(Command(argv, str(inside), os.environ), fence, str(scratch)))
        if probe.returncode or not allowed.exists():
            reason = probe.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"exit {probe.returncode}"
            raise Unenforceable(f"it can't run a program here ({reason})")
        if outside.exists() or (freezes and frozen.read_bytes()):
            raise Unenforceable("it let a program write where it must not")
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
