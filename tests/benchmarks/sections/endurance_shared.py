"""The endurance run against the daemon: 2,000 clients come and go, and a quarter of them are killed."""

import random
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from tests.benchmarks import errands
from tests.benchmarks.bench import Bench
from tests.benchmarks.client import REVISIONS
from tests.benchmarks.contenders import SHARED
from tests.benchmarks.report import RATE, Figure
from tests.benchmarks.sections.endurance import MORE_THAN_THE_JOBS_KEPT, RESOURCES, SETTLE_SECONDS, keep_editing
from tests.benchmarks.timing import seconds

CLIENTS = 2000
WARM_UP_CLIENTS = 400
ERRANDS_A_VISIT = 25
AT_ONCE = 6
IN_FLIGHT = 2


def measure(bench: Bench) -> Iterator[Figure]:
    config = bench.save({"tools": errands.TOOLS})
    daemon = bench.daemon()

    def levels() -> dict[str, int]:
        # It keeps its latest jobs. Make those the same at both readings, and the dearest kind.
        with bench.start(config, SHARED) as front:
            front.connect().run(errands.flood() for _ in range(MORE_THAN_THE_JOBS_KEPT))
        time.sleep(SETTLE_SECONDS)
        return {name: use.read(daemon) for name, use in RESOURCES.items()}

    _load(bench, config, bench.times(WARM_UP_CLIENTS))
    before = levels()
    count = bench.times(CLIENTS)
    elapsed = seconds(_load, bench, config, count)
    after = levels()

    calls = count * ERRANDS_A_VISIT
    yield Figure(f"{calls:,} mixed calls from {count:,} clients of the daemon", RATE, calls / elapsed)
    for name, level in before.items():
        unit, _, leeway = RESOURCES[name]
        growth = {"growth": after[name] - level, "after warm-up": level}
        yield Figure(f"Growth in {name}, daemon", unit, growth, at_most=leeway)


def _load(bench: Bench, config: Path, count: int) -> None:
    finished = threading.Event()
    pool = ThreadPoolExecutor(1 + AT_ONCE)
    try:
        editor = pool.submit(keep_editing, bench, config, finished)
        list(pool.map(partial(_visit, bench, config), range(count)))
    finally:
        finished.set()
        pool.shutdown(cancel_futures=True)
    editor.result()


def _visit(bench: Bench, config: Path, number: int) -> None:
    chance = random.Random(number)
    with bench.start(config, SHARED) as front:
        client = front.connect(chance.choice(REVISIONS))
        assert "echo" in client.list_tools()
        client.run(errands.mixed(client, ERRANDS_A_VISIT, chance), IN_FLIGHT)
        if chance.random() < 0.25:
            client.begin_doomed_call("doomed")
            front.process.kill()
            front.process.wait()
