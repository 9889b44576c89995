"""Every toolkit in `use`: the launch, the size of the list, the files toolkit, and importing tasks."""

import json
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from customtools_mcp.toolkits import toolkit_files
from tests.benchmarks import samples
from tests.benchmarks.bench import SDK_IMPORT, Bench
from tests.benchmarks.contenders import CLI_WRAP, ECHO, OURS, Contender
from tests.benchmarks.report import COUNT, TIME, Figure
from tests.benchmarks.timing import timed

# Compact JSON of a tool list comes to a little more than this, by the o200k tokenizer.
CHARACTERS_A_TOKEN = 4


def measure(bench: Bench) -> Iterator[Figure]:
    config = bench.save({"use": list(toolkit_files())})
    (bench.workspace / "small.txt").write_text("needle\n")
    yield from _launch(bench, config)
    client = bench.start(config).connect()
    listed = json.dumps(list(client.list_tools().values()), separators=(",", ":"))
    yield Figure("Tokens in the list of all toolkits", COUNT, len(listed) / CHARACTERS_A_TOKEN, at_most=4500)
    yield from _importing(bench)


def _launch(bench: Bench, config: Path) -> Iterator[Figure]:
    def launch(config: Path, who: Contender = OURS, *, cold: bool = False, then_call: bool = False) -> float:
        env = bench.empty_state() if cold else None
        started = time.perf_counter()
        with bench.start(config, who, env=env) as server:
            client = server.connect()
            assert client.list_tools()
            if then_call:
                assert "needle" in client.call("read_file", path="small.txt").text
            return time.perf_counter() - started

    peers_config = bench.save(CLI_WRAP.document(samples.descriptions(3), ECHO))
    trials = {
        "cold": partial(launch, config, cold=True),
        "warm": partial(launch, config),
        CLI_WRAP.name: partial(launch, peers_config, CLI_WRAP),
        "first result": partial(launch, config, then_call=True),
    }
    times = bench.compare(trials | bench.sdk_import(), rounds=3)
    for warmth in ("cold", "warm"):
        pair = {label: times[label] for label in (warmth, CLI_WRAP.name)}
        yield Figure(f"Launch to tool list, all toolkits, {warmth}", TIME, pair, against=CLI_WRAP.name, at_most=1 / 3)
    pair = {label: times[label] for label in ("first result", SDK_IMPORT)}
    yield Figure("Launch to first result, all toolkits", TIME, pair, against=SDK_IMPORT, at_most=1.15)


def _importing(bench: Bench) -> Iterator[Figure]:
    for count in (30, 300):
        makefile = bench.folder("project") / "Makefile"
        rules = (f"# Check part {n}\ncheck-{n}:\n\tpytest part{n} -k $(NAME)\n" for n in range(count))
        makefile.write_text("NAME ?= test\n" + "\n".join(rules))

        def add(makefile: Path = makefile) -> None:
            config = bench.folder("config") / "tools.yaml"
            bench.command("add", "--from", makefile, "--config", config, expect="make_check_0")

        yield Figure(f"`add --from`, {count} targets", TIME, bench.median(timed(add), rounds=3))
