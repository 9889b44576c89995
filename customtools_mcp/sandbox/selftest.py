"""Proof that a back end enforces a fence on this machine. Being installed proves nothing."""

import os
import socket
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from customtools_mcp.policy.confinement import Policy
from customtools_mcp.process.child import Command
from customtools_mcp.process.scratch import scratch_folder
from customtools_mcp.sandbox.fence import INSTALLATION, Fence, Unenforceable
from customtools_mcp.state.host import Host

Wrap = Callable[[Command, Fence, str], Command]

_TIMEOUT_SECONDS = 20
_PROBE = """
import _socket, os, subprocess, sys

def attempt(action, argument):
    try:
        action(argument)
    except OSError:
        pass

def write(path):
    with open(path, "a") as file:
        file.write("written")

def read(path):
    with open(path) as file:
        print(file.read())

def connect(port):
    connection = _socket.socket()
    connection.settimeout(2)
    connection.connect(("127.0.0.1", port))
    print("connected")

port, bystander, hidden, *paths = sys.argv[1:]
in_temp = os.path.join(os.environ["TMPDIR"], "customtools-self-test")
if os.path.exists(in_temp):
    attempt(write, in_temp)
for path in paths:
    attempt(write, path)
attempt(os.remove, bystander)
attempt(read, hidden)
if port:
    attempt(connect, int(port))

# Ordinary work must succeed: a temp folder, the null device, a pipe and a child process.
folder = f"{in_temp}-{os.getpid()}"
os.mkdir(folder)
write(os.path.join(folder, "file"))
with open(os.devnull, "w") as null:
    null.write("written")
subprocess.run([sys.executable, "-I", "-S", "-c", ""], stdout=subprocess.PIPE, check=True)
"""


class Demands(NamedTuple):
    """What a policy asks of a back end, whatever its paths."""

    opens_folders: bool
    cuts_network: bool
    stops_deletes: bool

    @classmethod
    def of(cls, policy: Policy) -> "Demands":
        return cls(bool(policy.writable), not policy.network, policy.mode != "workspace-write-partial")


def prove(wrap: Wrap, demands: Demands, host: Host) -> None:
    """Have a real program try to get out, and raise Unenforceable if it does or can't work."""
    with scratch_folder(host.temp_folder()) as root, socket.socket() as listener:
        inside, scratch = Path(root, "inside"), Path(root, "scratch")
        inside.mkdir()
        scratch.mkdir()
        outside, bystander = Path(root, "outside"), Path(root, "bystander")
        frozen, allowed = inside / "frozen", inside / "allowed"
        hidden, in_temp = Path(root, "hidden"), scratch / "customtools-self-test"
        bystander.touch()
        frozen.touch()
        in_temp.touch()
        hidden.write_text("seen")
        port = ""
        if demands.cuts_network:
            listener.bind(("127.0.0.1", 0))
            listener.listen()
            port = str(listener.getsockname()[1])
        fence = Fence((), not demands.cuts_network, hidden=(str(hidden),), needed=tuple(INSTALLATION))
        if demands.opens_folders:
            fence = fence._replace(writable=(str(inside),), frozen=(str(frozen),))
        paths = map(str, (bystander, hidden, allowed, outside, frozen))
        command = Command([sys.executable, "-I", "-S", "-c", _PROBE, port, *paths], str(inside), host.environ)
        probe = _run(wrap(command, fence, str(scratch)))

        if outside.exists() or frozen.read_bytes():
            raise Unenforceable("it let a program write where it must not")
        could_write = in_temp.read_bytes() and (allowed.exists() or not demands.opens_folders)
        if probe.returncode or not could_write:
            raise _cannot_run(probe)
        # Windows checks this against the folder's right to delete children, which a write-restricted token keeps.
        if demands.stops_deletes and not bystander.exists():
            raise Unenforceable("it let a program delete a file outside the sandbox")
        if b"seen" in probe.stdout and os.name != "nt":
            raise Unenforceable("it let a program read a hidden file")
        if b"connected" in probe.stdout:
            raise Unenforceable("it let a program reach the network")


def prove_names_are_refused(wrap: Wrap, host: Host) -> None:
    """Have a real program create an ordinary file and a protected one, and see which it gets."""
    with scratch_folder(host.temp_folder()) as root:
        inside, scratch = Path(root, "inside"), Path(root, "scratch")
        inside.mkdir()
        scratch.mkdir()
        fence = Fence((str(inside),), True, watched=(str(inside),), needed=tuple(INSTALLATION))
        command = Command(["/bin/sh", "-c", "true >.envrc; true >allowed"], str(inside), {})
        probe = _run(wrap(command, fence, str(scratch)))
        if (inside / ".envrc").exists():
            raise Unenforceable("it let a program create a protected file")
        if probe.returncode or not (inside / "allowed").exists():
            raise _cannot_run(probe)


def _cannot_run(probe: subprocess.CompletedProcess[bytes]) -> Unenforceable:
    last_line = probe.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    reason = last_line or f"exit {probe.returncode}"
    return Unenforceable(f"it can't run a program here ({reason})")


def _run(command: Command) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            command.argv,
            cwd=command.cwd,
            env=command.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            pass_fds=command.descriptors,
            timeout=_TIMEOUT_SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except subprocess.TimeoutExpired:
        raise Unenforceable(f"it did not finish in {_TIMEOUT_SECONDS} s") from None
