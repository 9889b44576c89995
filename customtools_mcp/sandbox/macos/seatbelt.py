"""macOS: a Seatbelt profile, run through sandbox-exec.

Of two rules that match, the later one wins. But a rule for one operation, such as
`file-write-unlink`, beats one for `file-write*` wherever it stands.

A rename is checked at its two ends only, and not for what a folder holds. So the folders above a
protected path are pinned: they can't be made, moved or removed.
"""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping

from customtools_mcp.paths import ancestors, entries_of, is_inside
from customtools_mcp.policy.protected import DEPENDENCY_FOLDERS, PROTECTED
from customtools_mcp.policy.repositories import OWN_FILES
from customtools_mcp.process.child import Command
from customtools_mcp.sandbox.confined_variables import pointing_at
from customtools_mcp.sandbox.fence import Access, Fence, Unenforceable
from customtools_mcp.sandbox.macos.base_profile import BASE, LISTENING, ON_A_TERMINAL, WITH_NETWORK

NAME = "Seatbelt"
DENIALS = re.compile(rb"Operation not permitted|EPERM")

_SANDBOX_EXEC = "/usr/bin/sandbox-exec"
_CS_DARWIN_USER_TEMP_DIR = 65537
_CS_DARWIN_USER_CACHE_DIR = 65538

_ALLOW = "allow file-write* file-link"
_DENY = "deny file-write* file-link"
_RULES: dict[Access, tuple[str, ...]] = {
    "write": ("allow file-read*", _ALLOW),
    "read": ("allow file-read*", _DENY),
    "none": ("deny file-read* network*", _DENY),
}
_NO_PLAIN_FILE = "(require-not (vnode-type REGULAR-FILE))"


class _Profile:
    """A profile in the making. Paths go in as parameters, never as its text."""

    def __init__(self) -> None:
        self.lines = [BASE]
        self._numbers: dict[str, int] = {}

    def add(self, rule: str, extent: str, paths: Iterable[str]) -> None:
        for path in paths:
            self.lines.append(f"({rule} ({extent} {self._parameter(path)}))")

    def add_below(self, rule: str, folder: str, pattern: str) -> None:
        self.lines.append(f"({rule} {self._regex(folder, pattern)})")

    def pin_below(self, folder: str, pattern: str) -> None:
        """Pin the folders and symlinks that match. A plain file of that name holds nothing."""
        regex = self._regex(folder, pattern)
        self.lines.append(f"({_DENY} (require-all {regex} {_NO_PLAIN_FILE}))")

    def arguments(self) -> list[str]:
        parameters = [f"-DP{number}={path}" for path, number in self._numbers.items()]
        return ["-p", "\n".join(self.lines), *parameters]

    def _regex(self, folder: str, pattern: str) -> str:
        return f'(regex (string-append "^" (regex-quote {self._parameter(folder)}) #"{pattern}"))'

    def _parameter(self, path: str) -> str:
        number = self._numbers.setdefault(path, len(self._numbers))
        return f'(param "P{number}")'


def launcher(_environ: Mapping[str, str]) -> str:
    if not os.path.exists(_SANDBOX_EXEC):
        raise Unenforceable(f"{_SANDBOX_EXEC} is missing")
    return _SANDBOX_EXEC


def wrap(sandbox_exec: str, command: Command, fence: Fence, scratch: str) -> Command:
    env = {**command.env, **pointing_at(scratch)}
    private = [scratch]
    if fence.cache:
        # mktemp, Java, swiftc and xcrun ignore TMPDIR, and ask the system for the user's temp and
        # cache folders. With this variable it answers with a subfolder of each.
        suffix = f"customtools-{os.path.basename(fence.cache)}"
        env["DIRHELPER_USER_DIR_SUFFIX"] = suffix
        for folder in _darwin_folders():
            private.append(os.path.join(folder, suffix))
            os.makedirs(private[-1], mode=0o700, exist_ok=True)

    profile = _Profile()
    if fence.network:
        profile.lines.append(WITH_NETWORK)
    else:
        _add_ports(profile, fence)
    if command.terminal:
        profile.lines.append(ON_A_TERMINAL)
    _add_paths(profile, fence, private, command.shown)
    _add_pins(profile, fence, private)
    argv = [sandbox_exec, *profile.arguments(), "--", *command.argv]
    return command._replace(argv=argv, env=env)


def _darwin_folders() -> list[str]:
    """Return the temp and the cache folder that macOS keeps for this user."""
    folders: list[str] = []
    if sys.platform == "darwin":
        for name in (_CS_DARWIN_USER_TEMP_DIR, _CS_DARWIN_USER_CACHE_DIR):
            folder = os.confstr(name)
            if folder:
                folders.append(os.path.realpath(folder))
    return folders


def _add_ports(profile: _Profile, fence: Fence) -> None:
    """Seatbelt's `localhost` stands for both IPv4 and IPv6."""
    profile.lines.append(LISTENING)
    ports = ["*"] if fence.policy.open_loopback else map(str, fence.open_ports)
    for port in ports:
        profile.lines.append(f'(allow network-outbound (remote ip "localhost:{port}"))')


