"""One person's machine, on which real agent clients run: a scratch home, a clean environment and no network.

with Desktop(home, workspace) as desktop:
    desktop.run("install", "codex")
    with desktop.agent("codex") as model:
        assert "clean" in model.call("git_status").text
"""

import os
import signal
import subprocess
import tempfile
import threading
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from tests.agents.clients import CLIENTS
from tests.agents.model import Model
from tests.agents.network import Network
from tests.support.programs import need_node_package
from tests.support.project import COMMAND
from tests.support.waiting import eventually


class Desktop(ExitStack):
    def __init__(self, home, workspace, **variables):
        super().__init__()
        self.home = home
        self.workspace = workspace
        (home / "tmp").mkdir(parents=True)
        self.environment = {
            "HOME": str(home),
            "TMPDIR": str(home / "tmp"),
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            **variables,
        }
        self.network = self.enter_context(closing(Network()))

    def run(self, *arguments, stdin=subprocess.DEVNULL):
        """A command of this product, in the workspace. Returns all that it printed."""
        with self.start([*COMMAND, *arguments], stdin=stdin, stdout=subprocess.PIPE) as process:
            printed, _ = process.communicate()
        assert process.returncode == 0, printed
        return printed

    def approve(self, request_id):
        """As a person does, at a terminal."""
        person, program = os.openpty()
        with open(person, "wb", buffering=0) as keyboard, open(program, "rb") as terminal:
            keyboard.write(b"y\n")
            self.run("approve", request_id, stdin=terminal)

    def start(self, argv, *, stdout, stdin=subprocess.DEVNULL, variables=None):
        return subprocess.Popen(
            self.network.inside(argv),
            cwd=self.workspace,
            env=self.environment | (variables or {}),
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    @contextmanager
    def agent(self, client):
        """Start a client, and yield its model once that has been asked. At the end the client exits by itself."""
        if isinstance(client, str):
            client = CLIENTS[client]
        need_node_package(client.package)
        program = need_node_package(".bin") / client.program
        with ExitStack() as stack:
            model = stack.enter_context(closing(Model(client.provider, self.network.listen())))
            log = stack.enter_context(tempfile.NamedTemporaryFile(dir=self.home, suffix=".log"))
            arguments, variables = client.prepare(self.home, self.workspace, model.url)
            process = self.start([program.absolute(), *arguments], stdout=log, variables=variables)
            stack.callback(_end, process)
            threading.Thread(target=_report_end, args=[process, Path(log.name), model], daemon=True).start()
            model.wait_for_turn()
            yield model
            model.finish()
            assert process.wait(60) == 0, Path(log.name).read_text()

    @contextmanager
    def agent_at_terminal(self, client):
        """Start a client as a person does, and yield its model once that has been asked."""
        need_node_package(client.package)
        program = need_node_package(".bin") / client.program
        with ExitStack() as stack:
            model = stack.enter_context(closing(Model(client.provider, self.network.listen())))
            arguments, variables = client.prepare(self.home, self.workspace, model.url)
            person, terminal = os.openpty()
            argv = [program.absolute(), *arguments]
            process = self.start(argv, stdin=terminal, stdout=terminal, variables=variables)
            os.close(terminal)
            stack.callback(_end, process)
            threading.Thread(target=_watch, args=[person, model], daemon=True).start()
            model.wait_for_turn()
            eventually(lambda: _has_our_tools(model, person), "the client to connect")
            yield model


def _has_our_tools(model, person):
    """On a terminal a client doesn't wait for its servers, so the person may have to ask again."""
    if not model.tools:
        model.finish()
        os.write(person, b"\x1b[200~go\x1b[201~\r")  # A paste, and Enter.
        model.wait_for_turn()
    return model.tools


def _watch(person, model):
    """Read the screen until the client has gone. A client whose terminal is full would stop."""
    screen = b""
    with open(person, "rb", buffering=0) as terminal, suppress(OSError):
        while drawn := terminal.read(65536):
            screen += drawn
    model.client_ended(screen.decode(errors="replace"))


def _report_end(process, log, model):
    process.wait()
    with suppress(FileNotFoundError):
        model.client_ended(log.read_text())


def _end(process):
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
