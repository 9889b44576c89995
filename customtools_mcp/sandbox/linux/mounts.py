"""The file system as one confined call sees it, and the mounts that make it so."""

# ruff: noqa: E402
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

assert sys.platform == "linux"

from customtools_mcp.paths import ancestors, is_inside
from customtools_mcp.policy.programs import search_path
from customtools_mcp.process.child import Command
from customtools_mcp.sandbox import pnpm_store
from customtools_mcp.sandbox.fence import INSTALLATION, Access, Fence
from customtools_mcp.sandbox.linux import sockets

_TMP = "/tmp"
_RUN = "/run"
_IN_TMP = re.compile(r"(?<![\w.-])/tmp/[^/\s:;,'\"]+")


class Mount(NamedTuple):
    options: tuple[str, ...]  # Bubblewrap's.
    path: str = ""  # The file outside that it shows or covers.
    is_exposed: bool = False  # A running job could swap that file for a symlink.
    is_secret: bool = False


class FileSystemView:
    def __init__(self, command: Command, fence: Fence, scratch: str) -> None:
        self._command = command
        self._fence = fence
        self._scratch = scratch
        # Most sockets live in these two, so the sandbox has its own.
        own = [_TMP] if fence.network else [_TMP, _RUN]
        kept = (*fence.writable, *fence.revealed, fence.policy.workspace)
        self._replaced = [path for path in own if os.path.isdir(path) and not is_inside(path, kept)]
        self.temp = _TMP if _TMP in self._replaced else scratch

    def unwatched_places(self) -> list[str]:
        """Where the program may write any name."""
        fence = self._fence
        places = {"/dev", "/proc", self.temp, *self._replaced, *fence.writable, fence.cache}
        places.add(pnpm_store.covered(self._command.env, fence))
        return sorted(places - {"", *fence.watched})

    def options(self) -> list[str]:
        return [word for mount in self.mounts() for word in mount.options]

    def mounts(self) -> list[Mount]:
        layers = self._layers()
        mounts = [
            Mount(("--bind" if layers.pop("/", None) == "write" else "--ro-bind", "/", "/")),
            Mount(("--dev", "/dev", "--proc", "/proc")),
        ]
        if _TMP in self._replaced:
            mounts.append(Mount(("--bind", self._scratch, _TMP), self._scratch))
        if _RUN in self._replaced:
            mounts.append(Mount(("--tmpfs", _RUN, *_links_in(_RUN))))
        hidden = self._fence.hidden
        last = []
        for path, access in sorted(layers.items()):
            if access != "none":
                option = "--bind" if access == "write" else "--ro-bind"
                mounts.append(Mount((option, path, path), path, self._is_exposed(path)))
            elif os.path.isdir(path):
                mounts.append(Mount(("--tmpfs", path), path, is_secret=path in hidden))
                last.append(Mount(("--remount-ro", path)))
            elif os.path.exists(path):
                cover = ("--ro-bind", os.devnull, path)  # Opening it there is denied.
                mounts.append(Mount(cover, path, is_secret=path in hidden))
        mounts.append(Mount(tuple(pnpm_store.mounts(self._command.env, self._fence))))
        return mounts + last

    def _is_exposed(self, path: str) -> bool:
        fence = self._fence
        return path in fence.frozen or path in fence.pinned or path in fence.opened

    def _layers(self) -> dict[str, Access]:
        fence = self._fence
        layers = dict(fence.layers(self._command.shown))
        if fence.is_gated:
            self._make_way_for_the_gate(layers)
        else:  # A mount point can't be renamed or removed, which pins a folder as the gate would.
            for folder in fence.pinned:
                layers.setdefault(folder, "write")
        if _TMP not in self._replaced:
            layers[self._scratch] = "write"
        for path in self._brought_back(layers):
            layers.setdefault(path, "read")
        for path in self._sockets(layers):
            layers[path] = "none"
        return {path: access for path, access in layers.items() if self._shows(path, layers)}

    def _make_way_for_the_gate(self, layers: dict[str, Access]) -> None:
        fence = self._fence
        # An opened path can't be created or replaced under a mount. There the gate stands alone.
        for path in fence.opened:
            for folder in ancestors(path):
                if folder in fence.frozen and layers.get(folder) == "read":
                    del layers[folder]
            if is_inside(path, fence.frozen):
                layers.pop(path, None)
        for path in INSTALLATION:
            if is_inside(path, fence.hidden) and not self._shows(path, layers):
                layers[path] = "read"

    def _brought_back(self, layers: dict[str, Access]) -> list[str]:
        """What the call needs of the folders that were replaced."""
        command, fence = self._command, self._fence
        needed = [*fence.needed, *search_path(command.env), command.cwd, command.argv[0]]
        wanted: set[str] = set()
        if _RUN in self._replaced:
            for path in [*needed, "/run/media"]:
                if path.startswith("/run/") and not os.path.islink(_top_entry(path)):
                    wanted.add(path)
        if _TMP in self._replaced:
            mounted = [path for path in layers if layers[path] != "none"]
            wanted.update(self._entries_of_tmp([*needed, *mounted]))
        shut = [*fence.writable, *fence.hidden]
        return [path for path in wanted if os.path.exists(path) and not is_inside(path, shut)]

    def _entries_of_tmp(self, needed: list[str]) -> set[str]:
        """Each comes back whole, and read-only."""
        command = self._command
        needed += [os.path.realpath(command.argv[0]), self._fence.home]
        entries = {_top_entry(path) for path in needed if path.startswith("/tmp/")}
        texts = list(command.env.values())
        if self._fence.policy.origin != "shell":  # A shell's command names the sandbox's own /tmp.
            texts += command.argv
        entries.update(_IN_TMP.findall("\n".join(texts)))
        entries -= {"/tmp/", "/tmp/.", "/tmp/.."}
        for entry in filter(os.path.exists, entries):
            _clear_the_way(os.path.join(self._scratch, os.path.basename(entry)), entry)
        return entries

    def _sockets(self, layers: dict[str, Access]) -> list[str]:
        fence = self._fence
        found = sockets.services(fence.home)
        if not fence.network:
            own = [fence.policy.workspace, *(folder for folder in fence.writable if folder != "/")]
            outside = {path for path in sockets.bound() if not is_inside(path, own)}
            outside |= sockets.agents(self._command.env)
            for path in outside:
                if self._shows(path, layers) and sockets.is_socket(path):
                    found.append(os.path.realpath(path))
        return [path for path in found if not is_inside(path, fence.revealed)]

    def _shows(self, path: str, layers: dict[str, Access]) -> bool:
        """Whether the path would be seen if it were not covered itself."""
        if layers.get(path, "none") != "none":
            return True
        for folder in ancestors(path):
            if folder in layers or folder in self._replaced:
                return layers.get(folder, "none") != "none"
        return True


