"""A program that prints 50 MB: the time against a plain pipe into a file, and the memory that it costs."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.benchmarks import samples
from tests.benchmarks.bench import Bench
from tests.benchmarks.client import Client
from tests.benchmarks.contenders import PEERS, tool
from tests.benchmarks.report import BYTES, MIB, TIME, Figure
from tests.benchmarks.server import Server
from tests.benchmarks.timing import seconds, timed

SIZE = 50_000_000
HEAD = ("head", "-c", str(SIZE))
PIPE = "a pipe into a file"
SECRET = "tk_9f27c41be8d05a63"
TEXTS = {"one line": samples.unbroken_text, "log lines": samples.log_line, "coloured lines": samples.coloured_line}
TREATMENTS = {
    "plain": {},
    "with a credential": {"credentials": [{"env": "KEY", "ref": "BENCHMARK_KEY"}]},
    "`parse: terminal`": {"output": {"parse": "terminal"}},
}


def measure(bench: Bench) -> Iterator[Figure]:
    for shape, piece in TEXTS.items():
        path = samples.write_text(bench.workspace / "text", piece, SIZE, f"{SECRET} {samples.LAST_LINE}")
        yield from _flood(bench, shape, path, with_peers=piece is samples.log_line)


def _flood(bench: Bench, shape: str, path: Path, with_peers: bool) -> Iterator[Figure]:
    servers = {
        treatment: bench.start(bench.save({"tools": [tool("head", HEAD, **keys)]}), env={"BENCHMARK_KEY": SECRET})
        for treatment, keys in TREATMENTS.items()
    }
    peers = {peer.name: peer for peer in PEERS if with_peers}
    servers |= {
        name: bench.start(bench.save(peer.document({"head": "Head"}, HEAD)), peer) for name, peer in peers.items()
    }
    clients = {name: _warmed_up(server) for name, server in servers.items()}
    resting = {name: server.reset_peak_memory() for name, server in servers.items()}

    trials = {name: timed(_ours, clients[name], path, name) for name in TREATMENTS}
    trials |= {name: timed(_peer, clients[name], path) for name in peers}
    times = bench.compare(trials | {PIPE: partial(_pipe, path)})
    memory = {name: server.peak_memory() - resting[name] for name, server in servers.items()}
    for server in servers.values():
        server.stop()

    for treatment, keys in TREATMENTS.items():
        shown = [treatment] if keys else [treatment, *peers]
        time = {name: times[name] for name in (*shown, PIPE)}
        yield Figure(f"50 MB of {shape}, {treatment}", TIME, time, against=PIPE, at_most=3 if keys else 1.5)
    worst = {"ours": max(memory[treatment] for treatment in TREATMENTS)} | {name: memory[name] for name in peers}
    yield Figure(f"Memory added by 50 MB of {shape}, the worst of the three", BYTES, worst, at_most=10 * MIB)


def _warmed_up(server: Server) -> Client:
    client = server.connect()
    client.call("head", text="/dev/null")
    return client


def _ours(client: Client, path: Path, treatment: str) -> None:
    result, keys = client.call("head", text=str(path)), TREATMENTS[treatment]
    secret_as_shown = "[redacted:BENCHMARK_KEY]" if "credentials" in keys else SECRET
    assert result.text.endswith(f"{secret_as_shown} {samples.LAST_LINE}\n"), result
    assert (result.run["code"], result.run["truncated"]) == (None, True), result
    assert "output" not in keys or "\x1b" not in result.text, result


def _peer(client: Client, path: Path) -> None:
    result = client.call("head", text=str(path))
    with path.open() as text:
        assert result.text.startswith(text.readline()), result


def _pipe(path: Path) -> float:
    copy = path.with_name("copy")
    elapsed = seconds(subprocess.check_call, ["sh", "-c", f'{" ".join(HEAD)} "$0" | cat > "$1"', path, copy])
    assert copy.stat().st_size == SIZE
    copy.unlink()
    return elapsed
