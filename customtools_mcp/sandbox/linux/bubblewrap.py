"""Linux: a mount, PID and network namespace, through bubblewrap."""

# ruff: noqa: E402
import os
import re
import sys
from collections.abc import Mapping, Sequence

assert sys.platform == "linux"

from customtools_mcp.policy.programs import on_path
from customtools_mcp.process.child import Command
from customtools_mcp.sandbox.confined_variables import pointing_at
from customtools_mcp.sandbox.fence import Fence, Unenforceable
from customtools_mcp.sandbox.linux.mounts import FileSystemView

NAME = "bubblewrap"
DENIALS = re.compile(rb"Read-only file system|EROFS|Device or resource busy")


def launcher(environ: Mapping[str, str]) -> str:
    found = on_path("bwrap", environ)
    if found is None:
        raise Unenforceable("bubblewrap (bwrap) is not installed")
    return os.path.realpath(found)


def wrap(
    bwrap: str,
    command: Command,
    fence: Fence,
    scratch: str,
    entrance: Sequence[str] = (),
) -> Command:
    view = FileSystemView(command, fence, scratch)
    return running(command, [*namespaces(bwrap, fence, entrance), *view.options()], view.temp)


def namespaces(bwrap: str, fence: Fence, entrance: Sequence[str] = ()) -> list[str]:
    """The start of the argv. An `entrance` leads into a network namespace that exists already."""
    # No --new-session or --die-with-parent: the call has a session without a terminal, and staying
    # in its process group is what gives the sandbox its grace period and has the guardian kill it.
    argv = [*entrance, bwrap, "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"]
    if not (fence.network or entrance):
        argv.append("--unshare-net")
    return argv


def running(command: Command, options: Sequence[str], temp: str) -> Command:
    """Have bubblewrap run the program itself, with no gate."""
    argv = list(options)
    env = {**command.env, **pointing_at(temp)}
    for name in command.env:
        # Bubblewrap itself must not load code from where these say.
        if name.startswith(("LD_", "GCONV_PATH")):
            argv += ["--setenv", name, env.pop(name)]
    argv += ["--chdir", command.cwd, "--", *command.argv]
    return command._replace(argv=argv, env=env)
