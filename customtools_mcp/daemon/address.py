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
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
    "WIN_PD_OVERRIDE_LOCAL_APPDATA",
    "PYTHONPATH",
    "PYTHON_KEYRING_BACKEND",
    "KEYCHAIN_PATH",
)
_NAMESPACES = ("cgroup", "ipc", "mnt", "net", "pid", "user", "uts")
_RESTRICTIONS = (b"CapEff:", b"CapBnd:", b"NoNewPrivs:", b"Seccomp:", b"Seccomp_filters:")
_INHERITED_PRIORITY_CLASSES = (0x40, 0x4000)  # Windows' idle and below normal.


def identity(workspace: str) -> str:
    """Describe the workspace, and all that a program inherits from the daemon and not its client."""
    code = [installation(), sys.prefix, sys.version, sys.getfilesystemencoding()]
    variables = [os.environ.get(name) for name in DEFINING_VARIABLES]
    rights = [_user(), _container(), _responsible_app(), keyring_bus()]
    return repr([os.path.normcase(workspace), code, variables, rights, _limits(), _priority()])


def keyring_bus() -> str | None:
    """Return the address of the D-Bus on which this process's keyring is."""
    address = os.environ.get("DBUS_SESSION_BUS_ADDRESS")
    if address or sys.platform != "linux":
        return address
    # Some clients strip the address, and would share no daemon with those that pass it on.
    usual = f"/run/user/{os.getuid()}/bus"
    return f"unix:path={usual}" if os.path.exists(usual) else None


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


def _limits() -> object:
    if sys.platform == "win32":
        return None
    import resource

    limits = {}
    for name in dir(resource):
        if name.startswith("RLIMIT_") and name != "RLIMIT_OFILE":  # That is NOFILE's old name.
            limits[name] = resource.getrlimit(getattr(resource, name))
    # Node raises the soft limit on open files by itself, and so does the daemon.
    _, most_files = limits.pop("RLIMIT_NOFILE")
    return limits, most_files


def _priority() -> object:
    if sys.platform == "win32":
        import ctypes

        priority = ctypes.windll.kernel32.GetPriorityClass(ctypes.c_void_p(-1))
        return priority if priority in _INHERITED_PRIORITY_CLASSES else None
    niceness = os.getpriority(os.PRIO_PROCESS, 0)
    if sys.platform == "linux":
        return niceness, os.sched_getscheduler(0), sorted(os.sched_getaffinity(0))
    return niceness


def _responsible_app() -> int | None:
    """Return the id of the process whose privacy permissions macOS gives to this one.

    A daemon keeps those of whoever started it. Apple has no public way to ask whose they are.
    """
    if sys.platform != "darwin":
        return None
    import ctypes

    ask = getattr(ctypes.CDLL(None), "responsibility_get_pid_responsible_for_pid", None)
    app: int = ask(os.getpid()) if ask else -1
    if app <= 0 or app == os.getpid():
        raise OSError("macOS names no app whose privacy permissions a daemon could share")
    return app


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
