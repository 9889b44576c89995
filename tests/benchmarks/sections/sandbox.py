"""What confinement adds to a call and to real work, beside sandbox-runtime and plain bubblewrap."""

import shutil
import statistics
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.benchmarks import echo, sandbox_runtime, workloads
from tests.benchmarks.bench import Bench
from tests.benchmarks.client import Client
from tests.benchmarks.contenders import tool
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.timing import Trial, timed
from tests.benchmarks.workloads import Workload

POLICIES = {
    "`workspace-write`": {"sandbox": "workspace-write"},
    "`read-only` without the network": {"sandbox": "read-only", "network": False},
}
FILES = 100_000
FILES_A_FOLDER = 10
SECRETS = (".ssh/id_ed25519", ".ssh/known_hosts", ".aws/credentials", ".config/gh/hosts.yml", ".claude.json")
PAUSE_SECONDS = 0.1
LOOPED_CALLS = 20
PLAIN = "plain bubblewrap"
BUILDS = {
    "pytest, 200 tests": workloads.PYTEST,
    "`go build` after an edit": workloads.GO,
    "`cargo build` from clean": workloads.CARGO,
}
COPIED_FILES = 20_000


def measure(bench: Bench) -> Iterator[Figure]:
    for name in SECRETS:
        secret = Path(bench.env["HOME"], name)
        secret.parent.mkdir(parents=True, exist_ok=True)
        secret.touch()
    yield from _policies(bench)
    subprocess.run(["git", "init", "-q"], cwd=bench.workspace, env=bench.env, check=True)
    yield from _beside_sandbox_runtime(bench)
    yield from _beside_plain_bubblewrap(bench)
    yield from _repositories(bench)


def _policies(bench: Bench) -> Iterator[Figure]:
    for name, policy in POLICIES.items():
        client = bench.serve(tool("echo"), tool("confined", **policy), tool("touch", ["touch"], **policy)).connect()
        outside = bench.folder("outside") / "file"
        client.call("touch", text=str(outside))
        assert not outside.exists(), "the sandbox let a write through"
        yield Figure(f"Time added by the sandbox, {name}", TIME, _added(bench, client))


def _beside_sandbox_runtime(bench: Bench) -> Iterator[Figure]:
    client = bench.serve(shells={"bash": {}}).connect()
    # It puts placeholders in its workspace, so it has one of its own.
    workspace = bench.folder("workspace")
    subprocess.run(["git", "init", "-q"], cwd=workspace, env=bench.env, check=True)
    peer = sandbox_runtime.SandboxRuntime(bench, workspace)
    trials = {
        "ours": timed(_in_shell, client, "echo confined", "confined"),
        sandbox_runtime.NAME: partial(peer.time, "echo confined", "confined\n"),
    }
    for pace, paced in {"after a pause": _after_a_pause, "straight after another": _after_another}.items():
        times = bench.compare({name: partial(paced, trial) for name, trial in trials.items()}, rounds=15)
        name = f"A shell's confined `echo`, {pace} (the goal is 0.1×)"
        yield Figure(name, TIME, times, against=sandbox_runtime.NAME, at_most=1 / 3)
    # This outruns the spares, so it shows what a whole sandbox costs.
    times = bench.compare({name: partial(_in_a_loop, trial) for name, trial in trials.items()}, rounds=3)
    yield Figure("A shell's confined `echo`, in a long loop", TIME, times, against=sandbox_runtime.NAME)


def _after_a_pause(trial: Trial) -> float:
    time.sleep(PAUSE_SECONDS)
    return trial()


def _after_another(trial: Trial) -> float:
    trial()
    return trial()


def _in_a_loop(trial: Trial) -> float:
    return statistics.median(trial() for _ in range(LOOPED_CALLS))


def _beside_plain_bubblewrap(bench: Bench) -> Iterator[Figure]:
    client = bench.serve(shells={"bash": {}}).connect()
    for name, workload in BUILDS.items():
        yield Figure(f"Confined {name}", TIME, _by_turns(bench, client, workload), against=PLAIN, at_most=1.2)
    yield Figure("Confined `npm ci`, 8 packages", TIME, _by_turns(bench, client, workloads.NPM, 3), against=PLAIN)

    files = bench.times(COPIED_FILES)
    _fill(bench.workspace / "original", files)
    script = "cp -r ../original copy; find copy -type f | wc -l; rm -r copy"
    times = _by_turns(bench, client, Workload({}, script, str(files)), rounds=1)
    shutil.rmtree(bench.workspace / "original")
    yield Figure(f"Confined copying and deleting of {files:,} files", TIME, times, against=PLAIN)
    yield Figure("What the sandbox adds to each of those files", TIME, (times["ours"] - times[PLAIN]) / files)


def _by_turns(bench: Bench, client: Client, workload: Workload, rounds: int = 5) -> dict[str, float]:
    folder = bench.workspace / "project"
    folder.mkdir()
    for name, content in workload.files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    script = f"exec 2>&1; set -e; cd project\n{workload.script}"
    trials = {
        "ours": timed(_in_shell, client, script, workload.output),
        PLAIN: timed(_in_plain_bubblewrap, bench, script, workload.output),
    }
    times = bench.compare(trials, rounds)
    shutil.rmtree(folder)
    return times


def _in_shell(client: Client, script: str, expected: str) -> None:
    result = client.call("bash", command=script)
    assert result.whole_text.strip() == expected, result
    assert not client.approvals_given, "the shell has no sandbox"


def _in_plain_bubblewrap(bench: Bench, script: str, expected: str) -> None:
    argv = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    argv += ["--bind", bench.workspace, bench.workspace]
    for name in ("HOME", "TMPDIR", "XDG_CACHE_HOME"):
        argv += ["--bind", bench.env[name], bench.env[name]]
    argv += ["bash", "-c", script]
    done = subprocess.run(argv, cwd=bench.workspace, env=bench.env, capture_output=True, text=True)
    assert done.stdout.strip() == expected, done


def _repositories(bench: Bench) -> Iterator[Figure]:
    for files in (0, bench.times(FILES)):
        _fill(bench.workspace, files)
        unconfined = tool("echo", sandbox="danger-full-access")
        client = bench.serve(unconfined, tool("confined", sandbox="inherit"), shells={"bash": {}}).connect()
        where = f"a repository of {files:,} files" if files else "a new repository"
        echo.call(client)
        yield Figure(f"First call in the shell's sandbox, in {where}", TIME, timed(echo.call, client, "confined")())
        yield Figure(f"Time added by the shell's sandbox, in {where}", TIME, _added(bench, client))


def _added(bench: Bench, client: Client) -> float:
    trials = {name: timed(echo.call, client, name, repeats=10) for name in ("echo", "confined")}
    times = bench.compare(trials)
    return times["confined"] - times["echo"]


def _fill(workspace: Path, files: int) -> None:
    """Hard links, which are quick to make, and as slow to list as any file."""
    for number in range(files // FILES_A_FOLDER):
        folder = workspace / f"package-{number // 100}" / f"module-{number % 100}"
        folder.mkdir(parents=True)
        (folder / "0.py").touch()
        for name in range(1, FILES_A_FOLDER):
            (folder / f"{name}.py").hardlink_to(folder / "0.py")
