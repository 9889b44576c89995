"""50,000 mixed calls, half over stdio and half from HTTP clients that come and go, while the file is being edited.

The errands check each reply and the client that there is exactly one. Afterwards both servers must be back at the
level of use that they had after warming up.
"""

import itertools
import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks import errands
from tests.benchmarks.bench import Bench
from tests.benchmarks.client import REVISIONS, STATELESS_REVISION, Client
from tests.benchmarks.report import BYTES, COUNT, MIB, RATE, Figure, Unit
from tests.benchmarks.server import Server, Usage
from tests.benchmarks.timing import seconds

ERRANDS = 50_000
WARM_UP_ERRANDS = 10_000
ERRANDS_A_VISIT = 50
VISITORS = 6
IN_FLIGHT = 16
EDIT_EVERY_SECONDS = 0.25
MORE_THAN_THE_JOBS_KEPT = 100
# Longer than a stopped program's grace, and than an idle worker thread is kept.
SETTLE_SECONDS = 12


class Resource(NamedTuple):
    unit: Unit
    read: Callable[[Usage], int]
    leeway: int


RESOURCES = {
    "memory": Resource(BYTES, Usage.memory, 10 * MIB),
    "file descriptors": Resource(COUNT, lambda server: server.process.num_fds(), 0),
    "threads": Resource(COUNT, lambda server: server.process.num_threads(), 0),
    "processes": Resource(COUNT, Usage.processes, 0),
    "disk": Resource(BYTES, Usage.disk, 8 * MIB),  # The history fills and empties within this.
}


def measure(bench: Bench) -> Iterator[Figure]:
    config = bench.save({"tools": errands.TOOLS})
    stdio, http = (bench.start(config, http=http, env=bench.empty_state()) for http in (False, True))
    servers = {"stdio": stdio, "HTTP": http}
    client = stdio.connect()

    def levels() -> dict[tuple[str, str], int]:
        # A server keeps its latest jobs. Make those the same at both readings, and the dearest kind.
        with closing(http.http(STATELESS_REVISION)) as transport:
            for caller in client, Client(transport, STATELESS_REVISION):
                caller.run(errands.flood() for _ in range(MORE_THAN_THE_JOBS_KEPT))
        time.sleep(SETTLE_SECONDS)
        return {(way, name): use.read(server) for way, server in servers.items() for name, use in RESOURCES.items()}

    _load(bench, config, client, http, bench.times(WARM_UP_ERRANDS))
    before = levels()
    count = bench.times(ERRANDS)
    elapsed = seconds(_load, bench, config, client, http, count)
    after = levels()

    yield Figure(f"{count:,} mixed calls, each with its one right reply", RATE, count / elapsed)
    for (way, name), level in before.items():
        unit, _, leeway = RESOURCES[name]
        growth = {"growth": after[way, name] - level, "after warm-up": level}
        yield Figure(f"Growth in {name}, {way}", unit, growth, at_most=leeway)


def _load(bench: Bench, config: Path, stdio: Client, http: Server, count: int) -> None:
    finished = threading.Event()
    pool = ThreadPoolExecutor(1 + VISITORS)
    try:
        editor = pool.submit(keep_editing, bench, config, finished)
        visits = [pool.submit(_visit, http, number) for number in range(count // 2 // ERRANDS_A_VISIT)]
        stdio.run(errands.mixed(stdio, count // 2, random.Random(count)), IN_FLIGHT)
        for visit in visits:
            visit.result()
    finally:
        finished.set()
        pool.shutdown(cancel_futures=True)
    editor.result()


def _visit(server: Server, number: int) -> None:
    chance = random.Random(number)
    revision = chance.choice(REVISIONS)
    with closing(server.http(revision)) as transport:
        client = Client(transport, revision)
        assert "echo" in client.list_tools()
        client.run(errands.mixed(client, ERRANDS_A_VISIT, chance))
        if chance.random() < 0.75:  # The others just vanish.
            transport.end_session()


def keep_editing(bench: Bench, config: Path, finished: threading.Event) -> None:
    original = config.read_text()
    for text in itertools.cycle(errands.edits(original)):
        if finished.wait(EDIT_EVERY_SECONDS):
            break
        bench.save_over(config, text)
    bench.save_over(config, original)
