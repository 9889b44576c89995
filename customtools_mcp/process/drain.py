"""Giving a pipe a reader that outlives the server, so that its writer doesn't die of SIGPIPE."""

import os
import sys
from contextlib import suppress

from customtools_mcp.detached import start_detached

assert sys.platform != "win32"

# The shell ends at once, so the reader is nobody's child. The reader is our own Python and not
# `cat`, which has no fixed place: on NixOS it is in neither /bin nor /usr/bin.
_IN_THE_BACKGROUND = 'exec 3<&0; "$@" <&3 &'
_READ_TO_THE_END = "import os\nwhile os.read(0, 65536): pass"
_LOADER_VARIABLES = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")  # Some Pythons need them to start.


def discard_for_ever(descriptor: int) -> None:
    """Throw away all that is written to the pipe, until its last writer closes it."""
    reader = [sys.executable, "-I", "-S", "-c", _READ_TO_THE_END]
    argv = ["/bin/sh", "-c", _IN_THE_BACKGROUND, "customtools-drain", *reader]
    env = {name: os.environ[name] for name in _LOADER_VARIABLES if name in os.environ}
    with suppress(OSError):
        os.set_blocking(descriptor, True)
        start_detached(argv, env=env, stdin=descriptor).wait()
