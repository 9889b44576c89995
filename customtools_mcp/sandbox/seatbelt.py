"""macOS: a Seatbelt profile, through sandbox-exec. Paths go in as parameters, never as profile text."""

import os
from collections.abc import Iterable, Mapping

from customtools_mcp.process.child import Command
from customtools_mcp.sandbox.fence import Fence, Unenforceable

NAME = "Seatbelt"
DENIALS = (b"Operation not permitted",)

_SANDBOX_EXEC = "/usr/bin/sandbox-exec"
# Of two rules that match, the later one wins.
_BASE = [
    "(version 1)",
    "(allow default)",
    "(deny appleevent-send lsopen job-creation)",  # Each has another process run a program, unconfined.
    "(deny user-preference-write)",  # cfprefsd would write the file for it.
    "(deny system-fcntl (fcntl-command 80 110))",  # These two change a file through a read-only descriptor.
    "(deny signal)",
    "(allow signal (target same-sandbox))",
    "(deny file-write*)",
    '(allow file-write* (regex #"^/dev/(null|zero|stdout|stderr|tty|ptmx|dtracehelper|fd/[0-9]+)$"))',
]


def launcher(_environ: Mapping[str, str]) -> str:
    if not os.path.exists(_SANDBOX_EXEC):
        raise Unenforceable(f"{_SANDBOX_EXEC} is missing")
    return _SANDBOX_EXEC


def wrap(sandbox_exec: str, command: Command, fence: Fence, scratch: str) -> Command:
    paths: list[str] = []

    def rules(action: str, extent: str, each: Iterable[str]) -> list[str]:
        first = len(paths)
        paths.extend(each)
        return [f'({action} ({extent} (param "P{number}")))' for number in range(first, len(paths))]

    profile = [
        *_BASE,
        *rules("allow file-write*", "subpath", [*fence.writable, scratch]),
        *rules("deny file-write-unlink", "literal", [*fence.writable, *fence.pinned]),
        *rules("deny file-write* file-link", "subpath", fence.frozen),
        *rules("deny file-read* file-write*", "subpath", fence.hidden),
        *([] if fence.network else ["(deny network*)"]),
    ]
    parameters = [f"-DP{number}={path}" for number, path in enumerate(paths)]
    return command._replace(argv=[sandbox_exec, "-p", "\n".join(profile), *parameters, "--", *command.argv])
