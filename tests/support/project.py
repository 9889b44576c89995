"""A workspace, a definitions file outside it, and the real command run against the two."""

import json
import os
import re
import subprocess
import sys
import textwrap
from contextlib import ExitStack
from pathlib import Path

import psutil

from customtools_mcp.daemon.control import stop_daemons
from customtools_mcp.state.folders import Folders
from tests.support.raw_client import RawClient
from tests.support.serving import is_running_test_shared
from tests.support.waiting import pid_in

COMMAND = [sys.executable, "-m", "customtools_mcp"]


def tool(name="probe", **keys):
    return {"name": name, "description": f"The {name} tool.", **keys}


def python_tool(source, name="probe", *, args=(), **keys):
    """A tool that runs Python source, with json, os, subprocess, sys and time imported."""
    program = f"import json, os, subprocess, sys, time\n{textwrap.dedent(source)}"
    return tool(name, executable=sys.executable, args=["-I", "-X", "utf8", "-c", program, *args], **keys)


def bash_tool(command, name="probe", **keys):
    return tool(name, mode="bash", command=textwrap.dedent(command), **keys)


def argv_tool(name="probe", **keys):
    """A tool that prints its argv as JSON."""
    return python_tool("print(json.dumps(sys.argv[1:]))", name, **keys)


def gated_tool(name="probe", *, before="", after="", **keys):
    """A tool that writes its id to `TAG.pid`, prints `started`, and waits until there is a file `TAG.go`."""
    source = f"""
{before}
print("started", flush=True)
with open(sys.argv[1] + ".pid", "w") as file:
    file.write(str(os.getpid()))
while not os.path.exists(sys.argv[1] + ".go"):
    time.sleep(0.01)
{after}
"""
    parameters = {"tag": {"type": "string", "default": name}}
    return python_tool(source, name, parameters=parameters, args=[{"arg": "tag"}], **keys)


def _state_folder_of(process):
    try:
        return process.environ().get("CUSTOMTOOLS_STATE")
    except psutil.Error:
        return None


class Project(ExitStack):
    def __init__(self, folder, *, shared=None):
        """With `shared`, its stdio servers are fronts of a daemon."""
        super().__init__()
        if shared is None:
            shared = is_running_test_shared()
        self.serve_command = [*COMMAND, "serve", "--shared"] if shared else [*COMMAND, "serve"]
        self._state_folders = set()
        self.callback(self._stop_daemons)
        self.folder = folder
        self.workspace = folder / "workspace"
        self.config = folder / "config" / "tools.yaml"
        self.workspace.mkdir()
        self.config.parent.mkdir()

    def _stop_daemons(self):
        for state in self._state_folders:
            stop_daemons(Folders(self.config.parent, Path(state)))

    def define(self, *tools, **settings):
        self.save(json.dumps({"tools": tools, **settings}, indent=1))

    def save(self, text, file=None):
        """As an editor does: by renaming a new file over the old."""
        file = file or self.config
        draft = file.with_name(f".{file.name}.draft")
        draft.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        draft.replace(file)

    def started(self, tag="probe"):
        """Wait for a gated tool to start, and return its process id."""
        return pid_in(self.workspace / f"{tag}.pid")

    def let_go(self, tag="probe"):
        (self.workspace / f"{tag}.go").touch()

    def environment(self, **variables):
        environment = {**os.environ, "CUSTOMTOOLS_CONFIG": str(self.config), **variables}
        state = environment.get("CUSTOMTOOLS_STATE")
        if state and os.path.isabs(state):
            self._state_folders.add(state)  # Whatever gets these variables may start a daemon there.
        return environment

    def patched(self, source):
        """Variables with which the command runs `source` before anything else."""
        (self.folder / "sitecustomize.py").write_text(source)
        return {"PYTHONPATH": str(self.folder)}

    def run(self, *arguments, stdin="", env=None):
        """The command line. `stdin` is text, or a descriptor."""
        return subprocess.run(
            [*COMMAND, *map(str, arguments)],
            **{"input" if isinstance(stdin, str) else "stdin": stdin},
            capture_output=True,
            encoding="utf-8",
            cwd=self.workspace,
            env=self.environment(**env or {}),
        )

    def json(self, *arguments, **options):
        done = self.run(*arguments, "--json", **options)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def launch(self, *arguments, env=None, alone=False, **options):
        """A stdio server that has heard nothing yet. One that is `alone` is never a front."""
        command = [*COMMAND, "serve"] if alone else self.serve_command
        options.setdefault("cwd", self.workspace)
        client = RawClient([*command, *map(str, arguments)], env=self.environment(**env or {}), **options)
        self.callback(client.close)
        return client

    def serve(self, *arguments, **options):
        client = self.launch(*arguments, **options)
        client.open()
        return client

    def daemon_processes(self):
        """Every daemon that uses this test's state folder, whether or not it can be reached."""
        state = os.environ["CUSTOMTOOLS_STATE"]
        everyone = psutil.process_iter(["cmdline"], ad_value=[])
        daemons = [each for each in everyone if (each.info["cmdline"] or [])[-3:-1] == ["daemon", "run"]]
        return [each for each in daemons if _state_folder_of(each) == state]

    def server_of(self, client):
        """The process that runs a client's calls: its own, or the daemon of this workspace."""
        if "--shared" not in client.process.args:
            return psutil.Process(client.process.pid)
        (daemon,) = [each for each in self.json("daemon", "status") if each["workspace"] == str(self.workspace)]
        return psutil.Process(daemon["pid"])

    def serve_http(self, *arguments, env=None):
        """The URL of an HTTP server, and its process."""
        argv = [*COMMAND, "serve", "--http", "0", *arguments]
        environment = self.environment(**env or {})
        server = self.enter_context(subprocess.Popen(argv, cwd=self.workspace, env=environment, stderr=subprocess.PIPE))
        self.callback(server.terminate)
        announcement = server.stderr.readline().decode()
        url = re.search(r"http://\S+", announcement)
        assert url, announcement
        return url[0], server
