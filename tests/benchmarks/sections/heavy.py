"""Heavy work in one server, and the longest that a quick call waits beside it."""

import json
import random
import time
from collections.abc import Iterator
from dataclasses import replace

from tests.benchmarks import samples
from tests.benchmarks.bench import Bench
from tests.benchmarks.client import Client
from tests.benchmarks.contenders import snippet, tool
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.sections.output import SECRET, secrets
from tests.benchmarks.server import Server

LONGEST_WAIT = 0.1
HEAVY_REGEX = r"[a-m].{24}\x00"
ROW = {
    "type": "object",
    "properties": {"id": {"type": "integer"}, "name": {"type": "string"}},
    "required": ["id", "name"],
}


def measure(bench: Bench) -> Iterator[Figure]:
    for case in (_search, _json, _paths, _flood, _output_file, _large_result, _dotenv):
        yield case(bench)


def _search(bench: Bench) -> Figure:
    size = bench.times(60_000_000)
    samples.write_text(bench.workspace / "log", samples.log_line, size, samples.LAST_LINE)
    server, client = _serve(bench, snippet("heavy", "cat log"))
    job_id = client.call("heavy").run["jobId"]
    arguments = {"job_id": job_id, "regex": f"{HEAVY_REGEX}|{samples.LAST_LINE}"}
    return _beside("a heavy regex over 60 MB", server, "job_output", arguments, samples.LAST_LINE)


def _json(bench: Bench) -> Figure:
    rows = []
    for number in range(bench.times(132_000)):
        rows.append({"id": number, "name": f"row number {number}", "tags": ["open", "new"]})
    (bench.workspace / "rows").write_text(json.dumps(rows))
    output = {"parse": "json", "schema": {"type": "array", "items": ROW}}
    server, _ = _serve(bench, snippet("heavy", "cat rows", output=output, maxOutputBytes=10**7))
    return _beside("9 MB of JSON with a schema", server, "heavy", {}, "structuredContent")


def _paths(bench: Bench) -> Figure:
    paths = [f"src/{number % 200}/{number}.py" for number in range(bench.times(20_000))]
    parameters = {"text": {"type": "array", "items": "path", "maxItems": len(paths)}}
    server, _ = _serve(bench, tool("heavy", ("sh", "-c", "echo got $#", "sh"), parameters=parameters))
    return _beside("20,000 paths", server, "heavy", {"text": paths}, f"got {len(paths)}")


def _flood(bench: Bench) -> Figure:
    _write_secrets(bench, 10_000_000)
    server, _ = _serve(bench, snippet("heavy", "cat text"))
    return _beside("10 MB with a secret on each line", server, "heavy", {}, "[redacted:")


def _output_file(bench: Bench) -> Figure:
    _write_secrets(bench, 10_000_000)
    keys = {"parameters": {"text": {"type": "path", "required": True}}, "output": {"file": "text"}}
    server, _ = _serve(bench, tool("heavy", ("cp", "text"), **keys))
    return _beside("the same as `output.file`", server, "heavy", {"text": "copy"}, "[redacted:")


def _large_result(bench: Bench) -> Figure:
    _write_secrets(bench, 5_000_000)
    server, _ = _serve(bench, snippet("heavy", "cat text", maxOutputBytes=10**7))
    return _beside("5 MB of that in one result", server, "heavy", {}, "[redacted:")


def _dotenv(bench: Bench) -> Figure:
    chance = random.Random(1)
    lines = [f"K{number}_TOKEN={chance.randbytes(16).hex()}!\n" for number in range(5000)]
    (bench.workspace / "tokens").write_text("".join(lines))
    server, _ = _serve(bench, snippet("heavy", "cp tokens .env; sleep 1; echo written"))
    figure = _beside("a new `.env` of 5,000 secrets", server, "heavy", {}, "written")
    return replace(figure, at_most=None)  # The quick call needs those secrets for its own result.


def _write_secrets(bench: Bench, size: int) -> None:
    def line(chance: random.Random) -> str:
        return f"{SECRET} {samples.log_line(chance)}"

    samples.write_text(bench.workspace / "text", line, bench.times(size), samples.LAST_LINE)


def _serve(bench: Bench, heavy: dict) -> tuple[Server, Client]:
    server = bench.start(bench.save({"tools": [heavy, tool("echo")]}), env=secrets(20))
    client = server.connect()
    client.call("echo", text="warm")
    return server, client


def _beside(case: str, server: Server, name: str, arguments: dict, expected: str) -> Figure:
    """Make one quick call after another until the heavy one is answered.

    Replies stay bytes, since parsing the heavy one here would count as the server's time.
    """

    def send(request_id: str, name: str, arguments: dict) -> None:
        params = {"name": name, "arguments": arguments}
        request = {"jsonrpc": "2.0", "id": request_id, "method": "tools/call", "params": params}
        server.process.stdin.write(json.dumps(request).encode() + b"\n")
        server.process.stdin.flush()

    began, waits, heavy = time.perf_counter(), [], b""
    send("heavy", name, arguments)
    while not heavy:
        asked = time.perf_counter()
        send("quick", "echo", {"text": "hello"})
        line = server.process.stdout.readline()
        if b'"id":"heavy"' in line[:40]:
            heavy, line = line, server.process.stdout.readline()
        waits.append(time.perf_counter() - asked)
        assert b"hello" in line, line[:2000]
        time.sleep(0.01)
    whole = time.perf_counter() - began
    server.stop()
    assert expected.encode() in heavy, heavy[:2000]
    assert b'"isError":false' in heavy, heavy[:2000]
    times = {"ours": max(waits), "the heavy call": whole}
    return Figure(f"The slowest quick call beside {case}", TIME, times, at_most=LONGEST_WAIT)