def _add_paths(profile: _Profile, fence: Fence, private: list[str], shown: tuple[str, ...]) -> None:
    # Unlike a mount, a rule can name a path that doesn't exist.
    layers = dict(fence.layers(shown))
    for path in fence.reserved:
        layers.setdefault(path, "read")
    for path in _opened(fence):
        layers.setdefault(path, "write")
    for path in private:
        layers[path] = "write"

    ways_in: set[str] = set()
    for path, access in sorted(layers.items()):
        for rule in _RULES[access]:
            profile.add(rule, "subpath", [path])
        if access == "write" and path != "/":  # At the root, that would be every socket.
            profile.add("allow network*", "subpath", [path])
        if path in fence.watched:
            _protect_names(profile, fence, path)
        if access != "none":
            ways_in.update(ancestors(path))
    profile.add("allow network*", "subpath", fence.revealed)
    # A program must pass through a hidden folder to reach what is open inside it.
    profile.add("allow file-read-metadata", "literal", sorted(ways_in))


def _opened(fence: Fence) -> list[str]:
    return [path for path in fence.opened if not is_inside(path, fence.hidden)]


def _add_pins(profile: _Profile, fence: Fence, private: list[str]) -> None:
    """Pin the folders above each path that the fence names, and the writable ones themselves."""
    pinned: set[str] = set()
    for path in [*fence.frozen, *fence.hidden, *fence.reserved]:
        pinned.update(folder for folder in ancestors(path) if is_inside(folder, fence.writable))

    # An opened path can only be written once the folders above it are there.
    missing: set[str] = set()
    for path in _opened(fence):
        for folder in ancestors(path):
            if is_inside(folder, fence.writable) and not os.path.lexists(folder):
                missing.add(folder)
    profile.add("allow file-write*", "literal", sorted(missing))

    roots = [*fence.writable, *private]
    if fence.cache:
        roots.append(fence.cache)
    profile.add("deny file-write-create", "literal", sorted(pinned - missing))
    profile.add("deny file-write-unlink", "literal", sorted(pinned.union(roots)))


def _protect_names(profile: _Profile, fence: Fence, root: str) -> None:
    """Refuse each protected name below a writable folder, whether it exists or not."""
    anywhere = "/([^/]+/)?" if root in fence.shallow else "/(.*/)?"
    for name in PROTECTED:
        profile.add_below(_DENY, root, f"{anywhere}{_in_any_case(name)}(/.*)?$")
    for name in sorted({name.partition("/")[0] for name in PROTECTED if "/" in name}):
        profile.pin_below(root, f"{anywhere}{_in_any_case(name)}$")
    profile.add_below(_ALLOW, root, f"/(.*/)?({'|'.join(DEPENDENCY_FOLDERS)})/")

    git_folder = anywhere + _in_any_case(".git")
    profile.add_below(_DENY, root, f"{git_folder}$")
    common_folder = os.path.realpath(fence.repository.common_folder) if fence.repository else ""
    if root == common_folder or root.endswith(".git"):
        git_folder = f"({git_folder})?"
    else:  # With a HEAD, git would take the folder itself for a repository.
        profile.add_below(_DENY, root, f"/{_in_any_case('HEAD')}$")

    # A submodule's name may have slashes, so any folder in `modules` could become a git folder.
    # Only inside those that are one already may git make and remove folders.
    modules, worktrees = _in_any_case("modules"), _in_any_case("worktrees")
    holders = f"/({modules}(/.*)?|{worktrees}(/[^/]+)?)$"
    profile.pin_below(root, git_folder + holders)
    if common_folder and is_inside(common_folder, [root]):
        for submodule in _git_folders_in(os.path.join(common_folder, "modules")):
            profile.add_below(_ALLOW, submodule, "/.+")
            profile.pin_below(submodule, holders)
    inner = f"(/({modules}/.+|{worktrees}/[^/]+))?"
    for name in OWN_FILES:
        profile.add_below(_DENY, root, f"{git_folder}{inner}/{_in_any_case(name)}(/.*)?$")


def _git_folders_in(modules: str) -> Iterator[str]:
    """Yield the submodules' git folders, outermost first. Their `config` can't be forged."""
    for entry in entries_of(modules):
        if not entry.is_dir(follow_symlinks=False):
            continue
        if os.path.isfile(os.path.join(entry.path, "config")):
            yield entry.path
            yield from _git_folders_in(os.path.join(entry.path, "modules"))
        else:
            yield from _git_folders_in(entry.path)


def _in_any_case(name: str) -> str:
    """Return a pattern for the name. Seatbelt's patterns have no flag that ignores case."""
    pattern = ""
    for character in name:
        if character.isalpha():
            pattern += f"[{character.lower()}{character.upper()}]"
        else:
            pattern += character.replace(".", "[.]")
    return pattern
