"""`deferLoading`: finding one tool among 1000, and calling it."""

import itertools
from collections.abc import Iterator

from tests.benchmarks import samples
from tests.benchmarks.bench import Bench
from tests.benchmarks.contenders import our_document
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.timing import seconds, timed


def measure(bench: Bench) -> Iterator[Figure]:
    tools = samples.descriptions(1000)
    client = bench.start(bench.save(our_document(tools) | {"deferLoading": True})).connect()
    assert client.list_tools().keys().isdisjoint(tools)
    names = itertools.cycle(tools)

    def search() -> None:
        name = next(names)
        result = client.call("custom_tools_search", query=tools[name].partition(" account")[0].lower())
        assert name in result.text, result

    def call() -> None:
        name = next(names)
        result = client.call("custom_tools_call", name=name, arguments={"text": name})
        assert result.text == f"{name}\n", result

    call()
    yield Figure("The first `custom_tools_search`, 1000 tools", TIME, seconds(search))
    times = bench.compare({"search": timed(search, repeats=20), "call": timed(call, repeats=20)})
    for verb, time in times.items():
        yield Figure(f"`custom_tools_{verb}`, 1000 tools", TIME, time)
