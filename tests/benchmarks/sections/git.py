"""The git toolkit, confined, beside mcp-server-git, in a small and a large repository."""

import itertools
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from statistics import median

from tests.benchmarks.bench import Bench
from tests.benchmarks.client import Client
from tests.benchmarks.contenders import Contender
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.server import Server
from tests.benchmarks.timing import Trial, seconds, timed

PEER = Contender("mcp-server-git", "2026.10.19", ["mcp-server-git"], lambda *_: {})
FILES_A_FOLDER = 50
COMMITS = 20
PAUSE_SECONDS = 0.1
# Our tool, the peer's tool and its arguments, and what both must say.
READS = [
    ("git_status", "git_status", {}, "edited.txt"),
    ("git_diff", "git_diff_unstaged", {}, "+edit"),
    ("git_log", "git_log", {"max_count": COMMITS}, "Edit"),
    ("git_show", "git_show", {"revision": "HEAD"}, "+edit"),
    ("git_branch", "git_branch", {"branch_type": "all"}, "main"),
]
_edits = itertools.count()


def measure(bench: Bench) -> Iterator[Figure]:
    _git(bench, "config", "--global", "user.name", "Ada")
    _git(bench, "config", "--global", "user.email", "ada@example.com")
    _git(bench, "config", "--global", "gc.auto", "0")
    _git(bench, "init", "--initial-branch=main")
    for files in (500, bench.times(20_000)):
        _grow(bench, files)
        ours = bench.serve(use=["git"]).connect()
        peer = _start_peer(bench).connect()
        for name, times in _times(bench, ours, peer):
            yield Figure(f"{name}, {files:,} files", TIME, times, against=PEER.name, at_most=2)


def _start_peer(bench: Bench) -> Server:
    argv = PEER.argv(bench.peer_folder(PEER.name).parent)
    log = bench.folder("peer") / "log"
    return bench.enter_context(Server(PEER, argv, bench.workspace, bench.env, log, http=False))


def _times(bench: Bench, ours: Client, peer: Client) -> Iterator[tuple[str, dict[str, float]]]:
    place = {"repo_path": str(bench.workspace)}
    for tool, peers_tool, arguments, expected in READS:
        trials = {
            "ours": timed(_call, ours, tool, {}, expected),
            PEER.name: timed(_call, peer, peers_tool, place | arguments, expected),
        }
        yield f"`{tool}`", _after_pauses(bench, trials)
        if tool == "git_status":
            loops = {name: partial(_in_a_loop, trial) for name, trial in trials.items()}
            yield f"`{tool}` in a loop", bench.compare(loops, rounds=3)

    def add(client: Client, arguments: dict) -> float:
        _edit(bench)
        return seconds(_call, client, "git_add", arguments, "")

    def commit(client: Client, arguments: dict) -> float:
        _edit(bench)
        _git(bench, "add", "edited.txt")
        return seconds(_call, client, "git_commit", arguments | {"message": "Edit"}, "")

    trials = {
        "ours": partial(add, ours, {"paths": ["edited.txt"]}),
        PEER.name: partial(add, peer, place | {"files": ["edited.txt"]}),
    }
    yield "`git_add`", _after_pauses(bench, trials)
    assert not ours.approvals_given, "there is no sandbox"
    trials = {"ours": partial(commit, ours, {}), PEER.name: partial(commit, peer, place)}
    yield "`git_commit`", _after_pauses(bench, trials, rounds=3)


def _after_pauses(bench: Bench, trials: dict[str, Trial], rounds: int = 5) -> dict[str, float]:
    """A model thinks between its calls."""

    def paused(trial: Trial) -> float:
        time.sleep(PAUSE_SECONDS)
        return trial()

    return bench.compare({name: partial(paused, trial) for name, trial in trials.items()}, rounds)


def _in_a_loop(trial: Trial) -> float:
    return median(trial() for _ in range(7))


def _call(client: Client, tool: str, arguments: dict, expected: str) -> None:
    result = client.call(tool, **arguments)
    assert not result.raw.get("isError"), result
    assert expected in result.text, result


def _grow(bench: Bench, files: int) -> None:
    for number in range(files):
        file = bench.workspace / f"package-{number // FILES_A_FOLDER}" / f"{number}.py"
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"value = {number % FILES_A_FOLDER}\n")
    _git(bench, "add", ".")
    for _ in range(COMMITS):
        _edit(bench)
        _git(bench, "add", "edited.txt")
        _git(bench, "commit", "--message=Edit")
    _edit(bench)


def _edit(bench: Bench) -> None:
    (bench.workspace / "edited.txt").write_text(f"edit {next(_edits)}\n")


def _git(bench: Bench, *arguments: str) -> None:
    subprocess.run(["git", *arguments], cwd=bench.workspace, env=bench.env, check=True, capture_output=True)
