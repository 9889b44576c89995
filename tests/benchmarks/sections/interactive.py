"""A line to a REPL and its reply, and how soon `readyWhen` returns after the line that it waits for."""

import sys
import time
from collections.abc import Iterator
from functools import partial

from tests.benchmarks.bench import Bench
from tests.benchmarks.contenders import tool
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.timing import timed

# It prints its start-up log, and then the time, by a clock that all processes share.
SERVER = """
import sys, time
print("compiling a module\\n" * int(sys.argv[1]), flush=True)
time.sleep(0.05)
print("Listening since", time.monotonic(), flush=True)
time.sleep(60)
"""


def measure(bench: Bench) -> Iterator[Figure]:
    yield from _repl(bench)
    yield from _readiness(bench)


def _repl(bench: Bench) -> Iterator[Figure]:
    keys = {"parameters": {}, "args": ["-q"], "interactive": True, "sandbox": "danger-full-access"}
    client = bench.serve(tool("python", [sys.executable]) | keys, shells={"bash": {}}).connect()
    jobs = {
        "a REPL": client.call("python"),
        "a REPL in the sandbox": client.call("bash", command=f"'{sys.executable}' -q", interactive=True),
    }

    def exchange(job: str, lines: int) -> None:
        result = client.call("job_input", job_id=job, text=f"print(*range({lines}), sep='\\n')")
        assert result.text.endswith(f"\n{lines - 1}\n>>> "), result

    for name, started in jobs.items():
        for what, lines in (("its reply", 1), ("a reply of 1,000 lines", 1000)):
            trial = timed(exchange, started.run["jobId"], lines)
            yield Figure(f"A line to {name}, and {what}", TIME, bench.median(trial), at_most=0.1)


def _readiness(bench: Bench) -> Iterator[Figure]:
    keys = {"args": ["-IS", "-c", SERVER, {"arg": "text"}], "readyWhen": r"^Listening since [\d.]+$"}
    client = bench.serve(tool("serve", [sys.executable]) | keys).connect()

    def delay(lines: int) -> float:
        result = client.call("serve", text=str(lines))
        now = time.monotonic()
        client.call("job_kill", job_id=result.run["jobId"])
        return now - float(result.text.split()[-1])

    for lines in (10, 100_000):
        name = f"`readyWhen`, from its line to the result, after {lines:,} others"
        yield Figure(name, TIME, bench.median(partial(delay, lines)), at_most=0.05)
