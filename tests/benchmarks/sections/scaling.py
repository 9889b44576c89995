"""Ten times the usual input must cost no more than ten times the time and the memory."""

import json
from collections.abc import Callable, Iterator
from typing import NamedTuple

from tests.benchmarks import echo, samples
from tests.benchmarks.bench import Bench
from tests.benchmarks.client import Result
from tests.benchmarks.contenders import Document, our_document, snippet, tool
from tests.benchmarks.report import BYTES, TIME, Figure
from tests.benchmarks.server import Server
from tests.benchmarks.timing import Trial, seconds, timed

ROW_SCHEMA = {"type": "object", "properties": {"id": {"type": "integer"}, "name": {"type": "string"}}}
ROW_BYTES = 50


class Load(NamedTuple):
    trial: Trial
    peak_memory: Callable[[], int]


def measure(bench: Bench) -> Iterator[Figure]:
    for name, make_load, size in (
        ("A cold launch with 10,000 tools", _tools, 10_000),
        ("A call with 10,000 array items", _items, 10_000),
        ("A call with 10 MB on stdin", _stdin, 10_000_000),
        ("A call that prints 1 MB of JSON, with a schema", _json, 1_000_000),
    ):
        loads = {"whole": make_load(bench, size), "a tenth": make_load(bench, size // 10)}
        times = bench.compare({label: load.trial for label, load in loads.items()}, rounds=5)
        memory = {label: load.peak_memory() for label, load in loads.items()}
        yield Figure(name, TIME, times, against="a tenth", at_most=10)
        yield Figure(f"{name}: peak memory", BYTES, memory, against="a tenth", at_most=10)


def _tools(bench: Bench, count: int) -> Load:
    tools = samples.descriptions(count)
    config = bench.save(our_document(tools))
    peaks = []

    def list_and_call(server: Server) -> None:
        client = server.connect()
        assert client.list_tools().keys() >= tools.keys()
        echo.call(client, next(reversed(tools)))
        peaks.append(server.peak_memory())

    def trial() -> float:
        with bench.start(config, env=bench.empty_state()) as server:
            return seconds(list_and_call, server)

    return Load(trial, lambda: max(peaks))


def _items(bench: Bench, count: int) -> Load:
    parameters = {"items": {"type": "array", "items": "string"}}
    args = ["-c", "echo $#", "sh", {"arg": "items", "repeat": True}]
    definition = tool("count", ["/bin/sh"], parameters=parameters, args=args)
    items = [f"src/module_{number}.py" for number in range(count)]
    return _call(bench, definition, {"items": items}, lambda result: int(result.text) == count)


def _stdin(bench: Bench, size: int) -> Load:
    definition = tool("count", ["wc"], args=["-c", {"arg": "text", "stdin": "raw"}])
    text = samples.write_text(bench.workspace / "stdin", samples.log_line, size).read_text()
    return _call(bench, definition, {"text": text}, lambda result: int(result.text) == size)


def _json(bench: Bench, size: int) -> Load:
    count = size // ROW_BYTES - 1
    document = {"rows": [{"id": 100_000 + number, "name": f"row {number:018}"} for number in range(count)]}
    path = bench.workspace / f"{size}.json"
    path.write_text(json.dumps(document))
    schema = {"type": "object", "properties": {"rows": {"type": "array", "items": ROW_SCHEMA}}}
    definition = snippet("rows", f"cat {path.name}", output={"parse": "json", "schema": schema})
    return _call(bench, definition, {}, lambda result: result.raw.get("structuredContent") == document)


def _call(bench: Bench, definition: Document, arguments: Document, is_right: Callable[[Result], bool]) -> Load:
    server = bench.serve(definition)
    client = server.connect()

    def call() -> None:
        result = client.call(definition["name"], **arguments)
        assert is_right(result), result

    return Load(timed(call), server.peak_memory)
