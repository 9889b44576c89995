"""Which daemon can serve this process just as it would serve itself, and where that listens."""

import os
import sys
import zlib

from customtools_mcp import NAME
from customtools_mcp.installation import installation

FOLDER = "daemon"
SUFFIX = ".pipe" if sys.platform == "win32" else ".sock"

# These decide what the daemon itself reads and imports, so a connection can't bring its own.
DEFINING_VARIABLES = (
    "CUSTOMTOOLS_STATE",
    "HOME",
    "USERPROFILE",
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
    "WIN_PD_OVERRIDE_LOCAL_APPDATA",
    "PYTHONPATH",
    "PYTHON_KEYRING_BACKEND",
)
_NAMESPACES = ("cgroup", "ipc", "mnt", "net", "pid", "user", "uts")
_RESTRICTIONS = (b"CapEff:", b"CapBnd:", b"NoNewPrivs:", b"Seccomp:", b"Seccomp_filters:")


def identity() -> str:
    """Describe all that a program inherits from the daemon, and not from its client."""
    code = [installation(), sys.prefix, sys.version, sys.getfilesystemencoding()]
    variables = [os.environ.get(name) for name in DEFINING_VARIABLES]
    return repr([code, variables, _user(), _container()])


def file_name(identity: str) -> str:
    return f"{zlib.crc32(identity.encode()):08x}{SUFFIX}"


def likely_folder() -> str:
    """Return the daemon's usual folder, without the slow import of `Folders`.

    If this is wrong, the front runs `daemon start`, which prints the right one.
    """
    state = os.environ.get("CUSTOMTOOLS_STATE")
    if state:
        return os.path.join(state, FOLDER)
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA", "")
    else:
        usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state"
        base = os.environ.get("XDG_STATE_HOME") or os.path.expanduser(usual)
    return os.path.join(base, NAME, "state", FOLDER)


def _user() -> object:
    if sys.platform == "win32":
        import ctypes

        return os.getlogin(), ctypes.windll.shell32.IsUserAnAdmin()
    return os.geteuid(), os.getegid(), sorted(os.getgroups())


def _container() -> list[object]:
    if sys.platform != "linux":
        return []
    root = os.stat("/")
    machine = os.uname().nodename  # Several may share one home folder.
    facts: list[object] = [machine, root.st_dev, root.st_ino, _about_self("attr/current")]
    for name in _NAMESPACES:
        link = f"/proc/self/ns/{name}"
        facts.append(os.readlink(link) if os.path.islink(link) else None)
    return facts + [line for line in _about_self("status") if line.startswith(_RESTRICTIONS)]


def _about_self(name: str) -> list[bytes]:
    try:
        with open(f"/proc/self/{name}", "rb") as file:
            return file.readlines()
    except OSError:
        return []
