"""What confinement adds to a call."""

from collections.abc import Iterator

from tests.benchmarks import echo
from tests.benchmarks.bench import Bench
from tests.benchmarks.contenders import tool
from tests.benchmarks.report import TIME, Figure

POLICIES = {
    "`workspace-write`": {"sandbox": "workspace-write"},
    "`read-only` without the network": {"sandbox": "read-only", "network": False},
}


def measure(bench: Bench) -> Iterator[Figure]:
    for name, policy in POLICIES.items():
        client = bench.serve(tool("echo"), tool("confined", **policy), tool("touch", ["touch"], **policy)).connect()
        outside = bench.folder("outside") / "file"
        client.call("touch", text=str(outside))
        assert not outside.exists(), "the sandbox let a write through"

        times = bench.compare({"free": echo.trial(client), "confined": echo.trial(client, "confined")})
        yield Figure(f"Time added by the sandbox, {name}", TIME, times["confined"] - times["free"], at_most=0.010)
