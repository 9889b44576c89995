"""Linux: a mount, PID and network namespace, through bubblewrap."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from customtools_mcp.plans.programs import on_path, search_path
from customtools_mcp.process.child import Command
from customtools_mcp.sandbox.fence import Access, Fence, Unenforceable, is_inside
from customtools_mcp.sandbox.linux import sockets
from customtools_mcp.sandbox.variables import pointing_at

NAME = "bubblewrap"
DENIALS = (
    *(b"Read-only file system", b"EROFS", b"Device or resource busy"),
    *(b".mcp.json: Is a directory", b".envrc: Is a directory"),  # Their placeholders are.
)

_TMP, _RUN = "/tmp", "/run"
_IN_TMP = re.compile(r"(?<![\w.-])/tmp/[^/\s:;,'\"]+")


class Setup(NamedTuple):
    """What a call has been given besides its fence."""

    entrance: Sequence[str] = ()  # Into a network namespace that is there already.
    options: Sequence[str] = ()
    descriptors: Mapping[str, int] = {}  # By path. What is mounted from one can't be swapped for a symlink.
    sources: Mapping[str, str] = {}  # By path: a folder to show there instead.


def launcher(environ: Mapping[str, str]) -> str:
    found = on_path("bwrap", environ)
    if found is None:
        raise Unenforceable("bubblewrap (bwrap) is not installed")
    return os.path.realpath(found)


def wrap(bwrap: str, command: Command, fence: Fence, scratch: str, setup: Setup = Setup()) -> Command:  # noqa: B008
    # No --new-session or --die-with-parent: the call already has a session without a terminal, and staying in its
    # process group is what gives the sandbox its grace period and has the guardian kill it.
    argv = [*setup.entrance, bwrap, "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL", *setup.options]
    if not (fence.network or setup.entrance):
        argv.append("--unshare-net")
    view = _View(command, fence, scratch, setup)
    argv += view.mounts()

    env = {**command.env, **pointing_at(_TMP if _TMP in view.replaced else scratch)}
    for name in [name for name in env if name.startswith("LD_") or name == "GCONV_PATH"]:
        argv += ["--setenv", name, env.pop(name)]  # Or bubblewrap itself would load code from where they say.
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
                argv += ["--ro-bind", os.devnull, path]  # Where devices don't work, opening it is denied.
        return argv + [word for path in emptied for word in ("--remount-ro", path)]

    def _bind(self, path: str, *, is_writable: bool) -> list[str]:
        option = "--bind" if is_writable else "--ro-bind"
        if path in self._setup.descriptors:
            self.descriptors.append(self._setup.descriptors[path])
            return [f"{option}-fd", str(self.descriptors[-1]), path]
        return [option, self._setup.sources.get(path, path), path]

    def _layers(self) -> dict[str, Access]:
        fence = self._fence
        # A mount point can't be renamed or removed, which is what pins a folder.
        layers: dict[str, Access] = dict.fromkeys(fence.pinned, "write")
        layers.update(fence.layers())
        if _TMP not in self.replaced:
            layers[self._scratch] = "write"
        for path in self._brought_back([path for path in layers if layers[path] != "none"]):
            layers.setdefault(path, "read")
        for path in self._sockets(layers):
            layers[path] = "none"
        return {path: access for path, access in layers.items() if access != "none" or self._shows(path, layers)}

    def _brought_back(self, mounted: list[str]) -> Iterable[str]:
        """What the call needs of the folders that were replaced. Under /tmp that is a whole entry, read-only."""
        command, fence = self._command, self._fence
        paths = [*fence.needed, *search_path(command.env), command.cwd, command.argv[0]]
        wanted = set()
        if _RUN in self.replaced:
            in_run = (path for path in [*paths, "/run/media"] if path.startswith("/run/"))
            wanted |= {path for path in in_run if not os.path.islink(os.sep.join(path.split(os.sep)[:3]))}
        if _TMP in self.replaced:
            paths += [*mounted, *map(os.path.realpath, [command.argv[0], os.path.expanduser("~")])]
            entries = {os.sep.join(path.split(os.sep)[:3]) for path in paths if path.startswith("/tmp/")}
            # A shell's command is the model's, and names the sandbox's own /tmp.
            texts = [*command.env.values(), *([] if fence.policy.origin == "shell" else command.argv)]
            entries.update(_IN_TMP.findall("\n".join(texts)))
            entries -= {"/tmp/.", "/tmp/.."}
            wanted |= entries
            for entry in filter(os.path.exists, entries):
                self._clear_the_way(os.path.join(self._scratch, os.path.basename(entry)), entry)
        shut = [*fence.writable, *fence.hidden]
        return [path for path in wanted if os.path.exists(path) and not is_inside(path, shut)]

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
            visible = (path for path in sockets.bound() if self._shows(path, layers) and not is_inside(path, own))
            found += map(os.path.realpath, filter(sockets.is_socket, {*visible, *sockets.agents(self._command.env)}))
        return [path for path in found if not is_inside(path, fence.revealed)]

    def _shows(self, path: str, layers: dict[str, Access]) -> bool:
        """Whether the path would be seen if it were not covered itself."""
        if layers.get(path, "none") != "none":
            return True
        while path != "/":
            path = os.path.dirname(path)
            if path in layers or path in self.replaced:
                return layers.get(path, "none") != "none"
        return True


def _links_in(folder: str) -> list[str]:
    """NixOS and Guix reach every program through one."""
    links = [entry.path for entry in os.scandir(folder) if entry.is_symlink()]
    return [word for link in links for word in ("--symlink", os.readlink(link), link)]
