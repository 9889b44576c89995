"""Anthropic's sandbox-runtime, a peer of the sandbox. It comes from npm, and needs socat and ripgrep.

It is used as a library in a running Node, and timed there, so it pays for no start-up and no protocol.
"""

import json
import shutil
import subprocess
from pathlib import Path

from tests.benchmarks.bench import Bench

NAME = "sandbox-runtime"
VERSION = "0.0.84"
DRIVER = Path(__file__).with_suffix(".mjs")


def install(bench: Bench) -> Path:
    prefix = bench.peer_folder(NAME)
    if not prefix.exists():
        npm = ["npm", "install", "--prefix", prefix, "--silent", "--no-audit", "--ignore-scripts"]
        subprocess.run([*npm, f"@anthropic-ai/{NAME}@{VERSION}"], check=True)
    return prefix


class SandboxRuntime:
    def __init__(self, bench: Bench, workspace: Path) -> None:
        # Node looks for a package beside the file that imports it.
        argv = ["node", shutil.copy(DRIVER, install(bench))]
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        node = subprocess.Popen(argv, cwd=workspace, env=bench.env, text=True, **streams)
        self._node = bench.enter_context(node)

    def time(self, command: str, expected: str) -> float:
        print(command, file=self._node.stdin, flush=True)
        line = self._node.stdout.readline()
        assert line, f"{NAME} ended without running {command!r}"
        reply = json.loads(line)
        assert reply["stdout"] == expected, reply
        return reply["seconds"]
