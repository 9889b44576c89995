"""Two projects that are alike, but that one has a sandbox, to compare what the same work leaves in each."""

import os
import shutil
import stat
import subprocess
import time
from contextlib import ExitStack
from fnmatch import fnmatch
from pathlib import Path

from tests.sandbox.harness import NOBODY, UnprivilegedProject, introduce_author, write
from tests.support.programs import need

# With fixed dates, the same commits have the same names.
PRELUDE = """
set -euo pipefail
export GIT_AUTHOR_DATE=2020-01-01T00:00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00:00Z
"""
# These hold times and inode numbers, or are named at random.
GIT_BOOKKEEPING = ("*.git/index", "*.git/worktrees/*/index", "*.git/*reftable/*", "*.git/objects/*")
# The settings of whoever runs the tests would steer the builds.
FOREIGN_SETTINGS = ("npm_", "NPM_", "PNPM_", "UV_", "PIP_", "CARGO_", "RUSTUP_", "GO", "GIT_", "PYTEST_")


class Twins(ExitStack):
    def __init__(self, project_class, folder, *, programs=()):
        """`programs` are `bin` folders to put first on PATH, even if they lie in root's home."""
        super().__init__()
        self._unprivileged = project_class is UnprivilegedProject
        if self._unprivileged:
            project_class = _unprivileged_with([each.parent for each in programs])
        self.confined = self._project(project_class, folder / "one")
        self.free = self._project(project_class, folder / "two")
        self._variables = {name: None for name in os.environ if name.startswith(FOREIGN_SETTINGS)}
        self._variables["PATH"] = os.pathsep.join([*map(str, programs), os.environ["PATH"]])
        self.confined.define(shells={"bash": {"graceMs": 100}})
        self.client = self.confined.serve(env=self._variables)

    def _project(self, project_class, folder):
        folder.mkdir()
        project = self.enter_context(project_class(folder))
        introduce_author(project)
        return project

    def start_with(self, files):
        """Leave nothing in the two workspaces but `files`, which maps names to text or bytes."""
        for project in (self.confined, self.free):
            for folder in (project.workspace, project.outside):
                _empty(folder)
            for name, content in files.items():
                file = write(project.workspace / name)
                file.write_bytes(content.encode() if isinstance(content, str) else content)
            if self._unprivileged:
                subprocess.run(["chown", "-hR", f"{NOBODY}:{NOBODY}", project.folder], check=True)

    def in_sandbox(self, script):
        """The output of a confined call, which must succeed with nothing refused."""
        call = self.client.start_call("bash", {"command": f"exec 2>&1{PRELUDE}{script}"})
        # A build can outlast the client's usual patience. The shell's timeout still applies.
        while not self.client.has_reply(call) and self.client.process.poll() is None:
            time.sleep(0.01)
        reply = self.client.result(call)
        assert (reply.code, reply.notes) == (None, ""), f"{reply.notes}\n{reply.text}"
        return _portable(self.confined, reply.text.removeprefix("(no output)"))

    def in_terminal(self, project, script):
        """The output of a script that the project's owner runs, with no server involved."""
        launcher = project.as_nobody() if self._unprivileged else []
        done = subprocess.run(
            [*launcher, need("bash"), "-c", PRELUDE + script],
            cwd=project.workspace,
            env=project.environment(**self._variables),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == 0, f"{script}\n{done.stdout}"
        return _portable(project, done.stdout)

    def as_the_person(self, script):
        """Run a script in both workspaces, unconfined."""
        output, expected = self.in_terminal(self.confined, script), self.in_terminal(self.free, script)
        assert output == expected, f"{script}\nBeside the sandbox:\n{output}\nWith none:\n{expected}"

    def compare(self, script, *, ignoring=(), times=1):
        """Run a script in the sandbox and outside. Both must print the same and leave the same."""
        expected = self.in_terminal(self.free, script)
        for _ in range(times):
            output = self.in_sandbox(script)
            assert output == expected, f"In the sandbox:\n{output}\nOutside:\n{expected}"
            self.assert_alike(ignoring)
        return expected

    def assert_alike(self, ignoring=()):
        ignoring = [*GIT_BOOKKEEPING, *ignoring]
        confined, free = _contents(self.confined, ignoring), _contents(self.free, ignoring)
        differences = []
        for name in sorted(confined.keys() | free.keys()):
            if confined.get(name) != free.get(name):
                differences.append(f"{name}: {confined.get(name)!r:.300}, outside {free.get(name)!r:.300}")
        assert not differences, "\n".join(differences[:20])


def _unprivileged_with(installations):
    class Project(UnprivilegedProject):
        def as_nobody(self):
            return [*self._view(), need("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]

        def _view(self):
            argv = super()._view()[:-1]
            for path in installations:
                closed = [str(each) for each in path.parents if not each.stat().st_mode & 0o001]
                if closed and closed[-1] not in argv:
                    argv += ["--tmpfs", closed[-1]]
                if closed:
                    argv += ["--dir", str(path.parent), "--ro-bind", str(path), str(path)]
            return [*argv, "--"]

    return Project


def _empty(folder):
    for path in folder.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


def _contents(project, ignoring):
    """The mode, owner and text of each path in the workspace."""
    found = {}
    for folder, folders, files in os.walk(project.workspace):
        for name in folders + files:
            path = Path(folder, name)
            relative = str(path.relative_to(project.workspace))
            if any(fnmatch(relative, pattern) for pattern in ignoring):
                if name in folders:
                    folders.remove(name)
                continue
            status = path.lstat()
            text = ""
            if stat.S_ISLNK(status.st_mode):
                text = os.readlink(path)
            elif stat.S_ISREG(status.st_mode):
                text = path.read_text(encoding="latin-1")
            found[relative] = (stat.filemode(status.st_mode), status.st_uid, _portable(project, text))
    return found


def _portable(project, text):
    return text.replace(str(project.folder), "<project>")
