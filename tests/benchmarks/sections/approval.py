"""What the guards before a call add to it: a person who answers at once, a turn, and accepted definitions."""

from collections.abc import Iterator

from tests.benchmarks.bench import Bench
from tests.benchmarks.client import REVISIONS, Client
from tests.benchmarks.contenders import tool
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.timing import seconds, timed


def measure(bench: Bench) -> Iterator[Figure]:
    for revision in REVISIONS:
        client = bench.serve(tool("free"), tool("guarded", approval="always")).connect(revision)
        times = bench.compare({name: timed(_call, client, name, repeats=20) for name in ("free", "guarded")})
        yield Figure(f"Time added by an approval, {revision}", TIME, times["guarded"] - times["free"])

    previewed = tool("guarded", approval="always", approvalPreview=["/bin/echo", "a change"])
    client = bench.serve(tool("free"), tool("alone", concurrency="exclusive"), previewed).connect()
    times = bench.compare({name: timed(_call, client, name, repeats=50) for name in ("free", "alone", "guarded")})
    yield Figure("Time added by an approval with a preview", TIME, times["guarded"] - times["free"])
    yield Figure("Time added by a turn among servers", TIME, times["alone"] - times["free"])
    for count in 10, 1000:
        yield from _in_the_workspace(bench, count)


def _in_the_workspace(bench: Bench, count: int) -> Iterator[Figure]:
    outside = bench.save({"tools": [tool(f"free_{number}") for number in range(count)]})
    inside = bench.workspace / f"{count}.yaml"
    inside.write_bytes(outside.read_bytes())
    clients = {"outside": bench.start(outside).connect(), "inside": bench.start(inside).connect()}
    times = bench.compare({name: timed(_call, client, "free_0", repeats=50) for name, client in clients.items()})
    name = f"Time added by definitions in the workspace, {count} tools"
    yield Figure(name, TIME, times["inside"] - times["outside"])
    first_use = seconds(_call, clients["inside"], "free_1")
    yield Figure(f"The first call of an accepted tool, {count} tools", TIME, first_use)


def _call(client: Client, name: str) -> None:
    given = client.approvals_given
    result = client.call(name, text="hello")
    assert result.text == "hello\n", result
    assert client.approvals_given - given == (name == "guarded")
