"""`history` when it is as full as it gets, against a tenth of that."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from customtools_mcp.state.history import MAX_FILE_BYTES
from tests.benchmarks.bench import Bench
from tests.benchmarks.contenders import tool
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.timing import Trial, timed

FILES = ("history.jsonl", "history.1.jsonl")
TEXT = "an argument of a usual length " * 10


def measure(bench: Bench) -> Iterator[Figure]:
    with bench.serve(tool("recorded")) as server:
        server.connect().call("recorded", text=TEXT)
    row = (server.state / FILES[0]).read_bytes()

    def with_rows(count: int) -> Trial:
        """Copies of a real call's row, since making that many calls takes a minute."""
        env = bench.empty_state()
        for name in FILES:
            Path(env["CUSTOMTOOLS_STATE"], name).write_bytes(row * (count // len(FILES)))
        return timed(partial(bench.command, "history", expect="recorded", env=env))

    capacity = len(FILES) * (MAX_FILE_BYTES // len(row))
    times = bench.compare({"full": with_rows(capacity), "a tenth": with_rows(capacity // 10)}, rounds=5)
    yield Figure(f"`history`, full at {capacity:,} calls", TIME, times, against="a tenth", at_most=10)
