"""A program that prints 50 MB: the time against climax-mcp and a plain pipe, and the memory that it costs."""

import base64
import random
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.benchmarks import echo, samples
from tests.benchmarks.bench import Bench
from tests.benchmarks.client import Client
from tests.benchmarks.contenders import CLIMAX, PEERS, tool
from tests.benchmarks.report import BYTES, MIB, TIME, Figure
from tests.benchmarks.server import Server
from tests.benchmarks.timing import seconds, timed

SIZE = 50_000_000
HEAD = ("head", "-c", str(SIZE))
PIPE = "a pipe into a file"
SECRET = "tk_9f27c41be8d05a63"
NO_SECRETS = {"CUSTOMTOOLS_TOKEN": ""}
TEXTS = {"one line": samples.unbroken_text, "log lines": samples.log_line, "coloured lines": samples.coloured_line}
CREDENTIAL = {"credentials": [{"env": "KEY", "ref": "BENCHMARK_KEY"}]}
TREATMENTS = {
    "plain": {},
    "with 20 secrets": CREDENTIAL,
    "`parse: terminal`": {"output": {"parse": "terminal"}},
}


def measure(bench: Bench) -> Iterator[Figure]:
    for shape, piece in TEXTS.items():
        path = samples.write_text(bench.workspace / "text", piece, SIZE, f"{SECRET} {samples.LAST_LINE}")
        yield from _flood(bench, shape, path, with_peers=piece is not samples.unbroken_text)
    yield _secret_on_each_line(bench)
    yield from _small_calls(bench)
    yield from _other_forms(bench)


def _secret_on_each_line(bench: Bench) -> Figure:
    def line(chance: random.Random) -> str:
        return f"{SECRET} {samples.log_line(chance)}"

    path = samples.write_text(bench.workspace / "text", line, 10_000_000, f"{SECRET} {samples.LAST_LINE}")
    client = _warmed_up(_start(bench, CREDENTIAL))
    times = bench.compare({"ours": timed(_ours, client, path, "with 20 secrets")}, rounds=3)
    # A tenth of a second for each MB.
    return Figure("10 MB with a secret on each line", TIME, times, at_most=1)


def _small_calls(bench: Bench) -> Iterator[Figure]:
    config = bench.save({"tools": [tool("echo")]})
    environments = {"no secrets": NO_SECRETS, "20 secrets": secrets(20), "200 secrets": secrets(200)}
    clients = {name: bench.start(config, env=env).connect() for name, env in environments.items()}
    times = bench.compare({name: echo.trial(client) for name, client in clients.items()})
    for name in ("20 secrets", "200 secrets"):
        shown = {name: times[name], "no secrets": times["no secrets"]}
        yield Figure(f"A call with {name} in the environment", TIME, shown, against="no secrets", at_most=1.1)


def _other_forms(bench: Bench) -> Iterator[Figure]:
    source = bench.workspace / "rows"
    path = {"parameters": {"text": {"type": "path", "required": True}}}
    client = bench.serve(
        tool("jsonl", ("cat",), output={"parse": "jsonl"}),
        tool("file", ("cp", str(source)), output={"file": "text"}, **path),
    ).connect()
    for rows in (1000, 10_000):
        source.write_text("".join(f'{{"row": {number}, "state": "open"}}\n' for number in range(rows)))
        trials = {
            "`parse: jsonl`": timed(_succeeds, client, "jsonl", str(source)),
            "`output.file`": timed(_succeeds, client, "file", "copied"),
        }
        for form, time in bench.compare(trials).items():
            yield Figure(f"{rows:,} rows through {form}", TIME, {"ours": time})


def _succeeds(client: Client, name: str, text: str) -> None:
    result = client.call(name, text=text)
    assert (result.run["code"], '"row": 999,' in result.text or result.run["truncated"]) == (None, True), result


def secrets(count: int) -> dict[str, str]:
    """Variables that look secret: tokens, hexadecimal keys, long keys, base64 and short passwords."""
    chance, values = random.Random(count), {"BENCHMARK_KEY": SECRET}
    for number in range(count - 1):
        data = chance.randbytes(60)
        text = base64.b64encode(data).decode()
        kinds = [f"ghx_{text[:36]}", data[:16].hex(), f"sk-{text}", text[:40], f"{text[:12]}!"]
        values[f"SERVICE{number}_TOKEN"] = kinds[number % len(kinds)]
    return values


def _start(bench: Bench, keys: dict[str, object]) -> Server:
    env = secrets(20) if keys is CREDENTIAL else NO_SECRETS
    return bench.start(bench.save({"tools": [tool("head", HEAD, **keys)]}), env=env)


def _flood(bench: Bench, shape: str, path: Path, with_peers: bool) -> Iterator[Figure]:
    servers = {treatment: _start(bench, keys) for treatment, keys in TREATMENTS.items()}
    peers = {peer.name: peer for peer in PEERS if with_peers}
    servers |= {
        name: bench.start(bench.save(peer.document({"head": "Head"}, HEAD)), peer) for name, peer in peers.items()
    }
    clients = {name: _warmed_up(server) for name, server in servers.items()}
    resting = {name: server.reset_peak_memory() for name, server in servers.items()}

    trials = {name: timed(_ours, clients[name], path, name) for name in TREATMENTS}
    trials |= {name: timed(_peer, clients[name], path) for name in peers}
    times = bench.compare(trials | {PIPE: partial(_pipe, path)}, rounds=9)
    memory = {name: server.peak_memory() - resting[name] for name, server in servers.items()}
    for server in servers.values():
        server.stop()

    for treatment, keys in TREATMENTS.items():
        name = f"50 MB of {shape}, {treatment}"
        time = {each: times[each] for each in (treatment, *peers, PIPE)}
        if not keys:
            yield Figure(name, TIME, time, against=PIPE, at_most=1.5)
        elif keys is CREDENTIAL and CLIMAX.name in peers:
            yield Figure(name, TIME, time, against=CLIMAX.name, at_most=1)
        else:
            yield Figure(name, TIME, time)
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
