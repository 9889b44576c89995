"""The built-in tools with which a model drafts a definition."""

import json
from collections.abc import Iterator

from tests.benchmarks import samples
from tests.benchmarks.bench import Bench
from tests.benchmarks.contenders import our_document, tool
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.timing import timed


def measure(bench: Bench) -> Iterator[Figure]:
    client = bench.start(bench.save(our_document(samples.descriptions(1000)))).connect()

    def call(name: str, arguments: dict[str, str], expected: str) -> None:
        result = client.call(name, **arguments)
        assert expected in result.text, result

    for name, arguments, expected in (
        ("custom_tools_propose", {"definition": json.dumps(tool("newcomer"))}, "base64:"),
        ("custom_tools_schema", {}, "executable"),
    ):
        yield Figure(f"`{name}`, 1000 tools", TIME, bench.median(timed(call, name, arguments, expected, repeats=10)))
