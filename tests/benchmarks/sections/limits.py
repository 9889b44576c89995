"""Input beyond each limit is refused quickly and by name, in a process whose memory and CPU time are capped."""

import os
from collections.abc import Iterator
from functools import partial

from tests.benchmarks import echo
from tests.benchmarks.bench import Bench
from tests.benchmarks.client import Client, ErrorReply
from tests.benchmarks.contenders import tool
from tests.benchmarks.report import MIB, TIME, Figure
from tests.benchmarks.timing import Trial, timed

MEMORY_CAP = 512 * MIB
CAPPED = ("prlimit", f"--data={MEMORY_CAP}", "--cpu=30")
QUICKLY = 1.0


def measure(bench: Bench) -> Iterator[Figure]:
    for what, trial in (*_files(bench), *_requests(bench)):
        yield Figure(f"Refusing {what}", TIME, bench.median(trial, rounds=3), at_most=QUICKLY)


def _files(bench: Bench) -> Iterator[tuple[str, Trial]]:
    aliases = "x-0: &a0 x\n" + "".join(f"x-{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(12))
    for what, text, named_as in (
        ("a file of 21 MB", "# padding\n" * 2_100_000, "FILE_TOO_LARGE"),
        ("nesting 65 deep", "[" * 65 + "]" * 65, "TOO_DEEP"),
        ("nesting a million deep", "[" * 1_000_000 + "]" * 1_000_000, "TOO_DEEP"),
        ("aliases that expand to 10¹² nodes", aliases + "tools: *a12\n", "TOO_MANY_NODES"),
    ):
        config = bench.folder("config") / "tools.yaml"
        config.write_text(text)
        check = partial(bench.command, "check", "--config", config, exit_code=1, expect=named_as, launcher=CAPPED)
        yield what, timed(check)


def _requests(bench: Bench) -> Iterator[tuple[str, Trial]]:
    config = bench.save({"tools": [tool("echo")]})
    stdio, http = (bench.start(config, http=http, launcher=CAPPED).connect() for http in (False, True))
    for what, client, size, named_as in (
        ("more argv than the system takes", stdio, os.sysconf("SC_ARG_MAX"), "limit"),
        ("a message of 17 MiB over stdio", stdio, 17 * MIB, "16 MiB"),
        ("a message of 17 MiB over HTTP", http, 17 * MIB, "16 MiB"),
    ):
        yield what, timed(_refuse_and_go_on, client, "x" * size, named_as)


def _refuse_and_go_on(client: Client, text: str, named_as: str) -> None:
    try:
        result = client.call("echo", text=text)
        assert result.raw["isError"], result
        refusal = result.text
    except ErrorReply as error:
        refusal = str(error)
    assert named_as in refusal, refusal[:2000]
    echo.call(client)
