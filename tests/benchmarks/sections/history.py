"""`history` when it is as full as it gets, against a tenth of that."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.benchmarks.bench import Bench
from tests.benchmarks.client import Client, Errand
from tests.benchmarks.contenders import tool
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.server import Server
from tests.benchmarks.timing import Trial, timed

BATCH = 50
MAX_BATCHES = 2000
TEXT = "an argument of a usual length " * 10


def measure(bench: Bench) -> Iterator[Figure]:
    config = bench.save({"tools": [tool("recorded")]})

    def after(calls: int) -> Trial:
        env = bench.empty_state()
        with bench.start(config, env=env) as server:
            _record(server.connect(), calls)
        return timed(partial(bench.command, "history", expect="recorded", env=env))

    state = bench.empty_state()
    capacity = _capacity(bench.start(config, env=state), Path(state["CUSTOMTOOLS_STATE"]))
    times = bench.compare({"full": after(capacity), "a tenth": after(capacity // 10)})
    yield Figure(f"`history`, full at {capacity:,} calls", TIME, times, against="a tenth", at_most=10)


def _capacity(server: Server, state: Path) -> int:
    """How many calls it takes before old ones are dropped."""
    client, size = server.connect(), 0
    for batch in range(MAX_BATCHES):
        _record(client, BATCH)
        previous, size = size, sum(file.stat().st_size for file in state.glob("history*"))
        if size < previous:
            return (batch - 1) * BATCH
    raise AssertionError(f"the history has grown to {size} bytes, and nothing was dropped")


def _record(client: Client, calls: int) -> None:
    def errand() -> Errand:
        result = yield "recorded", {"text": TEXT}
        assert result.text == f"{TEXT}\n", result

    client.run((errand() for _ in range(calls)), in_flight=8)
