"""A state folder that can't be written is named as the cause, and the server still serves."""

import os
import subprocess
import sys

import pytest

from tests.support.programs import need_bubblewrap
from tests.support.project import COMMAND, python_tool
from tests.support.raw_client import RawClient
from tests.support.waiting import eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the folders are made with mounts")

# For each cause: how bubblewrap mounts the folder, and what a shell then does to it.
TROUBLES = {
    "Read-only file system": (["--tmpfs", "STATE", "--remount-ro", "STATE"], ":"),
    "No space left on device": (["--size", "65536", "--tmpfs", "STATE"], 'cat /dev/zero >"$0/all" 2>&-'),
    "Permission denied": (["--tmpfs", "STATE"], 'chmod 0 "$0"'),
}


@pytest.fixture(params=TROUBLES)
def troubled(request, project):
    """The start of an argv that runs the command with such a state folder, and the expected words."""
    state = os.environ["CUSTOMTOOLS_STATE"]
    os.mkdir(state)
    mounts, preparation = TROUBLES[request.param]
    argv = [need_bubblewrap(), "--dev-bind", "/", "/", *(word.replace("STATE", state) for word in mounts)]
    argv += ["--cap-drop", "ALL", "--unshare-pid", "--proc", "/proc"]
    argv += ["--die-with-parent"]  # Or a daemon in there would outlive the test.
    argv += ["sh", "-c", f'{preparation}; exec "$@"', state, *COMMAND]
    project.define(python_tool("print('ran')"))
    return argv, f"the state folder {state} can't be written: {request.param}"


@pytest.mark.parametrize("options", [[], ["--shared"]], ids=["alone", "shared"])
def test_serve_says_why_and_serves(project, troubled, options):
    argv, problem = troubled
    client = RawClient([*argv, "serve", *options], env=project.environment(), cwd=project.workspace)
    project.callback(client.close)
    client.open()
    assert client.call("probe").text == "ran\n"
    eventually(lambda: problem in client.log)
    client.close()
    assert (client.process.returncode, "Traceback" in client.log) == (0, False), client.log


def test_doctor_says_why(project, troubled):
    argv, problem = troubled
    done = subprocess.run(
        [*argv, "doctor"], env=project.environment(), cwd=project.workspace, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (1, "")
    assert problem in done.stdout
