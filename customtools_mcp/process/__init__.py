"""Starting a program and stopping all that it started, on POSIX and Windows behind one interface."""

import asyncio
import errno
import sys
from concurrent.futures import ThreadPoolExecutor

import anyio

from customtools_mcp.failures import Code, Failure
from customtools_mcp.process.child import Child, Command

if sys.platform == "win32":
    from customtools_mcp.process.windows import WindowsChild as SystemChild
else:
    from customtools_mcp.process.posix import PosixChild as SystemChild

_COMMAND_LINE_TOO_LONG = 206  # Windows

_starters = ThreadPoolExecutor(4)


async def spawn(command: Command, *, has_company: bool) -> Child:
    """Start a child, which must then be attended. Can't be cancelled.

    With other calls under way, a thread does the waiting, so that they aren't held up.
    """
    try:
        child = SystemChild(command)
        if has_company:
            with anyio.CancelScope(shield=True):
                await asyncio.get_running_loop().run_in_executor(_starters, child.start)
        else:
            child.start()
    except OSError as error:
        if error.errno == errno.E2BIG or getattr(error, "winerror", None) == _COMMAND_LINE_TOO_LONG:
            message = "the arguments are over this system's limit on argv and the environment"
            hint = "Pass fewer or shorter values. A tool can take a large one on stdin."
            raise Failure(Code.INVALID_ARGUMENT, message, hint) from None
        raise Failure(Code.SPAWN_FAILED, f"{command.argv[0]} could not be started: {error.strerror}") from None
    except UnicodeError:
        message = "a value holds characters that the server's locale can't pass to a program"
        raise Failure(Code.INVALID_ARGUMENT, message, "Ask the user to start the server in a UTF-8 locale.") from None
    return child
