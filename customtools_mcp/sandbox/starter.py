"""Starting programs in the sandbox. A server has one starter, which all of its calls share."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple

from customtools_mcp.process.child import Command
from customtools_mcp.process.scratch import scratch_folder
from customtools_mcp.sandbox.fence import Fence, Launcher
from customtools_mcp.sandbox.ports import Ports
from customtools_mcp.sandbox.selftest import Demands, prove
from customtools_mcp.state.host import Host


class Report(NamedTuple):
    """What the sandbox is known to have done to a call. The gate and the proxy tell."""

    refused_paths: Sequence[str] = ()
    stopped_leftovers: bool = False
    refused_hosts: Sequence[str] = ()  # "name" for ports 80 and 443, and otherwise "name:port".


class Confined(NamedTuple):
    command: Command
    report: Callable[[], Report] = Report  # As things stand.


class Starter:
    """This one serves macOS and Windows, where a sandbox is a wrapper and a temp folder."""

    def __init__(self, wrap: Callable[[str, Command, Fence, str], Command], ports: Ports) -> None:
        self.ports = ports
        self._wrap = wrap
        self._temp_folders: dict[str, str] = {}  # By the folder that each lies in.
        self._belongings = ExitStack()

    def prove(self, program: str, demands: Demands, host: Host) -> Launcher:
        """Run the self-test. Raises Unenforceable if it fails."""
        prove(partial(self._wrap, program), demands, host)
        return Launcher(program)

    @contextmanager
    def confining(self, command: Command, fence: Fence, host: Host) -> Iterator[Confined]:
        temp = self._temp_folder_in(host.temp_folder())
        yield Confined(self._wrap(fence.launcher.program, command, fence, temp))

    def _temp_folder_in(self, parent: str) -> str:
        if not os.path.isdir(self._temp_folders.get(parent, "")):
            self._temp_folders[parent] = self._belongings.enter_context(scratch_folder(parent))
        return self._temp_folders[parent]

    def close(self) -> None:
        self.ports.close()
        self._belongings.close()
