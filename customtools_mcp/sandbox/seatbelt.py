"""macOS: a Seatbelt profile, through sandbox-exec. Paths go in as parameters, never as profile text."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from customtools_mcp.plans.protected import DEPENDENCY_FOLDERS, PROTECTED
from customtools_mcp.plans.repositories import OWN_FILES
from customtools_mcp.process.child import Command
from customtools_mcp.sandbox.fence import Access, Fence, Unenforceable
from customtools_mcp.sandbox.variables import pointing_at

NAME = "Seatbelt"
DENIALS = re.compile(rb"Operation not permitted|EPERM")

_SANDBOX_EXEC = "/usr/bin/sandbox-exec"
_CS_DARWIN_USER_TEMP_DIR = 65537


def _each(kind: str, names: Iterable[str]) -> str:
    return " ".join(f'({kind} "{name}")' for name in names)


# Not all of `kern.`: another process's arguments and environment are read there, and can't be denied by name.
_SYSCTL_PREFIXES = (
    *("hw.", "machdep.", "vm.loadavg", "net.routetable.", "sysctl.", "security.mac.lockdown"),
    *("kern.os", "kern.max", "kern.proc.pid.", "kern.proc.pgrp.", "kern.tcsm_", "kern.usrstack"),
    *("kern.argmax", "kern.boot", "kern.hostname", "kern.ngroups", "kern.secure_kernel", "kern.version"),
)
_SERVICES = (
    *("system.opendirectoryd.libinfo", "system.opendirectoryd.membership", "bsd.dirhelper"),
    *("system.logger", "logd", "system.notification_center", "PowerManagement.control"),
    *("cfprefsd.daemon", "cfprefsd.agent", "FSEvents", "trustd.agent", "fonts"),
)
_NETWORK_SERVICES = (
    *("SecurityServer", "networkd", "ocspd"),
    *("SystemConfiguration.DNSConfiguration", "SystemConfiguration.configd"),
)
# Of two rules that match, the later one wins.
_BASE = [
    "(version 1)",
    "(deny default)",
    "(allow process-fork process-exec)",
    "(allow signal process-info* (target same-sandbox))",
    f"(allow sysctl-read {_each('sysctl-name-prefix', _SYSCTL_PREFIXES)})",
    f"(allow sysctl-write {_each('sysctl-name', ['kern.grade_cputype', 'kern.tcsm_enable'])})",  # Java's and V8's.
    f"(allow mach-lookup {_each('global-name', (f'com.apple.{name}' for name in _SERVICES))})",
    '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
    "(allow ipc-posix-sem ipc-posix-shm user-preference-read pseudo-tty)",
    "(allow system-socket (socket-domain AF_UNIX))",
    "(deny system-fcntl (fcntl-command 80 110))",  # These two change a file through a read-only descriptor.
    "(allow file-read*)",
    '(allow file-write* file-ioctl (regex #"^/dev/(null|zero|stdout|stderr|tty|ptmx|dtracehelper|fd/[0-9]+)$"))',
    # Only terminals that it opens itself, and so not the user's.
    '(allow file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))',
    # Apple's bash 3.2 asks whether it may write in these folders, and then puts its here-documents there.
    '(allow file-write-data (literal "/private/tmp") (literal "/private/var/tmp"))',
    '(allow file-write* (regex #"^/private(/var)?/tmp/sh-(thd|np)[-.][^/]+$"))',
]
_ON_A_TERMINAL = '(allow file-ioctl (regex #"^/dev/ttys[0-9]+$"))'
_WITH_NETWORK = [
    "(allow network* system-socket)",
    f"(allow mach-lookup {_each('global-name', (f'com.apple.{name}' for name in _NETWORK_SERVICES))})",
]
_RULES: dict[Access, tuple[str, ...]] = {
    "write": ("allow file-read* file-write* network*",),
    "read": ("allow file-read*", "deny file-write* file-link"),
    "none": ("deny file-read* file-write* file-link network*",),
}


def launcher(_environ: Mapping[str, str]) -> str:
    if not os.path.exists(_SANDBOX_EXEC):
        raise Unenforceable(f"{_SANDBOX_EXEC} is missing")
    return _SANDBOX_EXEC


def wrap(sandbox_exec: str, command: Command, fence: Fence, scratch: str) -> Command:
    profile = _Profile()
    if fence.network:
        profile.lines += _WITH_NETWORK
    if command.terminal:
        profile.lines.append(_ON_A_TERMINAL)
    for folder in _darwin_temp_folder():  # `mktemp` and `xcrun` use it whatever TMPDIR says.
        profile.below("allow file-write*", folder, r"/(tmp\.[^/]+(/.*)?|xcrun_db[^/]*)$")

    layers = [*fence.layers(), (scratch, "write")]
    for path, access in layers:
        for rule in _RULES[access]:
            # With every folder writable, that would be every socket.
            profile.add(rule.removesuffix(" network*") if path == "/" else rule, "subpath", [path])
        if path in fence.watched:
            _protect_names(profile, path, "([^/]+/)?" if path in fence.shallow else "(.*/)?")
    profile.add("allow file-write*", "subpath", fence.opened)
    profile.add("deny file-write*", "subpath", [*fence.absent, *dict(fence.links)])
    profile.add("deny file-write-unlink", "literal", [*fence.writable, *fence.pinned])
    profile.add("allow network*", "subpath", fence.revealed)
    # The way to what is open inside a hidden folder.
    ways = {str(folder) for path, access in layers if access != "none" for folder in Path(path).parents}
    profile.add("allow file-read-metadata", "literal", sorted(ways))

    argv = [sandbox_exec, "-p", "\n".join(profile.lines), *profile.parameters(), "--", *command.argv]
    return command._replace(argv=argv, env={**command.env, **pointing_at(scratch)})


class _Profile:
    def __init__(self) -> None:
        self.lines = list(_BASE)
        self._paths: list[str] = []

    def add(self, rule: str, extent: str, paths: Iterable[str]) -> None:
        self.lines += [f"({rule} ({extent} {self._parameter(path)}))" for path in paths]

    def below(self, rule: str, folder: str, pattern: str) -> None:
        whole = f'(string-append "^" (regex-quote {self._parameter(folder)}) #"{pattern}")'
        self.lines.append(f"({rule} (regex {whole}))")

    def parameters(self) -> list[str]:
        return [f"-DP{number}={path}" for number, path in enumerate(self._paths)]

    def _parameter(self, path: str) -> str:
        if path not in self._paths:
            self._paths.append(path)
        return f'(param "P{self._paths.index(path)}")'


def _protect_names(profile: _Profile, root: str, folders: str) -> None:
    """Unlike a mount, a rule can name what doesn't exist yet, at any depth."""
    for name in PROTECTED:
        profile.below("deny file-write* file-link", root, f"/{folders}{_in_any_case(name)}(/.*)?$")
    profile.below("allow file-write* file-link", root, f"/(.*/)?({'|'.join(DEPENDENCY_FOLDERS)})/")
    git = _in_any_case(".git")
    way_in = "" if os.path.basename(root).endswith(".git") else f"/{folders}{git}"
    inner = f"(/({_in_any_case('modules')}/.+|{_in_any_case('worktrees')}/[^/]+))?"
    for name in OWN_FILES:
        pattern = f"{way_in}{inner}/{_in_any_case(name)}(/.*)?$"
        profile.below("deny file-write* file-link", root, pattern)
    profile.below("deny file-write* file-link", root, f"/{folders}{git}$")
    if way_in:  # With a HEAD, git would take the folder itself for a repository.
        profile.below("deny file-write*", root, f"/{_in_any_case('HEAD')}$")


def _in_any_case(name: str) -> str:
    spelled = "".join(f"[{each.lower()}{each.upper()}]" if each.isalpha() else each for each in name)
    return spelled.replace(".", "[.]")


def _darwin_temp_folder() -> list[str]:
    with suppress(OSError, ValueError, AttributeError):
        folder = getattr(os, "confstr")(_CS_DARWIN_USER_TEMP_DIR)  # noqa: B009
        return [os.path.realpath(folder)] if folder else []
    return []
