"""What confinement adds to a call."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

from tests.benchmarks import echo
from tests.benchmarks.bench import Bench
from tests.benchmarks.client import Client
from tests.benchmarks.contenders import tool
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.timing import timed

POLICIES = {
    "`workspace-write`": {"sandbox": "workspace-write"},
    "`read-only` without the network": {"sandbox": "read-only", "network": False},
}
FILES = 100_000
FILES_A_FOLDER = 10
SECRETS = (".ssh/id_ed25519", ".ssh/known_hosts", ".aws/credentials", ".config/gh/hosts.yml", ".claude.json")


def measure(bench: Bench) -> Iterator[Figure]:
    for name, policy in POLICIES.items():
        client = bench.serve(tool("echo"), tool("confined", **policy), tool("touch", ["touch"], **policy)).connect()
        outside = bench.folder("outside") / "file"
        client.call("touch", text=str(outside))
        assert not outside.exists(), "the sandbox let a write through"
        yield Figure(f"Time added by the sandbox, {name}", TIME, _added(bench, client), at_most=0.015)

    for name in SECRETS:
        secret = Path(bench.env["HOME"], name)
        secret.parent.mkdir(parents=True, exist_ok=True)
        secret.touch()
    subprocess.run(["git", "init", "-q"], cwd=bench.workspace, env=bench.env, check=True)
    for files in (0, bench.times(FILES)):
        _fill(bench.workspace, files)
        client = bench.serve(tool("echo"), tool("confined", sandbox="inherit"), shells={"bash": {}}).connect()
        where = f"a repository of {files:,} files" if files else "a new repository"
        echo.call(client)
        yield Figure(f"First call in the shell's sandbox, in {where}", TIME, timed(echo.call, client, "confined")())
        yield Figure(f"Time added by the shell's sandbox, in {where}", TIME, _added(bench, client), at_most=0.015)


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
