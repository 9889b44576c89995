"""Tidying up after a server that was killed: a last sweep, its placeholders and its temp folder.

The janitor is a shell that waits on a pipe, and becomes Python only if it is needed. The server and each of its
sandboxes hold that pipe open, so it starts work when none of them is left.
"""

# ruff: noqa: E402
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

assert sys.platform == "linux"

import customtools_mcp
from customtools_mcp.process.scratch import remove
from customtools_mcp.sandbox.linux import placeholders
from customtools_mcp.sandbox.linux.alibi import Alibi
from customtools_mcp.sandbox.linux.patrol import Patrol
from customtools_mcp.sandbox.linux.sweep import Baseline, sweep

_WAIT = 'while read -r line; do :; done; exec "$@"'
_WORK = f"import sys; sys.path.insert(0, sys.argv[1]); import {__name__} as janitor; janitor.tidy(sys.argv[2])"


class Janitor:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        reading, self.pipe = os.pipe()
        packages = str(Path(customtools_mcp.__file__).parent.parent)
        work = [sys.executable, "-I", "-c", _WORK, packages, folder]
        try:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _WAIT, "customtools-janitor", *work],
                stdin=reading,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env={},
                start_new_session=True,
            )
        except OSError:
            os.close(self.pipe)
            raise
        finally:
            os.close(reading)

    @contextmanager
    def note(self) -> Iterator[Path]:
        """Where to keep one call's baseline."""
        note = Path(self._folder, f"{os.urandom(8).hex()}.json")
        try:
            yield note
        finally:
            note.unlink(missing_ok=True)

    def dismiss(self) -> None:
        self._process.kill()
        self._process.wait()
        os.close(self.pipe)


def tidy(folder: str) -> None:
    patrol = Patrol()
    for note in Path(folder).glob("*.json"):
        with suppress(OSError, ValueError):
            baseline = Baseline(*json.loads(note.read_text()))
            sweep(baseline, patrol.finds, Alibi())
            for path in baseline.reserved:
                placeholders.clear(path)
    remove(folder)
