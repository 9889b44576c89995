"""Windows: a write-restricted token. `token_launcher` makes it and starts the program."""

import sys
from collections.abc import Mapping
from pathlib import Path

from customtools_mcp.process.child import Command
from customtools_mcp.sandbox.fence import Fence, Unenforceable

NAME = "write-restricted token"
DENIALS = (b"Access is denied", b"Access to the path", b"Permission denied")


def launcher(_environ: Mapping[str, str]) -> str:
    return sys.executable


def wrap(python: str, command: Command, fence: Fence, scratch: str) -> Command:
    if not fence.network:
        raise Unenforceable("Windows can't cut a program off from the network")
    if fence.frozen:
        raise Unenforceable(f"Windows can't protect {fence.frozen[0]} inside a writable folder; move it elsewhere")
    line = command.windows_line()
    script = str(Path(__file__).with_name("token_launcher.py"))
    return command._replace(argv=[python, "-I", script, scratch, line, *fence.writable], quoting=None)