class Mounts:
    """Mounts with their files held open, so that it shows when one is replaced or moved."""

    def __init__(self, mounts: Sequence[Mount]) -> None:
        self._mounts = mounts
        self._descriptors: dict[str, int] = {}
        self._is_complete = True
        self.inherited: tuple[int, ...] = ()  # Those that `options` named. Bubblewrap closes them.
        self.info = os.memfd_create("bubblewrap-info")  # It names the sandbox's first process here.
        try:
            for mount in mounts:
                if mount.path and mount.path not in self._descriptors:
                    self._open(mount)
        except OSError:
            self.close()
            raise

    def _open(self, mount: Mount) -> None:
        try:
            descriptor = os.open(mount.path, os.O_PATH)
        except (FileNotFoundError, NotADirectoryError):
            self._is_complete = False
            return
        self._descriptors[mount.path] = descriptor
        if mount.is_exposed and _path_of(descriptor).removesuffix(" (deleted)") != mount.path:
            raise OSError(f"{mount.path} was moved while the sandbox was being set up")

    def options(self, bwrap: str) -> list[str]:
        words = ["--info-fd", str(self.info)]
        inherited = [self.info]
        for mount in self._mounts:
            descriptor = self._descriptors.get(mount.path)
            if mount.is_exposed and descriptor is None:
                continue  # It has been removed.
            if mount.is_exposed and descriptor is not None and _mounts_descriptors(bwrap):
                words += [f"{mount.options[0]}-fd", str(descriptor), mount.path]
                inherited.append(descriptor)
            else:
                words += mount.options
        self.inherited = tuple(inherited)
        return words

    def are_in_place(self) -> bool:
        return self._is_complete and all(map(self._is_in_place, self._descriptors))

    def take_replaced_secrets(self) -> list[str]:
        """Return the hidden paths at which another file lies now, each replacement once."""
        replaced = []
        for mount in self._mounts:
            if mount.is_secret and not self._is_in_place(mount.path):
                with suppress(OSError):  # Nothing lies there for now.
                    old = self._descriptors.get(mount.path)
                    self._descriptors[mount.path] = os.open(mount.path, os.O_PATH)
                    replaced.append(mount.path)
                    if old is not None:
                        os.close(old)
        return replaced

    def _is_in_place(self, path: str) -> bool:
        """Whether the path still leads to the entry that it led to when it was opened."""
        try:
            descriptor = self._descriptors[path]
            is_same = os.path.samestat(os.fstat(descriptor), os.stat(path))
            return is_same and not _path_of(descriptor).endswith(" (deleted)")
        except (OSError, KeyError):
            return False

    def close(self) -> None:
        for descriptor in (self.info, *self._descriptors.values()):
            os.close(descriptor)


def _path_of(descriptor: int) -> str:
    return os.readlink(f"/proc/self/fd/{descriptor}")


@cache
def _mounts_descriptors(bwrap: str) -> bool:
    """Bubblewrap does since 0.10, and in the older versions that Debian and Ubuntu keep."""
    usage = subprocess.run([bwrap, "--help"], stdin=subprocess.DEVNULL, capture_output=True)
    return b"--ro-bind-fd" in usage.stdout


def _clear_the_way(mount_point: str, entry: str) -> None:
    """An earlier call may have left something else under this name."""
    with suppress(OSError):
        if os.path.islink(mount_point) or os.path.isdir(mount_point) != os.path.isdir(entry):
            os.rename(mount_point, f"{mount_point}.{os.urandom(4).hex()}")


def _top_entry(path: str) -> str:
    """Of /tmp/a/b, that is /tmp/a."""
    return "/".join(path.split("/")[:3])


def _links_in(folder: str) -> list[str]:
    """NixOS and Guix reach every program through one."""
    options = []
    for entry in os.scandir(folder):
        if entry.is_symlink():
            options += ["--symlink", os.readlink(entry.path), entry.path]
    return options
