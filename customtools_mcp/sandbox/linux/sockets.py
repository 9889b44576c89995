"""The Unix sockets to cover on Linux, where a read-only mount doesn't stop connect()."""

import os
import re
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

# Each of these will run a program outside the sandbox on request, so they are covered with the network on too.
_SERVICES = (
    "/run/dbus",
    "/run/systemd/private",
    "/run/docker.sock",
    "/run/podman",
    "/run/containerd",
    "/run/snapd.socket",
    "/run/WSL",
    "/run/user/{uid}/bus",
    "/run/user/{uid}/systemd",
    "/run/user/{uid}/docker.sock",
    "/run/user/{uid}/podman",
    "/tmp/tmux-{uid}",
    "/tmp/.X11-unix",
    "{home}/.docker/desktop",
)
_BOUND_PATH = re.compile(rb"(?m)^(?:\S+ +){7}(/.*)$")


def services(home: str) -> list[str]:
    user = os.stat("/proc/self").st_uid
    paths = (path.format(uid=user, home=home) for path in _SERVICES)
    return [os.path.realpath(path) for path in paths if os.access(path, os.F_OK)]


def bound() -> set[str]:
    """Each path that a socket on this machine was bound to. It may have gone since."""
    with suppress(OSError):
        return set(map(os.fsdecode, _BOUND_PATH.findall(Path("/proc/net/unix").read_bytes())))
    return set()


def agents(env: Mapping[str, str]) -> set[str]:
    """These may be forwarded from where `bound` doesn't see."""
    return {env.get("SSH_AUTH_SOCK", ""), env.get("DOCKER_HOST", "").removeprefix("unix://")} - {""}


def is_socket(path: str) -> bool:
    with suppress(OSError):
        return stat.S_ISSOCK(os.stat(path).st_mode)
    return False
