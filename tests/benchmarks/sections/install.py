"""Editing a client's config. Claude Code's grows with each project that it has seen."""

import json
from collections.abc import Iterator
from functools import partial

from tests.benchmarks.bench import Bench
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.timing import timed


def measure(bench: Bench) -> Iterator[Figure]:
    for count in 100, 1000:
        folder = bench.folder("client")
        projects = {f"/code/{number}": {"history": ["a prompt " * 10] * 10} for number in range(count)}
        (folder / ".claude.json").write_text(json.dumps({"projects": projects}, indent=2))
        install = partial(bench.command, "install", "claude-code", env={"CLAUDE_CONFIG_DIR": str(folder)})
        time = bench.median(timed(_there_and_back, install), rounds=3)
        yield Figure(f"`install`, then `--uninstall`, in a config of {count} projects", TIME, time)


def _there_and_back(install: partial) -> None:
    install(expect="Added")
    install("--uninstall", expect="Removed")
