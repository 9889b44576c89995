"""A project that several tests can share, and the person who is asked to approve a call."""

import os
import subprocess
import sys
from pathlib import Path

import psutil

import customtools_mcp
from tests.support.programs import need
from tests.support.project import Project, tool
from tests.support.raw_client import RawClient
from tests.support.waiting import eventually

CAN_ASK = {"elicitation": {"form": {}}}
NOBODY = 65534


class SharedProject(Project):
    """It has a home and a temp folder of its own, since it outlives the scratch home that each test gets."""

    def __init__(self, folder):
        super().__init__(folder.resolve())
        self.home, self.temp, self.outside = (self.folder / name for name in ("home", "temp", "outside"))
        self.state = self.home / "state"
        for each in (self.home, self.temp, self.outside):
            each.mkdir()

    def environment(self, **variables):
        """A variable that is None is left out."""
        inherited = {name: None for name in os.environ if name.startswith(("XDG_", "CUSTOMTOOLS_"))}
        own = {
            **dict.fromkeys(("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), self.home),
            **dict.fromkeys(("TMPDIR", "TMP", "TEMP"), self.temp),
            "CUSTOMTOOLS_CONFIG": self.config,
            "CUSTOMTOOLS_STATE": self.state,
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        }
        merged = super().environment(**inherited | own | variables)
        return {name: str(value) for name, value in merged.items() if value is not None}


class UnprivilegedProject(SharedProject):
    """For tests that run as root. Its servers run as nobody."""

    def launch(self, *arguments, env=None, **options):
        for path in [self.folder, *self.folder.rglob("*")]:
            os.lchown(path, NOBODY, NOBODY)
        switch = [need("setpriv"), f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        argv = [*self._view(), *switch, *self.serve_command, *map(str, arguments)]
        client = RawClient(argv, cwd=self.workspace, env=self.environment(**env or {}), **options)
        self.callback(client.close)
        return client

    def _view(self):
        """A private mount namespace, in which no closed folder stands between nobody and what the server needs."""
        package = Path(customtools_mcp.__file__).parent
        needed = [Path(path).resolve() for path in (sys.base_prefix, sys.prefix, package, self.folder)]
        closed = {path: [each for each in path.parents if not each.stat().st_mode & 0o001] for path in needed}
        argv = [need("bwrap"), "--dev-bind", "/", "/"]
        for folder in {above[-1] for above in closed.values() if above}:
            argv += ["--tmpfs", folder]
        for path in filter(closed.get, needed):
            argv += ["--dir", path.parent, "--bind" if path == self.folder else "--ro-bind", path, path]
        return [*map(str, argv), "--"]


def shell_like(name, **keys):
    """A declared tool that runs the bash command it is given."""
    parameters = {"command": {"type": "string", "required": True}}
    return tool(name, executable="bash", parameters=parameters, args=["-c", {"arg": "command"}], **keys)


class Question:
    """A call that is waiting for approval."""

    def __init__(self, client, name, /, **arguments):
        before = len(client.heard("elicitation/create"))
        self._client, self._call = client, client.start_call(name, arguments)
        eventually(lambda: client.heard("elicitation/create")[before:] or client.has_reply(self._call), "a question")
        assert not client.has_reply(self._call), f"nobody was asked: {client.reply(self._call)}"
        self._request = client.heard("elicitation/create")[before]
        self.text = self._request["params"]["message"]

    def answer(self, *, approve):
        self._client.send({"id": self._request["id"], "result": {"action": "accept", "content": {"approve": approve}}})
        return self._client.result(self._call)


def server_process(project):
    """Not always the process that was launched: a wrapper or a venv's python.exe may stand in front of it."""
    (status,) = (project.state / "servers").glob("*.json")
    return psutil.Process(int(status.stem.partition("-")[0]))


def git(folder, *arguments, check=True):
    """The user's own git: unconfined, and with no settings but an author."""
    settings = ["user.name=Pat", "user.email=pat@example.com", "safe.directory=*", "protocol.file.allow=always"]
    options = [word for setting in settings for word in ("-c", setting)]
    owner = Path(folder).stat()
    done = subprocess.run(
        [need("git"), *options, *map(str, arguments)],
        cwd=folder,
        env={**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "SUDO_UID": str(owner.st_uid)},
        capture_output=True,
        text=True,
    )
    assert not (check and done.returncode), done.stderr
    return done.stdout


def repository(folder, *files):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-b", "main")
    for name in files or ["README"]:
        write(folder / name, f"{name}\n")
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "Start")
    return folder


def write(file, text="", mode=0o644):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(mode)
    return file


def introduce_author(site):
    write(site.home / ".gitconfig", "[user]\nname = Pat\nemail = pat@example.com\n")
