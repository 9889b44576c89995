"""The same calls through stdio, HTTP and `test`, each at a usual size and at ten times that."""

import json
from collections.abc import Iterator

from tests.benchmarks.bench import Bench
from tests.benchmarks.client import Client
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.sections.format import TOOLS
from tests.benchmarks.timing import timed

CREDENTIAL = {"BENCH_TOKEN": "made-up-token-4c1d"}


def measure(bench: Bench) -> Iterator[Figure]:
    unconfined = [tool | {"sandbox": "danger-full-access"} for tool in TOOLS]
    config = bench.save({"tools": unconfined, "use": ["files", "search"], "shells": {"bash": {}}})
    stdio = bench.start(config, env=CREDENTIAL).connect()
    http = bench.start(config, env=CREDENTIAL, http=True).connect()

    def from_terminal(name: str, arguments: dict) -> None:
        bench.command("test", name, json.dumps(arguments), "--config", config, env=CREDENTIAL)

    for scale in (1, 10):
        for title, (name, arguments) in _cases(bench, scale).items():
            trials = {
                "stdio": timed(_call, stdio, name, arguments, repeats=3),
                "HTTP": timed(_call, http, name, arguments, repeats=3),
                "`test`": timed(from_terminal, name, arguments),
            }
            yield Figure(title, TIME, bench.compare(trials, rounds=3))


def _cases(bench: Bench, scale: int) -> dict[str, tuple[str, dict]]:
    folder = bench.workspace / f"source-{scale}"
    folder.mkdir()
    files, rows = 300 * scale, 70 * scale
    for number in range(files):
        (folder / f"{number}.py").write_text(f"def handler_{number}(request):\n    return None\n" * 20)
    body = {"rows": [{"id": number, "name": f"row {number}"} for number in range(rows)]}
    return {
        f"An `object` of {rows} rows": ("object", {"value": body}),
        f"A `file` piece of {8 * scale} kB": ("file", {"value": "x" * 8000 * scale}),
        f"`search_text` in {files} files": ("search_text", {"pattern": "handler_7\\b", "path": folder.name}),
        f"`list_directory` of {files} files": ("list_directory", {"path": folder.name}),
        f"`write_file` of {8 * scale} kB": ("write_file", {"path": "new.txt", "content": "a line\n" * 1140 * scale}),
        f"A shell command that prints {7000 * scale} lines": ("bash", {"command": f"seq {7000 * scale}"}),
    }


def _call(client: Client, name: str, arguments: dict) -> None:
    result = client.call(name, **arguments)
    assert result.run["code"] is None, result
