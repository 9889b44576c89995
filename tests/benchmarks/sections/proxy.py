"""What the proxy adds to a connection and to a download, beside sandbox-runtime's."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from tests.benchmarks import sandbox_runtime
from tests.benchmarks.bench import Bench
from tests.benchmarks.report import BYTES, MIB, TIME, Figure

BENCHMARKS = Path(__file__).parents[1]


def measure(bench: Bench) -> Iterator[Figure]:
    peer = shutil.copy(BENCHMARKS / "sandbox_runtime_proxy.mjs", sandbox_runtime.install(bench))
    argv = ["unshare", "--map-root-user", "--net", sys.executable, "-m", "tests.benchmarks.tunnels"]
    argv += [peer, str(bench.times(11))]
    output = subprocess.check_output(argv, cwd=BENCHMARKS.parents[1], env=bench.env)
    connections, downloads, growth = json.loads(output)

    direct = connections.pop("direct")
    added = {name: seconds - direct for name, seconds in connections.items()}
    yield Figure("Time added to a connection by the proxy", TIME, added, at_most=0.002)
    name = "200 MB through the proxy (the goal is 0.5×)"
    yield Figure(name, TIME, downloads, against=sandbox_runtime.NAME, at_most=1)
    yield Figure("Growth of the proxy's peak memory over those downloads", BYTES, growth, at_most=8 * MIB)
