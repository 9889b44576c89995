"""From spawning a server to its tool list, and to its first result. Cold means with an empty state folder."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.benchmarks import echo, samples
from tests.benchmarks.bench import SDK_IMPORT, Bench
from tests.benchmarks.contenders import CLI_WRAP, CLIMAX, ECHO, OURS, PEERS, Contender, Descriptions
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.timing import Trial

WARMTHS = ("cold", "warm")


def measure(bench: Bench) -> Iterator[Figure]:
    for count, rival, share in (3, CLI_WRAP, 1 / 3), (1000, CLIMAX, 1 / 4):
        medians = bench.compare(_trials(bench, count, then_call=False))
        yield from _figures(f"Launch to tool list, {count} tools", medians, rival.name, share)

    medians = bench.compare(_trials(bench, 3, then_call=True) | bench.sdk_import())
    yield from _figures("Launch to first result, 3 tools", medians, SDK_IMPORT, 1.15)


def _trials(bench: Bench, count: int, then_call: bool) -> dict[str, Trial]:
    tools = samples.descriptions(count)

    def trial(contender: Contender, cold: bool = False) -> Trial:
        config = bench.save(contender.document(tools, ECHO))
        return partial(_launch, bench, contender, config, tools, cold, then_call)

    return {"cold": trial(OURS, cold=True), "warm": trial(OURS)} | {peer.name: trial(peer) for peer in PEERS}


def _launch(bench: Bench, who: Contender, config: Path, tools: Descriptions, cold: bool, then_call: bool) -> float:
    env = bench.empty_state() if cold else None
    started = time.perf_counter()
    with bench.start(config, who, env=env) as server:
        client = server.connect()
        assert client.list_tools().keys() >= tools.keys()
        if then_call:
            echo.call(client, next(iter(tools)))
        return time.perf_counter() - started


def _figures(name: str, medians: dict[str, float], against: str, at_most: float) -> Iterator[Figure]:
    others = {label: value for label, value in medians.items() if label not in WARMTHS}
    for warmth in WARMTHS:
        yield Figure(f"{name}, {warmth}", TIME, {warmth: medians[warmth]} | others, against=against, at_most=at_most)
