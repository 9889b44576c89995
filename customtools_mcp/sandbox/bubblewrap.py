"""Linux: a mount, PID and network namespace, through bubblewrap."""

import os
from collections.abc import Mapping

from customtools_mcp.plans.programs import on_path
from customtools_mcp.process.child import Command
from customtools_mcp.sandbox.fence import Fence, Unenforceable

NAME = "bubblewrap"
DENIALS = (b"Read-only file system", b"Device or resource busy")

# A read-only mount doesn't stop connect(), and each of these will run a program outside the sandbox on request.
_SERVICE_SOCKETS = (
    "/run/dbus",
    "/run/systemd/private",
    "/run/docker.sock",
    "/run/podman",
    "/run/containerd",
    "/run/snapd.socket",
    "/run/user/{uid}/bus",
    "/run/user/{uid}/systemd",
    "/run/user/{uid}/docker.sock",
    "/run/user/{uid}/podman",
    "/tmp/tmux-{uid}",
    "/tmp/.X11-unix",
)


def launcher(environ: Mapping[str, str]) -> str:
    if (found := on_path("bwrap", environ)) is None:
        raise Unenforceable("bubblewrap (bwrap) is not installed")
    return os.path.realpath(found)


def wrap(bwrap: str, command: Command, fence: Fence, scratch: str) -> Command:
    # No --new-session or --die-with-parent: the call already has a session without a terminal, and staying in its
    # process group is what gives the sandbox its grace period and has the guardian kill it.
    everywhere = "/" in fence.writable
    argv = [bwrap, "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"]
    argv += [] if fence.network else ["--unshare-net"]
    argv += ["--bind" if everywhere else "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    # A mount point can't be renamed or removed, which is what pins a folder.
    for folder in [*(() if everywhere else fence.writable), scratch, *fence.pinned]:
        argv += ["--bind", folder, folder]
    for path in fence.frozen:
        argv += ["--ro-bind", path, path]
    for path in [*fence.hidden, *_service_sockets()]:
        argv += ["--tmpfs", path, "--remount-ro", path] if os.path.isdir(path) else ["--ro-bind", os.devnull, path]
    return command._replace(argv=[*argv, "--chdir", command.cwd, "--", *command.argv])


def _service_sockets() -> list[str]:
    paths = (path.format(uid=os.stat("/proc/self").st_uid) for path in _SERVICE_SOCKETS)
    return [os.path.realpath(path) for path in paths if os.path.exists(path)]
