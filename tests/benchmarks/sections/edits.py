"""The commands that change a definitions file."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.benchmarks import samples
from tests.benchmarks.bench import Bench
from tests.benchmarks.contenders import our_document, tool
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.timing import seconds


def measure(bench: Bench) -> Iterator[Figure]:
    for count in 10, 1000:
        tools = samples.descriptions(count)
        config = bench.save(our_document(tools))
        middle = list(tools)[count // 2]
        # Each edit's argument, and the text that it makes appear in the file or vanish from it.
        edits = {
            "add": (json.dumps(tool("newcomer")), "newcomer"),
            "disable": (middle, "enabled: false"),
            "remove": (middle, f"name: {middle}\n"),
        }
        trials = {verb: partial(_edit, bench, config, verb, *edit) for verb, edit in edits.items()}
        for verb, time in bench.compare(trials, rounds=7).items():
            yield Figure(f"`{verb}`, {count} tools", TIME, time)


def _edit(bench: Bench, config: Path, verb: str, argument: str, trace: str) -> float:
    original = config.read_text()
    elapsed = seconds(bench.command, verb, argument, "--config", config)
    assert (trace in config.read_text()) != (trace in original), f"{verb} left {trace!r} as it was"
    config.write_text(original)
    return elapsed
