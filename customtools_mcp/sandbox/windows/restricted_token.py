"""Windows: a write-restricted token. `token_launcher` makes it and starts the program."""

import re
import sys
from collections.abc import Mapping
from pathlib import Path

from customtools_mcp.process.child import Command
from customtools_mcp.sandbox.confined_variables import pointing_at
from customtools_mcp.sandbox.fence import Fence, Unenforceable

NAME = "write-restricted token"
DENIALS = re.compile(rb"Access is denied|Access to the path|Permission denied")


def launcher(_environ: Mapping[str, str]) -> str:
    return sys.executable


def wrap(python: str, command: Command, fence: Fence, scratch: str) -> Command:
    if not fence.network:
        raise Unenforceable("Windows can't cut a program off from the network")
    script = str(Path(__file__).with_name("token_launcher.py"))
    writable = filter(None, (*fence.writable, fence.cache))
    argv = [python, "-I", script, scratch, command.windows_line(), *writable, "--", *fence.frozen]
    return command._replace(argv=argv, env={**command.env, **pointing_at(scratch)}, quoting=None)
