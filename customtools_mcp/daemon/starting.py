"""Starting a workspace's daemon once, however many ask at the same time, and apart from whoever asked."""

import subprocess
import sys
from pathlib import Path
from typing import IO

from customtools_mcp.daemon import address
from customtools_mcp.daemon.front import PATIENCE_SECONDS, Link
from customtools_mcp.detached import start_detached
from customtools_mcp.failures import Refusal
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.host import Host
from customtools_mcp.state.writing import locked, owner_only

READY = "ready"
LOG_NAME = "daemon.log"
JOB_IN_THE_WAY = "a daemon could not leave this client's Windows job, and would end with the client"
NO_WORKSPACE = "this folder is too wide to be a daemon's workspace; name one with --workspace DIR"

_MOST_LOG_BYTES = 1_000_000
# What the interpreter and the keyring need. The rest belongs to the client that started it.
_KEPT_VARIABLES = {
    "APPDATA",
    "COMSPEC",
    "DYLD_LIBRARY_PATH",
    "LANG",
    "LD_LIBRARY_PATH",
    "LOCALAPPDATA",
    "LOGNAME",
    "PATH",
    "PATHEXT",
    "PROGRAMDATA",
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONHOME",
    "PYTHONPYCACHEPREFIX",
    "PYTHONUSERBASE",
    "PYTHONUTF8",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TZ",
    "USER",
    "USERNAME",
    "WINDIR",
    "XDG_CURRENT_DESKTOP",
    "XDG_RUNTIME_DIR",
}.union(address.DEFINING_VARIABLES)


def own_address(workspace: str, host: Host) -> Path:
    return host.folders.private(address.FOLDER) / address.file_name(address.identity(workspace))


def ensure_running(workspace: Workspace, host: Host) -> bool:
    """Start the workspace's daemon unless it is running. Return True if it had to be started."""
    if not workspace.is_boundary:  # Its clients would go on to their roots, in any project.
        raise Refusal(NO_WORKSPACE)
    file = own_address(workspace.path, host)
    with locked(file, host.folders):
        if _answers(file):
            return False
        with _open_log(file.with_name(LOG_NAME)) as log:
            daemon = _spawn(workspace.path, _environment(host), log)
        assert daemon.stdout
        with daemon.stdout:
            said = daemon.stdout.readline().decode(errors="replace").strip()
    if said != READY:
        raise Refusal(said or f"the daemon did not start; see {file.with_name(LOG_NAME)}")
    return True


def _answers(file: Path) -> bool:
    try:
        Link(str(file), PATIENCE_SECONDS).close()
    except TimeoutError:
        raise Refusal("the daemon does not answer") from None
    except OSError:
        return False
    return True


def _open_log(file: Path) -> IO[bytes]:
    if not file.is_file() or file.stat().st_size > _MOST_LOG_BYTES:
        file.unlink(missing_ok=True)
    return open(file, "ab", opener=owner_only)


def _environment(host: Host) -> dict[str, str]:
    names = [name for name in host.environ if name in _KEPT_VARIABLES or name.startswith("LC_")]
    environ = {name: host.environ[name] for name in names}
    bus = address.keyring_bus()
    if bus:
        environ["DBUS_SESSION_BUS_ADDRESS"] = bus
    return environ


def _spawn(workspace: str, environ: dict[str, str], log: IO[bytes]) -> "subprocess.Popen[bytes]":
    python = sys.executable
    if sys.platform == "win32":
        # A virtual environment's python.exe is a launcher. Its job would hide the one to leave.
        python = getattr(sys, "_base_executable", python)
        environ = environ | {"__PYVENV_LAUNCHER__": sys.executable}
    argv = [python, "-P", "-m", "customtools_mcp", "daemon", "run", workspace]
    try:
        # It starts in our folder, since PYTHONPATH and CUSTOMTOOLS_STATE may be relative.
        return start_detached(argv, env=environ, cwd=None, stdout=subprocess.PIPE, stderr=log)
    except PermissionError:
        if sys.platform == "win32":
            raise Refusal(JOB_IN_THE_WAY) from None
        raise


def would_end_with_its_starter() -> bool:
    """Say whether this process is in a Windows job that kills it when the job closes.

    A process that breaks away silently stays in any outer job that forbids leaving.
    """
    if sys.platform == "win32":
        import win32api
        import win32job

        if win32job.IsProcessInJob(win32api.GetCurrentProcess(), 0):
            limits = win32job.QueryInformationJobObject(0, win32job.JobObjectExtendedLimitInformation)
            flags = limits["BasicLimitInformation"]["LimitFlags"]
            return bool(flags & win32job.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
    return False
