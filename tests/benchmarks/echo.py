"""The smallest real call, which most sections time: /bin/echo, with a text that no earlier call has had."""

import itertools
import subprocess
from collections.abc import Mapping

from tests.benchmarks.bench import Bench
from tests.benchmarks.client import Client, Errand
from tests.benchmarks.contenders import ECHO
from tests.benchmarks.timing import Trial, timed

CALLS_A_TURN = 50

_serial = itertools.count()


def errand(tool: str = "echo") -> Errand:
    text = f"call {next(_serial)}"
    result = yield tool, {"text": text}
    assert result.text.strip() == text, result


def call(client: Client, tool: str = "echo") -> None:
    client.run([errand(tool)])


def trial(client: Client, tool: str = "echo") -> Trial:
    return timed(call, client, tool, repeats=CALLS_A_TURN)


def time_added(bench: Bench, trials: Mapping[str, Trial]) -> dict[str, float]:
    """What each trial takes beyond spawning the program directly."""
    medians = bench.compare({**trials, "bare": timed(_spawn, bench, repeats=CALLS_A_TURN)}, rounds=21)
    return {name: medians[name] - medians["bare"] for name in trials}


def _spawn(bench: Bench) -> None:
    assert subprocess.check_output([*ECHO, "bare"], env=bench.env) == b"bare\n"
