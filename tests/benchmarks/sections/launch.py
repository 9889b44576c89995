"""From spawning a server to its tool list, and to its first result. Cold means with an empty state folder.

Ours gets each real client's opening, and the slowest counts. The peers, which lack the newest revision, get the
plain handshake, which is the least that any client sends them.
"""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.benchmarks import echo, samples
from tests.benchmarks.bench import SDK_IMPORT, Bench
from tests.benchmarks.contenders import CLI_WRAP, CLIMAX, ECHO, OURS, PEERS, Contender, Descriptions
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.timing import Trial
from tests.benchmarks.transports import Stdio
from tests.support.openings import OPENINGS

ROUNDS = 7


def measure(bench: Bench) -> Iterator[Figure]:
    for count, rival, cold_share, warm_share in (3, CLI_WRAP, 1 / 3, 1 / 5), (1000, CLIMAX, 1 / 4, 1 / 5):
        tools = samples.descriptions(count)
        config = bench.save(OURS.document(tools, ECHO))
        trials = {client: partial(_replay, bench, config, tools, client) for client in OPENINGS}
        trials["cold"] = partial(_replay, bench, config, tools, "claude-code", cold=True)
        trials |= {peer.name: launch_trial(bench, peer, tools, then_call=False) for peer in PEERS}
        medians = bench.compare(trials, ROUNDS)
        peers = {peer.name: medians[peer.name] for peer in PEERS}
        slowest = max(OPENINGS, key=medians.get)
        name = f"Launch to tool list, {count} tools"
        yield Figure(f"{name}, cold", TIME, {"cold": medians["cold"]} | peers, against=rival.name, at_most=cold_share)
        name = f"{name}, warm, for the slowest client ({slowest})"
        yield Figure(name, TIME, {slowest: medians[slowest]} | peers, against=rival.name, at_most=warm_share)

    tools = samples.descriptions(3)
    trials = {who.name: launch_trial(bench, who, tools, then_call=True) for who in (OURS, *PEERS)}
    medians = bench.compare(trials | bench.sdk_import(), ROUNDS)
    yield Figure("Launch to first result, 3 tools, alone", TIME, medians, against=SDK_IMPORT, at_most=1.15)


def launch_trial(bench: Bench, who: Contender, tools: Descriptions, *, then_call: bool) -> Trial:
    return partial(launch, bench, who, bench.save(who.document(tools, ECHO)), tools, then_call)


def launch(bench: Bench, who: Contender, config: Path, tools: Descriptions, then_call: bool, **options) -> float:
    started = time.perf_counter()
    with bench.start(config, who, **options) as server:
        client = server.connect()
        assert client.list_tools().keys() >= tools.keys()
        if then_call:
            echo.call(client, next(iter(tools)))
        return time.perf_counter() - started


def _replay(bench: Bench, config: Path, tools: Descriptions, client: str, *, cold: bool = False) -> float:
    env = bench.empty_state() if cold else None
    started = time.perf_counter()
    with bench.start(config, env=env) as server:
        transport = Stdio(server.process.stdin, server.process.stdout)
        for message in OPENINGS[client]:
            transport.send(message)
            if "id" in message:
                answer = transport.receive()
                assert "error" not in answer, answer
        assert {tool["name"] for tool in answer["result"]["tools"]} >= tools.keys()
        return time.perf_counter() - started
