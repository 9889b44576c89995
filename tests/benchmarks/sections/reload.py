"""How soon a client hears of a save, and what watching for one costs."""

import itertools
import time
from collections.abc import Iterator

from tests.benchmarks import echo, samples
from tests.benchmarks.bench import Bench
from tests.benchmarks.contenders import our_document
from tests.benchmarks.report import SHARE, TIME, Figure
from tests.benchmarks.timing import seconds

PAUSE_SECONDS = 0.3


def measure(bench: Bench) -> Iterator[Figure]:
    for count, target in (10, 0.1), (1000, 0.6):
        yield from _with_tools(bench, count, target)


def _with_tools(bench: Bench, count: int, target: float) -> Iterator[Figure]:
    config = bench.save(our_document(samples.descriptions(count - 1) | {"echo": "Unedited"}))
    original = config.read_text()
    server = bench.start(config)
    client = server.connect()
    client.list_tools()
    echo.call(client)
    edits = itertools.count()

    def save_and_hear(description: str) -> None:
        bench.save_over(config, original.replace("Unedited", description))
        client.wait_for("notifications/tools/list_changed")

    def trial() -> float:
        time.sleep(PAUSE_SECONDS)
        description = f"Edit {next(edits)}"
        elapsed = seconds(save_and_hear, description)
        assert client.list_tools()["echo"]["description"] == description
        return elapsed

    yield Figure(f"Save to notification, {count} tools", TIME, bench.median(trial, rounds=21), at_most=target)

    time.sleep(PAUSE_SECONDS)
    before = server.cpu_seconds()
    idle = seconds(time.sleep, bench.times(20))
    yield Figure(
        f"Share of a core when idle, {count} tools", SHARE, (server.cpu_seconds() - before) / idle, at_most=0.01
    )
