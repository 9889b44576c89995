"""The same calls through stdio, HTTP and `test`, each at a usual size and at ten times that."""

import json
import subprocess
from collections.abc import Callable, Iterator
from functools import partial

from tests.benchmarks.bench import Bench
from tests.benchmarks.client import Client
from tests.benchmarks.contenders import tool
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.sections.format import TOOLS
from tests.benchmarks.timing import seconds

CREDENTIAL = {"BENCH_TOKEN": "made-up-token-4c1d"}
NEW_FILE = "new.txt"
SCALES = (1, 10)

# A tool, its arguments, and what its result must say.
Case = tuple[str, dict, str]


def measure(bench: Bench) -> Iterator[Figure]:
    subprocess.run(["git", "init", "--quiet"], cwd=bench.workspace, env=bench.env, check=True)
    tools = [each | {"sandbox": "danger-full-access"} for each in TOOLS]
    for scale in SCALES:
        hosts = [f"host-{number}.example" for number in range(5 * scale)]  # None is dialled.
        tools.append(tool(f"hosts_{scale}", sandbox="workspace-write", network=hosts))
    config = bench.save({"tools": tools, "use": ["files", "search", "git"], "shells": {"bash": {}}})
    clients = {
        "stdio": bench.start(config, env=CREDENTIAL).connect(),
        "HTTP": bench.start(config, env=CREDENTIAL, http=True).connect(),
    }

    def from_terminal(name: str, arguments: dict, expected: str) -> None:
        words = ["test", name, json.dumps(arguments), "--config", config]
        bench.command(*words, expect=expected, env=CREDENTIAL)

    def afresh(call: Callable[..., None], *arguments: object) -> float:
        (bench.workspace / NEW_FILE).unlink(missing_ok=True)  # No client may write over another's.
        return seconds(call, *arguments)

    from_terminal("plain", {"value": "warm up"}, "")
    for scale in SCALES:
        for title, case in _cases(bench, scale).items():
            trials = {name: partial(afresh, _call, client, *case) for name, client in clients.items()}
            times = bench.compare(trials, rounds=5)
            # Its own start is most of its time, so once is enough.
            yield Figure(title, TIME, times | {"`test`": afresh(from_terminal, *case)})


def _cases(bench: Bench, scale: int) -> dict[str, Case]:
    folder = bench.workspace / f"source-{scale}"
    folder.mkdir()
    files, rows, lines = 300 * scale, 70 * scale, 7000 * scale
    for number in range(files):
        (folder / f"{number}.py").write_text(f"def handler_{number}(request):\n    return None\n" * 20)
    subprocess.run(["git", "add", folder], cwd=bench.workspace, env=bench.env, check=True)
    text = "a line\n" * 1140 * scale
    (folder / "read.txt").write_text(text)

    body = {"rows": [{"id": number, "name": f"row {number}"} for number in range(rows)]}
    here = {"path": folder.name}
    return {
        f"An `object` of {rows} rows": ("object", {"value": body}, ""),
        f"A `file` piece of {8 * scale} kB": ("file", {"value": "x" * 8000 * scale}, ""),
        f"`search_text` in {files} files": ("search_text", here | {"pattern": r"handler_7\b"}, "7.py:1:"),
        f"`list_directory` of {files} files": ("list_directory", here, "0.py"),
        f"`read_file` of {8 * scale} kB": ("read_file", {"path": f"{folder.name}/read.txt"}, "a line"),
        f"`git_status` of {files} new files": ("git_status", {"paths": [folder.name]}, "read.txt"),
        f"A confined call with {5 * scale} hosts": (f"hosts_{scale}", {"text": "hello"}, "hello"),
        f"A shell command that prints {lines} lines": ("bash", {"command": f"seq {lines}"}, str(lines)),
        f"`write_file` of {8 * scale} kB": ("write_file", {"path": NEW_FILE, "content": text}, NEW_FILE),
    }


def _call(client: Client, name: str, arguments: dict, expected: str) -> None:
    result = client.call(name, **arguments)
    assert result.run["code"] is None, result
    assert expected in result.text, result
