"""Running the event loop that calls live in, until its work is done or it is told to stop."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress

import anyio

from customtools_mcp import NAME


def run_until_signalled(main: Callable[[], Awaitable[None]], *, is_brief: bool = False) -> None:
    """Run `main` until it returns, or SIGINT or SIGTERM cancels it.

    Further signals don't interrupt its clean-up. A run that `is_brief` uses the standard loop,
    since it would not earn back the time that importing uvloop takes.
    """

    async def guarded() -> None:
        with anyio.CancelScope() as scope:
            _on_stop_signals(scope.cancel)
            await main()

    logging.basicConfig(format=f"{NAME}: %(message)s", level=logging.WARNING)
    _raise_descriptor_limit()
    gc.freeze()
    gc.enable()
    anyio.run(guarded, backend_options={"use_uvloop": sys.platform != "win32" and not is_brief})


def when_idle(callback: Callable[[], None]) -> None:
    """Run `callback` once the present task waits. A task would cost ten times as much."""
    asyncio.get_running_loop().call_soon(callback)


def _on_stop_signals(stop: Callable[[], None]) -> None:
    loop = asyncio.get_running_loop()
    if sys.platform == "win32":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK):
            signal.signal(number, lambda *_: loop.call_soon_threadsafe(stop))
    else:
        # If our parent ignored SIGCHLD, no exit status would reach us.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            loop.add_signal_handler(number, stop)
        # A shell's `&` has us ignore SIGQUIT. Programs would inherit that, but not a handler.
        if signal.getsignal(signal.SIGQUIT) is signal.SIG_IGN:
            signal.signal(signal.SIGQUIT, lambda *_: None)


def _raise_descriptor_limit() -> None:
    """Allow 1,024 open files. A full set of calls and jobs would use up macOS's 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            if 0 <= soft < 1024:
                resource.setrlimit(resource.RLIMIT_NOFILE, (1024, hard))
