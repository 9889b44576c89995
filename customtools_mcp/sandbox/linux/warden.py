"""All that a server keeps for its bubblewrap sandboxes: a temp folder, a loopback, a patrol and a janitor."""

# ruff: noqa: E402
import fcntl
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path

assert sys.platform == "linux"

from customtools_mcp.plans.programs import on_path
from customtools_mcp.process.child import Command
from customtools_mcp.process.scratch import remove, scratch_folder
from customtools_mcp.sandbox import bubblewrap
from customtools_mcp.sandbox.bubblewrap import Setup
from customtools_mcp.sandbox.fence import Fence, Unenforceable, is_inside
from customtools_mcp.sandbox.finds import Finds
from customtools_mcp.sandbox.linux import placeholders
from customtools_mcp.sandbox.linux.janitor import Janitor
from customtools_mcp.sandbox.linux.loopback import Loopback
from customtools_mcp.sandbox.linux.patrol import Beat, Patrol
from customtools_mcp.sandbox.linux.sweep import Baseline, roots_of
from customtools_mcp.sandbox.selftest import Needs, prove
from customtools_mcp.sandbox.warden import Warden
from customtools_mcp.state.folders import Folders


class LinuxWarden(Warden):
    def __init__(self, folders: Folders) -> None:
        super().__init__(bubblewrap.wrap)
        self._folders = folders
        self._folder = ""
        self._patrol = Patrol()
        self._loopback: Loopback | None = None  # Once it has passed the self-test.
        self._janitor: Janitor | None = None
        self._beats: dict[str, Beat] = {}  # By the name of the call's fence.

    @property
    def shares_loopback(self) -> bool:
        return self._loopback is not None

    def prove(self, launcher: str, needs: Needs, environ: Mapping[str, str]) -> None:
        nsenter = on_path("nsenter", environ)
        if needs.cuts_network and nsenter:
            loopback = self._loopback or Loopback(launcher, nsenter)
            with suppress(Unenforceable, OSError):
                setup = Setup(loopback.entrance())
                prove(partial(bubblewrap.wrap, launcher, setup=setup), needs, environ)
                self._loopback = loopback
                return
            loopback.close()  # Each call will have a loopback of its own.
            self._loopback = None
        super().prove(launcher, needs, environ)

    def survey(self, root: str, is_deep: bool) -> Finds:
        self._patrol.sweep_all()  # What a running job has planted must not pass for the user's.
        return self._patrol.to_freeze({root: is_deep})

    @contextmanager
    def confining(self, launcher: str, command: Command, fence: Fence) -> Iterator[Command]:
        janitor = self._janitor or self._move_in()
        entrance = self._loopback.entrance() if self._loopback and not fence.network else ()
        with ExitStack() as held:
            finds = self._patrol.to_freeze(roots_of(fence))
            reserved = placeholders.reserved_by(fence)
            fence, stand_ins = _reserve(fence, reserved, held)
            fence, descriptors = _open_mounts(fence, set(stand_ins), held)
            views = {}
            if not _is_recent(launcher):
                descriptors = {}
            elif not fence.policy.only_reads:  # A listing should be able to tell the placeholders.
                views = {path: held.enter_context(placeholders.ignore_file()) for path in stand_ins}
            reading, writing = os.pipe2(os.O_CLOEXEC | os.O_NONBLOCK)
            held.callback(os.close, reading)
            held.callback(os.close, writing)

            mounts = dict.fromkeys(fence.frozen, True) | dict.fromkeys(fence.hidden, False)
            note = held.enter_context(janitor.note())
            beat = Beat(Baseline.of(fence, finds, reserved), reading, mounts, stand_ins, note)
            held.enter_context(self._patrol.covering(beat))
            self._beats[fence.name] = beat
            held.callback(self._beats.pop, fence.name, None)

            options = ["--sync-fd", str(janitor.pipe), "--info-fd", str(writing)]
            setup = Setup(entrance, options, descriptors, views)
            scratch = os.path.join(self._folder, "tmp")
            wrapped = bubblewrap.wrap(launcher, command, fence, scratch, setup)
            yield wrapped._replace(descriptors=(janitor.pipe, writing, *wrapped.descriptors))

    def undone(self, fence: Fence) -> list[str]:
        beat = self._beats[fence.name]
        self._patrol.finish(beat)
        return beat.reports

    def _move_in(self) -> Janitor:
        home = self._folders.private("sandboxes")
        # Or a new folder could be taken for abandoned before it is locked.
        with _locked(str(home), fcntl.LOCK_EX):
            for folder in home.iterdir():
                with suppress(OSError), _locked(str(folder), fcntl.LOCK_EX | fcntl.LOCK_NB):
                    remove(str(folder))
            self._folder = self._belongings.enter_context(scratch_folder(str(home)))
            self._belongings.enter_context(_locked(self._folder, fcntl.LOCK_EX))
        Path(self._folder, "tmp").mkdir(mode=0o700)
        self._janitor = Janitor(self._folder)
        self._belongings.callback(self._janitor.dismiss)
        return self._janitor

    def close(self) -> None:
        self._patrol.close()
        if self._loopback:
            self._loopback.close()
        super().close()


def _reserve(fence: Fence, reserved: list[str], held: ExitStack) -> tuple[Fence, list[str]]:
    """The fence with these paths frozen too, and the workspace's placeholders among them."""
    frozen, stand_ins = set(fence.frozen), []
    for path in reserved:
        descriptor = held.enter_context(placeholders.holding(path))
        if descriptor is not None:
            frozen.add(path)
            is_at_the_top = os.path.dirname(path) == fence.policy.workspace
            if is_at_the_top and placeholders.is_placeholder(descriptor):
                stand_ins.append(path)
    return fence._replace(frozen=tuple(frozen)), stand_ins


def _open_mounts(fence: Fence, skipped: set[str], held: ExitStack) -> tuple[Fence, dict[str, int]]:
    """Open what is to be mounted from a writable folder, where a running job could swap it for a symlink."""
    descriptors = {}
    gone = set()
    opened = [path for path in fence.opened if is_inside(path, fence.frozen)]
    for path in {*fence.frozen, *fence.pinned, *opened} - skipped:
        if is_inside(path, fence.hidden):
            continue
        try:
            descriptor = os.open(path, os.O_PATH)
        except (FileNotFoundError, NotADirectoryError):
            gone.add(path)
            continue
        held.callback(os.close, descriptor)
        if os.readlink(f"/proc/self/fd/{descriptor}").removesuffix(" (deleted)") != path:
            raise OSError(f"{path} was moved while the sandbox was being set up")
        descriptors[path] = descriptor
    frozen = tuple(path for path in fence.frozen if path not in gone)
    pinned = tuple(path for path in fence.pinned if path not in gone)
    return fence._replace(frozen=frozen, pinned=pinned), descriptors


@cache
def _is_recent(bwrap: str) -> bool:
    """It mounts descriptors since 0.10, and in the older versions that Debian and Ubuntu keep."""
    usage = subprocess.run([bwrap, "--help"], stdin=subprocess.DEVNULL, capture_output=True)
    return b"--ro-bind-fd" in usage.stdout and b"--perms" in usage.stdout


@contextmanager
def _locked(folder: str, operation: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, operation)
        yield
    finally:
        os.close(descriptor)
