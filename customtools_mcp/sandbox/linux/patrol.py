"""Keeping protected paths as they were while confined calls run, where the mounts made at their start can't."""

# ruff: noqa: E402
import json
import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

assert sys.platform == "linux"

from customtools_mcp.definitions.sources import inode
from customtools_mcp.sandbox.finds import Finds
from customtools_mcp.sandbox.linux.alibi import Alibi
from customtools_mcp.sandbox.linux.inotify import share_of_watches
from customtools_mcp.sandbox.linux.survey import Survey
from customtools_mcp.sandbox.linux.sweep import Baseline, fingerprint, made_by_the_call, sweep

log = logging.getLogger(__name__)

_ROUND_SECONDS = 0.1
# A person doesn't keep making protected paths. A program that does is waiting for its moment.
_MOST_OFFENCES = 5
_REMOUNT_SECONDS = 5


@dataclass(eq=False)
class Beat:
    """One running call."""

    baseline: Baseline
    info: int  # The pipe on which bubblewrap names the sandbox's first process.
    mounts: dict[str, bool]  # What is frozen or hidden, and whether it may be read.
    placeholders: list[str]
    note: Path  # For the janitor.
    noted: str = ""
    alibi: Alibi = field(default_factory=Alibi)
    inodes: dict[str, int | None] = field(default_factory=dict)
    reports: list[str] = field(default_factory=list)
    offences: int = 0

    def first_process(self) -> int | None:
        if self.alibi.pid is None:
            with suppress(OSError, ValueError):
                self.alibi.pid = json.loads(os.read(self.info, 4096))["child-pid"]
        return self.alibi.pid

    def keep_note(self) -> None:
        text = json.dumps(self.baseline)
        if text != self.noted:
            self.note.write_text(text)
            self.noted = text


class Patrol:
    def __init__(self) -> None:
        self._surveys: dict[tuple[str, bool], Survey] = {}
        self._beats: list[Beat] = []
        self._harmless: dict[str, dict[str, int]] = {}  # What confined calls have made.
        self._changed = threading.Condition()  # Its lock guards all of the above.
        self._thread: threading.Thread | None = None
        self._is_closed = False

    def finds(self, roots: Mapping[str, bool]) -> Finds:
        finds = Finds([], [], [])
        with self._changed:
            for root, is_deep in roots.items():
                if (root, is_deep) not in self._surveys:
                    self._surveys[root, is_deep] = Survey(root, share_of_watches(), is_deep=is_deep)
                finds.add(self._surveys[root, is_deep].finds())
        return finds

    def to_freeze(self, roots: Mapping[str, bool]) -> Finds:
        """Without what calls made and nobody has touched since. That they may remove, and it is swept as new."""
        with self._changed:
            for path, state in list(self._harmless.items()):
                if state != _state_of(path):
                    del self._harmless[path]
            finds = self.finds(roots)
            names = [path for path in finds.names if path not in self._harmless]
            holders = {os.path.dirname(path) for path in finds.git_files() if path not in self._harmless}
            markers = [path for path in finds.markers if path not in self._harmless or path in holders]
            return Finds(names, markers, [folder for folder in finds.git_folders if folder in holders])

    @contextmanager
    def covering(self, beat: Beat) -> Iterator[None]:
        beat.inodes = {path: inode(path) for path in beat.mounts}
        beat.keep_note()
        with self._changed:
            self._beats.append(beat)
            if self._thread is None:
                self._thread = threading.Thread(target=self._make_rounds, name="patrol", daemon=True)
                self._thread.start()
            if len(self._beats) == 1:
                self._changed.notify()
        try:
            yield
        finally:
            self.finish(beat)

    def finish(self, beat: Beat) -> None:
        """The last sweep, once the call's processes have gone."""
        with self._changed:
            if beat in self._beats:
                self._beats.remove(beat)
                beat.alibi.pid = None
                self._sweep(beat)
                for path in made_by_the_call(beat.baseline, self.finds(beat.baseline.roots)):
                    self._harmless[path] = _state_of(path)

    def sweep_all(self) -> None:
        with self._changed:
            for beat in self._beats:
                self._sweep(beat)

    def _sweep(self, beat: Beat) -> None:
        with self._changed:
            reports = sweep(beat.baseline, self.finds, beat.alibi)
            for report in reports:
                log.warning("sandbox: %s", report)
            if reports:
                for each in {beat, *self._beats}:  # Any of them may have done it.
                    each.reports += reports
                    each.offences += 1

    def _make_rounds(self) -> None:
        with self._changed:
            while not self._is_closed:
                self._changed.wait(_ROUND_SECONDS if self._beats else None)
                for beat in self._beats:
                    try:
                        self._visit(beat)
                    except Exception:
                        log.exception("the sandbox's patrol failed")

    def _visit(self, beat: Beat) -> None:
        pid = beat.first_process()
        if pid is None:
            return
        for path in beat.placeholders:
            if not os.path.lexists(path) and path not in beat.baseline.absent:  # The user's `git clean`, say.
                beat.baseline.absent.append(path)
        is_held = _mount_again(beat, pid)
        self._sweep(beat)
        beat.keep_note()
        if beat.offences >= _MOST_OFFENCES or not is_held:
            why = "protected paths kept appearing" if is_held else "a file that it must not reach was replaced"
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
                beat.reports.insert(0, f"it was killed, because {why}")
            beat.alibi.pid = None

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify()
            for survey in self._surveys.values():
                survey.close()


def _state_of(path: str) -> dict[str, int]:
    """Of a `.git` folder, only its own files matter, and they are listed too."""
    if os.path.basename(path) == ".git" and os.path.isdir(path):
        return {path: inode(path) or 0}
    return fingerprint(path)


def _mount_again(beat: Beat, pid: int) -> bool:
    """A mount covers a file, not its name: what an editor renames into its place is bare."""
    now = {path: inode(path) for path in beat.mounts}
    replaced = [path for path in now if now[path] is not None and now[path] != beat.inodes[path]]
    replaced = [path for path in replaced if path not in beat.baseline.absent]
    beat.inodes = now
    if not replaced:
        return True
    pairs = [word for path in replaced for word in (path if beat.mounts[path] else os.devnull, path)]
    argv = [sys.executable, "-I", "-S", str(Path(__file__).with_name("remount.py")), str(pid), *pairs]
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=_REMOUNT_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return done.returncode == 0
