"""A running server: connecting to it, seeing what it uses, and stopping it."""

import socket
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import psutil

from tests.benchmarks.client import HANDSHAKE_REVISION, Client
from tests.benchmarks.contenders import Contender
from tests.benchmarks.transports import LOOPBACK, Stdio, Transport


class Usage:
    """What a process uses."""

    def __init__(self, process: psutil.Process, state: Path) -> None:
        self.process = process
        self.state = state

    def memory(self) -> int:
        return self.process.memory_info().rss

    def peak_memory(self) -> int:
        """The kernel's high-water mark, which misses no spike."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024

    def reset_peak_memory(self) -> int:
        Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")
        return self.peak_memory()

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in (self.process, *self.process.children(recursive=True)))

    def processes(self) -> int:
        """Its descendants, and whatever else has inherited its state folder: a leaked process may have no parent."""
        everyone = psutil.process_iter(["environ"], ad_value={})
        heirs = {other for other in everyone if str(self.state) in (other.info["environ"] or {}).values()}
        return len(heirs.union(self.process.children(recursive=True)))

    def disk(self, with_state: bool = True) -> int:
        """The bytes in the files without a name that it holds open, and in its state folder."""
        blocks = {}
        descriptors = Path(f"/proc/{self.process.pid}/fd")
        for path in (*(self.state.rglob("*") if with_state else ()), *descriptors.iterdir()):
            with suppress(FileNotFoundError):
                status = path.stat()
                if path.parent != descriptors or status.st_nlink == 0:
                    blocks[status.st_dev, status.st_ino] = status.st_blocks
        return 512 * sum(blocks.values())


class Server(Usage):
    def __init__(
        self, contender: Contender, argv: Sequence[str], cwd: Path, env: Mapping[str, str], log: Path, http: bool
    ) -> None:
        self._contender = contender
        self._log = log
        self._port = _free_port() if http else None
        options = [option.format(port=self._port) for option in contender.http_options] if http else []
        with log.open("wb") as stderr:
            stdout = stderr if http else subprocess.PIPE
            process = psutil.Popen(
                [*argv, *options], cwd=cwd, env=env, stdin=subprocess.PIPE, stdout=stdout, stderr=stderr
            )
        super().__init__(process, Path(env["CUSTOMTOOLS_STATE"]))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if error and (log := self._log.read_text()):
            error.add_note(f"The log of {self._contender.name} ends:\n{log[-2000:]}")
        self.stop()

    def connect(self, revision: str = HANDSHAKE_REVISION) -> Client:
        transport = self.http(revision) if self._port else Stdio(self.process.stdin, self.process.stdout)
        return Client(transport, revision)

    def http(self, revision: str) -> Transport:
        while not _is_listening(self._port):
            assert self.process.poll() is None, "the server ended before it listened"
            time.sleep(0.05)
        return self._contender.http_transport(self._port, revision)

    def stop(self) -> None:
        if self.process.poll() is not None:
            with suppress(BrokenPipeError):
                self.process.stdin.close()
            if self.process.stdout:
                self.process.stdout.close()
            return
        if self._port:
            self.process.terminate()
        try:
            self.process.communicate(timeout=10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.communicate()


def _free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return listener.getsockname()[1]


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0
