"""Tools that come from other files through `use`, against the same tools in one file."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.benchmarks import echo
from tests.benchmarks.bench import Bench
from tests.benchmarks.contenders import tool
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.timing import timed

INLINE = "in one file"


def measure(bench: Bench) -> Iterator[Figure]:
    for count in (3, 30):
        tools = [tool("echo"), *(tool(f"other_{number}") for number in range(1, count))]
        files = [str(bench.save({"tools": [each]})) for each in tools]
        configs = {"by path": bench.save({"use": files}), INLINE: bench.save({"tools": tools})}
        ways = {
            "A call over stdio": lambda config: echo.trial(bench.start(config).connect()),
            "A call over HTTP": lambda config: echo.trial(bench.start(config, http=True).connect()),
            "`list`": lambda config: timed(partial(_list, bench, config)),
        }
        for way, trial_for in ways.items():
            times = bench.compare({name: trial_for(config) for name, config in configs.items()}, rounds=3)
            yield Figure(f"{way}, with {count} files in `use`", TIME, times, against=INLINE)


def _list(bench: Bench, config: Path) -> None:
    bench.command("list", "--config", config, expect="echo")
