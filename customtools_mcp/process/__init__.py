"""Starting a program and stopping all that it started, on POSIX and Windows behind one interface."""

import sys

from customtools_mcp.process.child import Child, Command

if sys.platform == "win32":
    from customtools_mcp.process.windows import WindowsChild as PipedChild
    from customtools_mcp.process.windows import WindowsTerminalChild as TerminalChild
    from customtools_mcp.process.windows import on_terminal
else:
    from customtools_mcp.process.posix import PosixChild as PipedChild
    from customtools_mcp.process.terminal import TerminalChild, on_terminal

__all__ = ["child_for", "on_terminal"]


def child_for(command: Command, *, grace: float, has_company: bool) -> Child:
    """A child that starts when its `async with` block is entered."""
    kind = TerminalChild if command.terminal else PipedChild
    return kind(command, grace, has_company)
