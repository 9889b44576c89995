"""The commands that people run all day, against the import that they must do without."""

import re
from collections.abc import Iterator
from functools import partial

from tests.benchmarks import echo, samples
from tests.benchmarks.bench import SDK_IMPORT, Bench
from tests.benchmarks.contenders import ECHO, our_document
from tests.benchmarks.report import COUNT, TIME, Figure
from tests.benchmarks.timing import timed

SDK_IN_IMPORT_PROFILE = re.compile(r"\| +mcp$", re.MULTILINE)


def measure(bench: Bench) -> Iterator[Figure]:
    config = bench.save(our_document(samples.descriptions(2) | {"echo": "Print the text."}))
    call = ("echo", '{"text": "hello"}', "--config", config)
    commands = {
        "list": partial(bench.command, "list", "--config", config, expect="echo"),
        "check": partial(bench.command, "check", "--config", config),
        "preview": partial(bench.command, "preview", *call, expect=ECHO[0]),
        "test": partial(bench.command, "test", *call, expect="hello"),
        "--help": partial(bench.command, "--help", expect="serve"),
    }
    times = bench.compare({name: timed(command) for name, command in commands.items()} | bench.sdk_import())
    for name in commands:
        pair = {label: times[label] for label in (name, SDK_IMPORT)}
        yield Figure(f"`{name}`, 3 tools", TIME, pair, against=SDK_IMPORT, at_most=1 / 3)

    profiles = (command(env={"PYTHONPROFILEIMPORTTIME": "1"}) for command in commands.values())
    importers = sum(bool(SDK_IN_IMPORT_PROFILE.search(profile)) for profile in profiles)
    yield Figure("Those of them that import the SDK", COUNT, importers, at_most=0)

    for _ in range(3):
        echo.call(bench.start(config).connect())
    status = partial(bench.command, "status", expect=str(config))
    yield Figure("`status`, 3 servers", TIME, bench.median(timed(status)))
