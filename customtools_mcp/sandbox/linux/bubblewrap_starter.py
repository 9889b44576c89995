"""Starting programs in bubblewrap: under the gate if they can write, and on a shared loopback."""

# ruff: noqa: E402
import hashlib
import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

assert sys.platform == "linux"

from customtools_mcp.policy.programs import on_path
from customtools_mcp.process.child import Command
from customtools_mcp.sandbox.fence import Fence, Launcher, Unenforceable
from customtools_mcp.sandbox.linux import bubblewrap
from customtools_mcp.sandbox.linux.forwarded_ports import ForwardedPorts
from customtools_mcp.sandbox.linux.gated import Blueprint, GatedSandbox, gate_command, order_for
from customtools_mcp.sandbox.linux.hidden_files import kept_hidden
from customtools_mcp.sandbox.linux.loopback import Loopback
from customtools_mcp.sandbox.linux.mounts import FileSystemView, Mounts
from customtools_mcp.sandbox.linux.spares import Spares
from customtools_mcp.sandbox.selftest import Demands, prove, prove_names_are_refused
from customtools_mcp.sandbox.starter import Confined, Starter
from customtools_mcp.state.folders import TEMP
from customtools_mcp.state.host import Host

log = logging.getLogger(__name__)


class LinuxStarter(Starter):
    def __init__(self) -> None:
        self._loopback = Loopback()
        super().__init__(bubblewrap.wrap, ForwardedPorts(self._loopback))
        self._spares = Spares()

    def prove(self, program: str, demands: Demands, host: Host) -> Launcher:
        nsenter = on_path("nsenter", host.environ) if demands.cuts_network else None
        if nsenter and self._can_share_loopback(Launcher(program, nsenter), demands, host):
            launcher = Launcher(program, nsenter)
        else:
            launcher = super().prove(program, demands, host)
        if demands.opens_folders:
            try:
                _prove_the_gate(program, host)
            except (Unenforceable, OSError) as error:
                log.warning("the sandbox is partial, since its gate failed: %s", error)
                return launcher._replace(partial_because=f"the gate failed its self-test: {error}")
        return launcher

    def _can_share_loopback(self, launcher: Launcher, demands: Demands, host: Host) -> bool:
        try:
            entrance = self._loopback.entrance(launcher)
            prove(partial(bubblewrap.wrap, launcher.program, entrance=entrance), demands, host)
        except (Unenforceable, OSError):
            return False
        return True

    @contextmanager
    def confining(self, command: Command, fence: Fence, host: Host) -> Iterator[Confined]:
        launcher = fence.launcher
        entrance = self._loopback.entrance(launcher) if launcher.nsenter else []
        start = bubblewrap.namespaces(launcher.program, fence, entrance)
        view = FileSystemView(command, fence, self._temp_folder_in(str(host.folders.private(TEMP))))
        if not fence.is_gated:
            with closing(Mounts(view.mounts())) as mounts, kept_hidden(mounts):
                options = [*start, *mounts.options(launcher.program)]
                wrapped = bubblewrap.running(command, options, view.temp)
                yield Confined(wrapped._replace(descriptors=mounts.inherited))
            return

        has_input = command.stdin is not None
        blueprint = Blueprint(launcher.program, start, view.mounts(), has_input, _lock_file(fence, host))
        # No other call has this one's terminal or private files. Otherwise the next is likely the same.
        is_usual = not (command.terminal or command.shown)
        sandbox = self._spares.taking(blueprint) if is_usual else closing(GatedSandbox(blueprint))
        with sandbox as gated, kept_hidden(gated.mounts):
            yield Confined(gated.run(command, order_for(command, fence, view)), gated.report)

    def close(self) -> None:
        self._spares.close()
        self._loopback.close()
        super().close()


def _lock_file(fence: Fence, host: Host) -> str:
    name = hashlib.sha256(os.fsencode(fence.policy.workspace)).hexdigest()[:16]
    return os.path.join(host.folders.private("gates"), f"{name}.lock")


def _prove_the_gate(bwrap: str, host: Host) -> None:
    ours, theirs = socket.socketpair()
    with ours, theirs, open(os.memfd_create("lock"), "rb") as lock:

        def wrap(command: Command, fence: Fence, scratch: str) -> Command:
            view = FileSystemView(command, fence, scratch)
            ours.sendall(order_for(command, fence, view))
            options = [*bubblewrap.namespaces(bwrap, fence), *view.options()]
            return gate_command(options, theirs.fileno(), lock.fileno())

        prove_names_are_refused(wrap, host)
