"""Jobs as a client's tasks, and as a person's `jobs`, among a few jobs and among ten times as many."""

from collections.abc import Iterator
from functools import partial

from tests.benchmarks.bench import Bench
from tests.benchmarks.client import STATELESS_REVISION, Client
from tests.benchmarks.contenders import snippet
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.timing import timed

TASKS = {"extensions": {"io.modelcontextprotocol/tasks": {}}}


def measure(bench: Bench) -> Iterator[Figure]:
    for count, lines in ((1, 1000), (10, 10_000)):
        waiter = snippet("waiter", f"seq {lines}; exec sleep 600", background="always")
        brief = snippet("brief", f"seq {lines}", background="always")
        config = bench.save({"tools": [waiter, brief]})
        with bench.start(config) as stdio, bench.start(config, http=True) as http:
            clients = {"stdio": stdio.connect(STATELESS_REVISION), "HTTP": http.connect(STATELESS_REVISION)}
            for client in clients.values():
                client.capabilities = TASKS
            trials = {name: timed(_see_through, client, lines) for name, client in clients.items()}
            yield Figure(f"A task that prints {lines:,} lines, to its result", TIME, bench.compare(trials))

            jobs = [clients["stdio"].call("waiter").raw["taskId"] for _ in range(count)]
            listing = partial(bench.command, "jobs", expect="waiter")
            log = partial(bench.command, "jobs", "log", jobs[0], expect=str(lines))
            yield Figure(f"`jobs`, {count} running", TIME, bench.median(timed(listing), rounds=3))
            yield Figure(f"`jobs log`, {lines:,} lines", TIME, bench.median(timed(log), rounds=3))


def _see_through(client: Client, lines: int) -> None:
    task = client.call("brief").raw
    while task["status"] == "working":
        task = client.request("tasks/get", {"taskId": task["taskId"]})
    assert str(lines) in task["result"]["content"][0]["text"], task
