"""Calls over stdio: the time that each adds to a bare spawn, and how many a second get through."""

from collections.abc import Iterator
from functools import partial

from tests.benchmarks import echo, samples
from tests.benchmarks.bench import Bench
from tests.benchmarks.client import STATELESS_REVISION, Client
from tests.benchmarks.contenders import ECHO, EVERYONE, OURS, PEERS, SHARED
from tests.benchmarks.report import RATE, TIME, Figure
from tests.benchmarks.timing import seconds

IN_FLIGHT = 16
CALLS_A_BURST = 320


def measure(bench: Bench) -> Iterator[Figure]:
    for count in 3, 1000:
        yield from _with_tools(bench, count)


def _with_tools(bench: Bench, count: int) -> Iterator[Figure]:
    tools = samples.descriptions(count - 1) | {"echo": "Print the text."}
    clients = {
        who.name: bench.start(bench.save(who.document(tools, ECHO)), who).connect() for who in (*EVERYONE, SHARED)
    }
    stateless = bench.start(bench.save(OURS.document(tools, ECHO))).connect(STATELESS_REVISION)
    peers = [peer.name for peer in PEERS]

    trials = {name: echo.trial(client) for name, client in clients.items()}
    added = echo.time_added(bench, trials | {STATELESS_REVISION: echo.trial(stateless)})
    name, better_peer = f"Time added to a call, {count} tools", min(peers, key=added.get)
    ways = {name: OURS.name, f"{name}, {STATELESS_REVISION}": STATELESS_REVISION, f"{name}, shared": SHARED.name}
    for label, ours in ways.items():
        yield Figure(label, TIME, {who: added[who] for who in (ours, *peers)}, against=better_peer, at_most=1 / 4)

    rates = bench.compare({name: partial(_calls_a_second, client) for name, client in clients.items()})
    name, better_peer = f"Calls a second, {IN_FLIGHT} in flight, {count} tools", max(peers, key=rates.get)
    for label, ours in (name, OURS.name), (f"{name}, shared", SHARED.name):
        yield Figure(label, RATE, {who: rates[who] for who in (ours, *peers)}, against=better_peer, at_least=3)


def _calls_a_second(client: Client) -> float:
    return CALLS_A_BURST / seconds(client.run, (echo.errand() for _ in range(CALLS_A_BURST)), IN_FLIGHT)
