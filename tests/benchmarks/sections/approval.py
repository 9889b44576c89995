"""What asking for approval adds to a call, when the person answers at once."""

from collections.abc import Iterator

from tests.benchmarks.bench import Bench
from tests.benchmarks.client import REVISIONS, Client
from tests.benchmarks.contenders import tool
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.timing import timed


def measure(bench: Bench) -> Iterator[Figure]:
    for revision in REVISIONS:
        client = bench.serve(tool("free"), tool("guarded", approval="always")).connect(revision)
        times = bench.compare({name: timed(_call, client, name, repeats=20) for name in ("free", "guarded")})
        yield Figure(f"Time added by an approval, {revision}", TIME, times["guarded"] - times["free"])


def _call(client: Client, name: str) -> None:
    given = client.approvals_given
    result = client.call(name, text="hello")
    assert result.text == "hello\n", result
    assert client.approvals_given - given == (name == "guarded")
