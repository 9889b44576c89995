"""A background job that prints 1 GB, and reading back 60 MB of output."""

import itertools
import random
from collections.abc import Iterator
from statistics import median

from tests.benchmarks import echo, samples
from tests.benchmarks.bench import Bench
from tests.benchmarks.contenders import snippet, tool
from tests.benchmarks.report import BYTES, MIB, TIME, Figure
from tests.benchmarks.timing import seconds, timed

DEFAULT_MAX_SPILL_BYTES = 64_000_000
SEARCHED_BYTES = 60_000_000
PAGE_BYTES = 20_000


def measure(bench: Bench) -> Iterator[Figure]:
    yield from _flooding_job(bench)
    yield from _reading_back(bench)


def _flooding_job(bench: Bench) -> Iterator[Figure]:
    size, finished = bench.times(1_000_000_000), bench.workspace / "finished"
    line = samples.log_line(random.Random(0)).strip()
    source = f"yes '{line}' | head -c {size}; echo '{samples.LAST_LINE}'; touch {finished.name}"
    server = bench.serve(tool("echo"), snippet("flood", source, background="always"))
    client = server.connect()
    usual = bench.median(echo.trial(client))
    resting_memory = server.reset_peak_memory()

    job = client.call("flood").run["jobId"]
    meanwhile, disk = [], 0
    while not finished.exists():
        meanwhile.append(timed(echo.call, client, repeats=5)())
        disk = max(disk, server.disk(with_state=False))  # The history of those calls is not the job's.
    memory = server.peak_memory() - resting_memory
    result = client.call("job_output", job_id=job, wait_ms=10_000, search="the last line")
    assert samples.LAST_LINE in result.text, result

    name = f"a job that prints {size / 1e9:g} GB"
    latency = {"meanwhile": median(meanwhile), "when idle": usual}
    yield Figure(f"Memory added by {name}", BYTES, memory, at_most=10 * MIB)
    yield Figure(f"Disk used by {name}", BYTES, disk, at_most=DEFAULT_MAX_SPILL_BYTES + MIB)
    yield Figure(f"A call beside {name}", TIME, latency, against="when idle", at_most=2)


def _reading_back(bench: Bench) -> Iterator[Figure]:
    path = samples.write_text(bench.workspace / "log", samples.log_line, SEARCHED_BYTES)
    text = path.read_text()
    client = bench.serve(tool("cat", ["cat"])).connect()
    job = client.call("cat", text=str(path)).run["jobId"]
    offsets = itertools.cycle(random.Random(0).sample(range(SEARCHED_BYTES - PAGE_BYTES), 100))

    def read(expected: str, arguments: dict[str, object]) -> None:
        result = client.call("job_output", job_id=job, **arguments)
        assert expected in result.text, result

    def page() -> float:
        offset = next(offsets)
        return seconds(read, text[offset : offset + PAGE_BYTES], {"offset": offset, "max_bytes": PAGE_BYTES})

    for what, term, expected in (
        ("the last line", "the last line", samples.LAST_LINE),
        ("a word on every line", "INFO", text[: text.index("\n")]),
    ):
        search = timed(read, expected, {"search": term, "offset": 0})
        yield Figure(f"Searching 60 MB of output for {what}", TIME, bench.median(search), at_most=0.3)
    regex = timed(read, samples.LAST_LINE, {"regex": r"the l\w+ line", "offset": 0})
    yield Figure("Searching 60 MB of output for a regular expression", TIME, bench.median(regex), at_most=0.3)
    yield Figure("The last 20 lines of 60 MB", TIME, bench.median(timed(read, samples.LAST_LINE, {"tail": 20})))
    yield Figure("A 20 kB page from anywhere in 60 MB", TIME, bench.median(page, rounds=100))
