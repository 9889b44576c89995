"""Starting the daemon once, however many ask at the same time, and apart from whoever asked."""

import os
import subprocess
import sys
from pathlib import Path
from typing import IO

from customtools_mcp.daemon import address
from customtools_mcp.daemon.front import PATIENCE_SECONDS, Link
from customtools_mcp.detached import start_detached
from customtools_mcp.failures import Refusal
from customtools_mcp.state.host import Host
from customtools_mcp.state.writing import locked, owner_only

READY = "ready"
LOG_NAME = "daemon.log"
JOB_IN_THE_WAY = "a daemon could not leave this client's Windows job, and would end with the client"

_MOST_LOG_BYTES = 1_000_000
# What the interpreter and the keyring need. The rest belongs to the client that started it.
_KEPT_VARIABLES = {
    "APPDATA",
    "COMSPEC",
    "DBUS_SESSION_BUS_ADDRESS",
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
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
}.union(address.DEFINING_VARIABLES)


def own_address(host: Host) -> Path:
    return host.folders.private(address.FOLDER) / address.file_name(address.identity())


def ensure_running(host: Host) -> bool:
    """Start the daemon unless it is running. Return True if it had to be started."""
    file = own_address(host)
    with locked(file, host.folders):
        if _answers(file):
            return False
        with _open_log(file.with_name(LOG_NAME)) as log:
            daemon = _spawn(_environment(host), log)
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
    if sys.platform == "linux":
        # Some clients strip the bus's address, and the other clients would lose the keyring.
        bus = f"/run/user/{os.getuid()}/bus"
        if os.path.exists(bus):
            environ.setdefault("DBUS_SESSION_BUS_ADDRESS", f"unix:path={bus}")
    return environ


def _spawn(environ: dict[str, str], log: IO[bytes]) -> "subprocess.Popen[bytes]":
    python = sys.executable
    if sys.platform == "win32":
        # A virtual environment's python.exe is a launcher. Its job would hide the one to leave.
        python = getattr(sys, "_base_executable", python)
        environ = environ | {"__PYVENV_LAUNCHER__": sys.executable}
    argv = [python, "-P", "-m", "customtools_mcp", "daemon", "run"]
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
