"""What a section works with: a scratch home, in which it saves definitions, starts servers and runs commands."""

import itertools
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import psutil
from ruamel.yaml import YAML

from tests.benchmarks.contenders import OURS, Contender, Document
from tests.benchmarks.server import Server, Usage
from tests.benchmarks.timing import Trial, interleave, timed
from tests.benchmarks.transports import TOKEN

# About what MCP clients pass on to a server.
INHERITED_VARIABLES = ("PATH", "LANG", "LOGNAME", "SHELL", "TERM", "USER")
FOLDER_VARIABLES = ("HOME", "TMPDIR", "XDG_RUNTIME_DIR")
XDG_HOMES = ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
SDK_IMPORT = "`import mcp.server`"


class Bench(ExitStack):
    """Leaving it stops every server that is still running, and removes the scratch home."""

    def __init__(self, root: Path, peers_folder: Path, quick: bool) -> None:
        super().__init__()
        self._root = root
        self._peers_folder = peers_folder
        self._quick = quick
        self._serial = itertools.count()
        self.callback(shutil.rmtree, root)
        self.callback(self._stop_daemons)
        self.workspace = self.folder("workspace")
        self.env = (
            {name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ}
            | {name: str(self.folder(name.lower())) for name in FOLDER_VARIABLES + XDG_HOMES}
            | self.empty_state()
            | {"CUSTOMTOOLS_TOKEN": TOKEN}
        )

    def times(self, count: int) -> int:
        """How much of some work to do: `count`, or a tenth of it in a quick run."""
        return max(1, count // 10) if self._quick else count

    def compare(self, trials: Mapping[str, Trial], rounds: int = 11) -> dict[str, float]:
        return interleave(trials, self.times(rounds))

    def median(self, trial: Trial, rounds: int = 11) -> float:
        return self.compare({"": trial}, rounds)[""]

    def folder(self, purpose: str) -> Path:
        folder = self._root / f"{purpose}-{next(self._serial)}"
        folder.mkdir(mode=0o700, parents=True)
        return folder

    def empty_state(self) -> dict[str, str]:
        """The variable that gives a server no cache and no history."""
        return {"CUSTOMTOOLS_STATE": str(self.folder("state"))}

    def save(self, document: Document) -> Path:
        """Write block-style YAML, as a person would, in a folder of its own."""
        yaml = YAML(typ="safe")
        yaml.default_flow_style = False
        yaml.sort_base_mapping_type_on_output = False
        path = self.folder("config") / "tools.yaml"
        yaml.dump(document, path)
        return path

    def save_over(self, config: Path, text: str) -> None:
        """Save as editors do, by renaming a draft over the file."""
        draft = config.with_suffix(".draft")
        draft.write_text(text)
        draft.replace(config)

    def start(
        self,
        config: Path,
        contender: Contender = OURS,
        *,
        http: bool = False,
        env: Mapping[str, str] | None = None,
        launcher: Sequence[str] = (),
    ) -> Server:
        argv = [*launcher, *contender.argv(self._peers_folder), "--config", str(config)]
        log = self._root / f"server-{next(self._serial)}.log"
        return self.enter_context(Server(contender, argv, self.workspace, {**self.env, **(env or {})}, log, http))

    def daemon(self, env: Mapping[str, str] | None = None) -> Usage:
        """Start the daemon, unless it runs."""
        self.command("daemon", "start", env=env)
        (daemon,) = json.loads(self.command("daemon", "status", "--json", env=env))
        return Usage(psutil.Process(daemon["pid"]), Path({**self.env, **(env or {})}["CUSTOMTOOLS_STATE"]))

    def peer_folder(self, name: str) -> Path:
        """Where a peer is installed, for all of the run's sections."""
        return self._peers_folder / name

    def _stop_daemons(self) -> None:
        for folder in self._root.glob("state-*/daemon"):
            self.command("daemon", "stop", env={"CUSTOMTOOLS_STATE": str(folder.parent)})

    def serve(self, *tools: Document, **settings: object) -> Server:
        """Start our server on these definitions."""
        return self.start(self.save({"tools": list(tools), **settings}))

    def command(
        self,
        *arguments: str | Path,
        expect: str = "",
        exit_code: int = 0,
        env: Mapping[str, str] | None = None,
        launcher: Sequence[str] = (),
    ) -> str:
        """Run our command line, and return all that it printed, which must contain `expect`."""
        argv = [*launcher, OURS.argv(self._peers_folder)[0], *arguments]
        done = self._run(argv, env)
        assert done.returncode == exit_code, f"{arguments} exited with {done.returncode}: {done.stdout[-2000:]}"
        assert expect in done.stdout, f"{arguments} did not print {expect!r}: {done.stdout[-2000:]}"
        return done.stdout

    def sdk_import(self) -> dict[str, Trial]:
        """The yardstick for start-up times."""
        argv = [sys.executable, "-c", "import mcp.server"]
        return {SDK_IMPORT: timed(lambda: self._run(argv).check_returncode())}

    def _run(self, argv: Sequence[str | Path], env: Mapping[str, str] | None = None) -> subprocess.CompletedProcess:
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(argv, cwd=self.workspace, env={**self.env, **(env or {})}, text=True, **streams)
