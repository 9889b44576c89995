"""Calls that use the format's richer keys, each at a usual size and at ten times that."""

from collections.abc import Iterator

from tests.benchmarks.bench import Bench
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.timing import timed

ROWS = {"type": "array", "items": {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}}
HEADER = ["Authorization: Bearer ", {"credential": "BENCH_TOKEN"}, "\nNote: ", {"arg": "value"}]


def _tool(name: str, parameter: dict, piece: dict, **keys: object) -> dict:
    program = {"name": name, "description": name, "executable": "true"}
    return {**program, "parameters": {"value": parameter}, "args": [piece], **keys}


TOOLS = [
    _tool("plain", {"type": "string"}, {"arg": "value"}),
    _tool("object", {"type": "object", "schema": {"properties": {"rows": ROWS}}}, {"arg": "value", "stdin": "raw"}),
    _tool("file", {"type": "string"}, {"file": HEADER}),
    _tool("map", {"type": "array"}, {"arg": "value", "map": {f"key{n}": ["-k", f"v{n}"] for n in range(200)}}),
    _tool("when", {"type": "array", "items": "path"}, {"arg": "value"}, approval={"when": {"value": "live"}}),
]


def measure(bench: Bench) -> Iterator[Figure]:
    client = bench.start(bench.save({"tools": TOOLS}), env={"BENCH_TOKEN": "made-up-token-4c1d"}).connect()

    def call(name: str, value: object) -> None:
        result = client.call(name, value=value)
        assert result.run["code"] is None, result

    cases: dict[str, tuple[str, object]] = {"A call with one string, for comparison": ("plain", "word")}
    for size in (20, 200):
        rows = [{"id": number, "name": f"row {number}"} for number in range(size)]
        cases[f"An `object` of {size} rows, held to a schema"] = "object", {"rows": rows}
        cases[f"A `file` piece with a credential and {size} kB"] = "file", "x" * size * 1000
        cases[f"A `map` of {size} items"] = "map", [f"key{number}" for number in range(size)]
        cases[f"`approval.when` over {size} paths"] = "when", [f"src/file{number}.py" for number in range(size)]
    times = bench.compare({title: timed(call, *case, repeats=10) for title, case in cases.items()})
    for title, time in times.items():
        yield Figure(title, TIME, time)
