"""Serving alone over stdio. Nothing slow is imported until the client has its tool list."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module

from customtools_mcp.server.serve_options import Options
from customtools_mcp.server.stdio.early import EarlyAnswers
from customtools_mcp.server.stdio.wire import Wire
from customtools_mcp.state.servers import StatusFile

# How long the import is put off for a client that hasn't asked for the list. It would slow the answer.
_PATIENCE_SECONDS = 0.25


def serve_stdio(options: Options) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    wire = Wire.of_stdio()
    importing = threading.Thread(target=import_module, args=[f"{__package__}.conversation"])
    with StatusFile(options.host.folders) as status, suppress(KeyboardInterrupt, SystemExit, BrokenPipeError):
        status.publish_start()  # A client may get the tool list before there is more to say.
        early = EarlyAnswers(wire, options)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        early.answer_until(lambda: early.has_listed or early.needs_the_sdk or time.monotonic() > deadline)
        importing.start()
        early.answer_until(lambda: not importing.is_alive())
        if early.needs_the_sdk or not wire.is_at_end:
            importing.join()
            from customtools_mcp.server.stdio.conversation import converse_alone

            converse_alone(wire, options, early, status)
    if importing.is_alive():
        os._exit(0)  # Nothing has run, and an import can be neither cancelled nor safely abandoned.
