"""Linux: a mount, PID and network namespace, through bubblewrap."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from customtools_mcp.plans.programs import on_path, search_path
from customtools_mcp.plans.protected import ancestors
from customtools_mcp.process.child import Command
from customtools_mcp.sandbox.fence import Access, Fence, Unenforceable, is_inside
from customtools_mcp.sandbox.linux import sockets
from customtools_mcp.sandbox.variables import pointing_at

NAME = "bubblewrap"
DENIALS = re.compile(
    rb"Read-only file system|EROFS|Device or resource busy"
    # What a placeholder gives.
    rb"|\.(mcp\.json|envrc): Is a directory"
    rb"|\.(claude|codex|cursor|gemini|opencode|vscode|idea|zed)/.*Permission denied"
)

_TMP, _RUN = "/tmp", "/run"
_IN_TMP = re.compile(r"(?<![\w.-])/tmp/[^/\s:;,'\"]+")


class Setup(NamedTuple):
    """What a call has been given besides its fence."""

    entrance: Sequence[str] = ()  # Into a network namespace that is there already.
    options: Sequence[str] = ()
    descriptors: Mapping[str, int] = {}  # By path. These can't be swapped for a symlink.
    placeholders: Mapping[str, int] = {}  # By path, the `.gitignore` to show in each.


_NO_SETUP = Setup()


def launcher(environ: Mapping[str, str]) -> str:
    found = on_path("bwrap", environ)
    if found is None:
        raise Unenforceable("bubblewrap (bwrap) is not installed")
    return os.path.realpath(found)


def wrap(bwrap: str, command: Command, fence: Fence, scratch: str, setup: Setup = _NO_SETUP) -> Command:
    # No --new-session or --die-with-parent: the call already has a session without a terminal, and staying in its
    # process group is what gives the sandbox its grace period and has the guardian kill it.
    argv = [*setup.entrance, bwrap, "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"]
    argv += setup.options
    if not (fence.network or setup.entrance):
        argv.append("--unshare-net")
    view = _View(command, fence, scratch, setup)
    argv += view.mounts()

    env = {**command.env, **pointing_at(_TMP if _TMP in view.replaced else scratch)}
    for name in command.env:
        # Bubblewrap itself must not load code from where these say.
        if name.startswith(("LD_", "GCONV_PATH")):
            argv += ["--setenv", name, env.pop(name)]
    argv += ["--chdir", command.cwd, "--", *command.argv]
    return command._replace(argv=argv, env=env, descriptors=(*command.descriptors, *view.descriptors))


class _View:
    """The file system as one call sees it."""

    def __init__(self, command: Command, fence: Fence, scratch: str, setup: Setup) -> None:
        self._command = command
        self._fence = fence
        self._scratch = scratch
        self._setup = setup
        # Only those that are mounted, and so closed: any other would lead the program out.
        self.descriptors: list[int] = []
        # Most sockets live in these two, so the sandbox has its own.
        own = [_TMP] if fence.network else [_TMP, _RUN]
        kept = (*fence.writable, *fence.revealed, fence.policy.workspace)
        self.replaced = [path for path in own if os.path.isdir(path) and not is_inside(path, kept)]

    def mounts(self) -> list[str]:
        layers = self._layers()
        argv = ["--bind" if layers.pop("/", None) == "write" else "--ro-bind", "/", "/"]
        argv += ["--dev", "/dev", "--proc", "/proc"]
        if _TMP in self.replaced:
            argv += ["--bind", self._scratch, _TMP]
        if _RUN in self.replaced:
            argv += ["--tmpfs", _RUN, *_links_in(_RUN)]
        emptied = []
        for path, access in sorted(layers.items()):
            if access != "none":
                argv += self._bind(path, is_writable=access == "write")
            elif os.path.isdir(path):
                argv += ["--tmpfs", path]
                emptied.append(path)
            elif os.path.exists(path):
                argv += ["--ro-bind", os.devnull, path]  # Opening it there is denied.
        return argv + [word for path in emptied for word in ("--remount-ro", path)]

    def _bind(self, path: str, *, is_writable: bool) -> list[str]:
        option = "--bind" if is_writable else "--ro-bind"
        if path in self._setup.descriptors:
            self.descriptors.append(self._setup.descriptors[path])
            return [f"{option}-fd", str(self.descriptors[-1]), path]
        if path in self._setup.placeholders:
            # Several times quicker than a bind. What a program may force into it goes with the call.
            self.descriptors.append(self._setup.placeholders[path])
            ignore_file = ["--file", str(self.descriptors[-1]), os.path.join(path, ".gitignore")]
            return ["--perms", "0555", "--tmpfs", path, "--perms", "0444", *ignore_file]
        return [option, path, path]

    def _layers(self) -> dict[str, Access]:
        fence = self._fence
        # A mount point can't be renamed or removed, which is what pins a folder.
        layers: dict[str, Access] = dict.fromkeys(fence.pinned, "write")
        layers.update(fence.layers())
        if _TMP not in self.replaced:
            layers[self._scratch] = "write"
        for path in self._brought_back(layers):
            layers.setdefault(path, "read")
        for path in self._sockets(layers):
            layers[path] = "none"
        return {path: access for path, access in layers.items() if self._shows(path, layers)}

    def _brought_back(self, layers: dict[str, Access]) -> list[str]:
        """What the call needs of the folders that were replaced."""
        command, fence = self._command, self._fence
        needed = [*fence.needed, *search_path(command.env), command.cwd, command.argv[0]]
        wanted: set[str] = set()
        if _RUN in self.replaced:
            in_run = (path for path in [*needed, "/run/media"] if is_inside(path, [_RUN]))
            wanted.update(path for path in in_run if not os.path.islink(_top_entry(path)))
        if _TMP in self.replaced:
            mounted = [path for path in layers if layers[path] != "none"]
            wanted.update(self._entries_of_tmp([*needed, *mounted]))
        shut = [*fence.writable, *fence.hidden]
        return [path for path in wanted - {_RUN} if os.path.exists(path) and not is_inside(path, shut)]

    def _entries_of_tmp(self, needed: list[str]) -> set[str]:
        """Each comes back whole, and read-only."""
        command = self._command
        needed += map(os.path.realpath, [command.argv[0], os.path.expanduser("~")])
        entries = {_top_entry(path) for path in needed if path.startswith("/tmp/")}
        texts = list(command.env.values())
        if self._fence.policy.origin != "shell":  # A shell's command names the sandbox's own /tmp.
            texts += command.argv
        entries.update(_IN_TMP.findall("\n".join(texts)))
        entries -= {"/tmp/", "/tmp/.", "/tmp/.."}
        for entry in filter(os.path.exists, entries):
            self._clear_the_way(os.path.join(self._scratch, os.path.basename(entry)), entry)
        return entries

    def _clear_the_way(self, mount_point: str, entry: str) -> None:
        """An earlier call may have left something else under this name."""
        with suppress(OSError):
            if os.path.islink(mount_point) or os.path.isdir(mount_point) != os.path.isdir(entry):
                os.rename(mount_point, f"{mount_point}.{os.urandom(4).hex()}")

    def _sockets(self, layers: dict[str, Access]) -> list[str]:
        fence = self._fence
        found = sockets.services()
        if not fence.network:
            own = [fence.policy.workspace, *(folder for folder in fence.writable if folder != "/")]
            outside = {path for path in sockets.bound() if not is_inside(path, own)}
            outside |= sockets.agents(self._command.env)
            visible = (path for path in outside if self._shows(path, layers))
            found += map(os.path.realpath, filter(sockets.is_socket, visible))
        return [path for path in found if not is_inside(path, fence.revealed)]

    def _shows(self, path: str, layers: dict[str, Access]) -> bool:
        """Whether the path would be seen if it were not covered itself."""
        if layers.get(path, "none") != "none":
            return True
        for folder in ancestors(path):
            if folder in layers or folder in self.replaced:
                return layers.get(folder, "none") != "none"
        return True


def _top_entry(path: str) -> str:
    """Of /tmp/a/b, that is /tmp/a."""
    return "/".join(path.split("/")[:3])


def _links_in(folder: str) -> list[str]:
    """NixOS and Guix reach every program through one."""
    links = [entry.path for entry in os.scandir(folder) if entry.is_symlink()]
    return [word for link in links for word in ("--symlink", os.readlink(link), link)]
