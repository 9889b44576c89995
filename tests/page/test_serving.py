"""The `ui` command."""

import signal
import socket
import subprocess
import sys

import pytest

from tests.page.caller import Caller
from tests.support.project import COMMAND
from tests.support.waiting import eventually


@pytest.mark.posix
def test_it_opens_the_link_that_it_prints_and_ends_quietly_on_ctrl_c(project):
    project.define()
    opened, opener = project.folder / "opened", project.folder / "opener"
    opener.write_text(f"#!{sys.executable}\nimport sys\nopen({str(opened)!r}, 'w').write(sys.argv[1])\n")
    opener.chmod(0o755)
    pipes = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "ui"], env=project.environment(BROWSER=str(opener)), text=True, **pipes) as ui:
        try:
            link = eventually(lambda: opened.exists() and opened.read_text(), "the browser to be started")
            assert Caller(link).send("/", method="GET").status == 200
        finally:
            ui.send_signal(signal.SIGINT)
        printed, messages = ui.communicate()
    assert link.startswith("http://127.0.0.1:")
    assert (ui.returncode, printed) == (0, f"{link}\n")
    assert messages == "The link works once. Press Ctrl+C to stop the page.\n"


def test_a_port_that_is_taken_is_refused_by_name(project):
    project.define()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = project.run("ui", "--no-open", "--port", port)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"can't listen on 127.0.0.1:{port}" in done.stderr
