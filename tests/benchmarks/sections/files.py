"""The `files` toolkit beside the reference filesystem server, in a small and a large repository."""

import itertools
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tests.benchmarks.bench import Bench
from tests.benchmarks.client import Client
from tests.benchmarks.contenders import OURS
from tests.benchmarks.report import TIME, Figure
from tests.benchmarks.server import Server
from tests.benchmarks.timing import timed

PEER = "server-filesystem"
VERSION = "2026.8.31"
# Files in the repository, entries in the listed folder, and lines in the file that is read and edited.
SIZES = {"small": (20, 20, 100), "large": (3000, 1000, 100_000)}


def measure(bench: Bench) -> Iterator[Figure]:
    subprocess.run(["git", "init", "--quiet", bench.workspace], env=bench.env, check=True)
    ours = bench.start(bench.save({"use": ["files"]})).connect()
    peer = _start_peer(bench)
    for size, (files, entries, lines) in SIZES.items():
        for number in range(files):
            _write(bench.workspace / size / f"part{number // entries}" / f"{number}.py", "pass\n")
        file = bench.workspace / size / "main.py"
        _write(file, "".join(f"value_{number} = compute({number}, 'some text')\n" for number in range(lines)))
        yield from _compare(bench, ours, peer, file, size, lines)


def _compare(bench: Bench, ours: Client, peer: Client, file: Path, size: str, lines: int) -> Iterator[Figure]:
    path, folder = str(file), str(file.with_name("part0"))
    changes = itertools.cycle(itertools.permutations(["value_50 =", "other_50 ="]))

    def our_edit() -> None:
        old, new = next(changes)
        _expect("Changed", ours, "replace_text", path=path, old_text=old, new_text=new)

    def their_edit() -> None:
        old, new = next(changes)
        _expect(new, peer, "edit_file", path=path, edits=[{"oldText": old, "newText": new}])

    # Ours shows a page of a large file, so the peer is asked for as many lines.
    page = ours.call("read_file", path=path).text.count("compute")
    head = {"head": page} if page < lines else {}
    last = f"value_{page - 1} ="
    work = {
        f"Reading {page} lines of a {size} file": (
            lambda: _expect(last, ours, "read_file", path=path),
            lambda: _expect(last, peer, "read_text_file", path=path, **head),
        ),
        f"Listing a {size} folder, with sizes": (
            lambda: _expect("19.py", ours, "list_directory", path=folder),
            lambda: _expect("19.py", peer, "list_directory_with_sizes", path=folder),
        ),
        f"Editing a {size} file": (our_edit, their_edit),
    }
    repeats = 20 if size == "small" else 2
    for name, (our_call, their_call) in work.items():
        trials = {OURS.name: timed(our_call, repeats=repeats), PEER: timed(their_call, repeats=repeats)}
        yield Figure(name, TIME, bench.compare(trials), against=PEER, at_most=0.5)


def _expect(text: str, client: Client, tool: str, **arguments: object) -> None:
    result = client.call(tool, **arguments)
    assert not result.raw.get("isError"), result
    assert text in result.text, result


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def _start_peer(bench: Bench) -> Client:
    prefix = bench.peer_folder(PEER)
    if not prefix.exists():
        npm = ["npm", "install", "--prefix", prefix, "--silent", "--no-audit", "--ignore-scripts"]
        subprocess.run([*npm, f"@modelcontextprotocol/{PEER}@{VERSION}"], check=True)
    argv = [str(prefix / "node_modules" / ".bin" / f"mcp-{PEER}"), str(bench.workspace)]
    log = bench.folder("peer") / "log"
    server = Server(replace(OURS, name=PEER), argv, bench.workspace, bench.env, log, http=False)
    return bench.enter_context(server).connect()
