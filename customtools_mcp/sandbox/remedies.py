"""The steps that get a person a whole sandbox on this system."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from customtools_mcp.policy.programs import on_path

_INSTALL = {
    "apt-get": "sudo apt-get install bubblewrap",
    "dnf": "sudo dnf install bubblewrap",
    "pacman": "sudo pacman -S bubblewrap",
    "zypper": "sudo zypper install bubblewrap",
    "apk": "sudo apk add bubblewrap",
}
_APPARMOR = [
    "AppArmor keeps bubblewrap from making user namespaces. Give it a profile that allows them:",
    "  echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' \\",
    "    | sudo tee /etc/apparmor.d/bwrap",
    "  sudo apparmor_parser -r /etc/apparmor.d/bwrap",
]
# The kernel settings that turn user namespaces off when they are 0, and a value that is on.
_SWITCHES = {"kernel.unprivileged_userns_clone": 1, "user.max_user_namespaces": 15000}
_CONTAINER = (
    "bubblewrap must be able to make user namespaces, which most containers forbid. "
    "Run the server outside the container, or let the container be the sandbox."
)
_WINDOWS = "Windows has no whole sandbox. Run `wsl --install`, and run the server in WSL 2."
_MACOS = "macOS can't nest sandboxes. Start the client outside any other sandbox."
_GATE = (
    "A whole sandbox needs Linux 5.19 or later on x86-64 or ARM64, with `landlock` in "
    "/sys/kernel/security/lsm. If it isn't there, add it to the kernel's `lsm=` boot option."
)
_WSL_GATE = "In WSL 2, take `networkingMode=mirrored` out of .wslconfig. Then run `wsl --update` and `wsl --shutdown`."


def for_missing(environ: Mapping[str, str], root: Path = Path("/")) -> list[str]:
    """Return the lines to show where there is no sandbox. Commands are indented."""
    by_system = {"win32": _WINDOWS, "darwin": _MACOS}
    if sys.platform in by_system:
        return [by_system[sys.platform]]
    steps = []
    if not on_path("bwrap", environ):
        steps += _installing(environ)
    # Later releases of Ubuntu ship a profile, and of two for one program neither would apply.
    has_profile = os.path.exists(root / "etc/apparmor.d/bwrap-userns-restrict")
    if _setting("kernel.apparmor_restrict_unprivileged_userns", root) == "1" and not has_profile:
        steps += _APPARMOR
    for name, value in _SWITCHES.items():
        if _setting(name, root) == "0":
            steps.append("User namespaces are off. Turn them on:")
            steps.append(f"  echo {name}={value} | sudo tee -a /etc/sysctl.d/60-userns.conf")
            steps.append("  sudo sysctl --system")
    return steps or [_CONTAINER]


def for_partial(environ: Mapping[str, str]) -> list[str]:
    return [_WSL_GATE if "WSL_DISTRO_NAME" in environ else _GATE]


def _installing(environ: Mapping[str, str]) -> list[str]:
    for manager, command in _INSTALL.items():
        if on_path(manager, environ):
            return ["Install bubblewrap:", f"  {command}"]
    return ["Install your system's bubblewrap package, so that `bwrap` is on PATH."]


def _setting(name: str, root: Path) -> str:
    try:
        return root.joinpath("proc/sys", *name.split(".")).read_text().strip()
    except OSError:
        return ""
