"""What a server keeps between its confined calls. Linux needs more: see `linux.warden`."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial

from customtools_mcp.process.child import Command
from customtools_mcp.process.scratch import scratch_folder
from customtools_mcp.sandbox.fence import Fence
from customtools_mcp.sandbox.finds import Finds, glance_at
from customtools_mcp.sandbox.selftest import Needs, prove


class Warden:
    def __init__(self, wrap: Callable[[str, Command, Fence, str], Command]) -> None:
        self._wrap = wrap
        self._scratch = ""
        self._belongings = ExitStack()

    @property
    def shares_loopback(self) -> bool:
        return False

    def prove(self, launcher: str, needs: Needs, environ: Mapping[str, str]) -> None:
        prove(partial(self._wrap, launcher), needs, environ)

    def survey(self, root: str, is_deep: bool) -> Finds:
        return glance_at(root, is_deep)

    @contextmanager
    def confining(self, launcher: str, command: Command, fence: Fence) -> Iterator[Command]:
        if not os.path.isdir(self._scratch):
            self._scratch = self._belongings.enter_context(scratch_folder())
        os.utime(self._scratch)  # Or it would be taken for abandoned.
        yield self._wrap(launcher, command, fence, self._scratch)

    def undone(self, fence: Fence) -> list[str]:
        """What had to be put right during a call that has ended."""
        return []

    def close(self) -> None:
        self._belongings.close()
