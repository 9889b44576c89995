"""mise, a peer written in Rust, whose `mise mcp` runs a project's tasks. It comes from conda-forge."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from tests.benchmarks.bench import Bench
from tests.benchmarks.client import HANDSHAKE_REVISION, Client
from tests.benchmarks.contenders import ECHO
from tests.benchmarks.transports import Stdio

NAME = "mise"
VERSION = "2026.4.3"


class Mise:
    def __init__(self, bench: Bench) -> None:
        prefix = bench.peer_folder(NAME)
        if not prefix.exists():
            install = ["micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "-c", "conda-forge"]
            subprocess.run([*install, f"{NAME}={VERSION}"], check=True, stdout=subprocess.DEVNULL)
        self._argv = [prefix / "bin" / NAME, "mcp"]
        self._project = bench.folder("mise")
        (self._project / "mise.toml").write_text(f'[tasks.echo]\nrun = "{ECHO[0]}"\n')
        settings = {"MISE_EXPERIMENTAL": "1", "MISE_OFFLINE": "1", "MISE_TRUSTED_CONFIG_PATHS": str(self._project)}
        self._env = bench.env | settings

    def launch_to_first_result(self) -> float:
        started = time.perf_counter()
        with self._after_a_call():
            return time.perf_counter() - started

    def memory(self) -> int:
        with self._after_a_call() as process:
            return process.memory_info().rss

    @contextmanager
    def _after_a_call(self) -> Iterator[psutil.Popen]:
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with psutil.Popen(self._argv, cwd=self._project, env=self._env, **streams) as process:
            client = Client(Stdio(process.stdin, process.stdout), HANDSHAKE_REVISION)
            assert "run_task" in client.list_tools()
            result = client.call("run_task", task="echo", args=["first-call"])
            assert result.text.endswith("\nfirst-call\n"), result
            yield process
