"""Where the sandbox is missing or partial, a person is asked once for the workspace."""

import re
import sys

import anyio
import pytest
from mcp import Client

from customtools_mcp.sandbox import remedies
from tests.sandbox.harness import CAN_ASK, Question, shell_like, write
from tests.sandbox.test_unavailable import fake_bwrap, real_bwrap
from tests.support.programs import need, need_bubblewrap
from tests.support.terminal import answer_at_terminal

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these take bubblewrap away")


@pytest.fixture
def bare(project):
    """Define the tools, and return the variables of a system that has no bubblewrap."""
    (project.folder / "bare").mkdir()
    (project.folder / "bare/bash").symlink_to(need("bash"))
    example = {"name": "runs", "args": {"command": "echo hi"}, "expect": {"matches": "hi"}}
    project.define(
        shell_like("build", examples=[example]),
        shell_like("lint"),
        shell_like("look", readOnly=True),
        shell_like("repl", interactive=True),
        shell_like("stated", sandbox="workspace-write"),
        sandbox={"mode": "workspace-write"},
        shells={"bash": {}},
        use=["files"],
    )
    return {"PATH": str(project.folder / "bare")}


def test_one_yes_holds_for_other_tools_and_later_servers_until_it_is_forgotten(project, bare):
    asking = project.serve(env=bare, capabilities=CAN_ASK)
    assert Question(asking, "build", command="echo >made").answer(approve=False).code == "APPROVAL_REJECTED"
    assert not (project.workspace / "made").exists()
    question = Question(asking, "build", command="echo >made")
    assert "reading your keys" in question.text
    assert "Install your system's bubblewrap" in question.text
    assert question.answer(approve=True).code is None

    later = project.serve(env=bare)
    assert later.call("lint", command="true").code is None
    assert later.call("bash", command="true").code == "APPROVAL_UNAVAILABLE"
    assert later.call("repl", command="true").code == "APPROVAL_UNAVAILABLE"
    assert later.call("stated", command="true").code == "SANDBOX_UNAVAILABLE"
    assert "Tools may run unconfined in" in project.run("status").stdout
    assert "Forgotten" in project.run("trust", "--forget").stderr
    assert later.call("lint", command="true").code == "APPROVAL_UNAVAILABLE"


def test_approve_gives_the_yes_and_a_working_sandbox_ends_it(project, bare):
    need_bubblewrap()
    client = project.serve(env=bare)
    request_id = re.search(r"approve (\w+)", client.call("build", command="true").text)[1]
    assert answer_at_terminal(project, "approve", request_id, answer="y").returncode == 0
    assert client.call("lint", command="true").code is None
    assert project.serve().call("build", command="true").code is None
    assert client.call("lint", command="true").code == "APPROVAL_UNAVAILABLE"


def test_the_flag_gives_the_yes_to_its_own_client_alone(project, bare):
    client = project.serve("--allow-unconfined", env=bare)
    assert client.call("build", command="true").code is None
    assert client.call("bash", command="true").code == "APPROVAL_UNAVAILABLE"
    assert project.serve(env=bare).call("build", command="true").code == "APPROVAL_UNAVAILABLE"


def test_the_flag_gives_the_yes_over_http(project, bare):
    url, _ = project.serve_http("--allow-unconfined", "--no-auth", env=bare)

    async def build():
        async with Client(url) as client:
            return await client.call_tool("build", {"command": "echo >made"})

    assert not anyio.run(build).is_error
    assert (project.workspace / "made").exists()


def test_reading_tools_the_files_toolkit_and_test_never_ask(project, bare):
    client = project.serve(env=bare)
    assert client.call("look", command="echo seen").text == "seen\n"
    assert client.call("write_file", path="new", content="x").code is None
    done = project.run("test", env=bare)
    assert "passed  build: runs" in done.stdout
    assert re.search(r"build.* ran unconfined: bubblewrap \(bwrap\) is not installed", done.stderr)


def test_trusted_edits_do_not_count_a_partial_sandbox(project, bare):
    fake_bwrap(project.folder / "bin", real_bwrap("[[ $* == *--as-pid-1* ]] && exit 125"))
    partial = {"PATH": f"{project.folder / 'bin'}:{bare['PATH']}"}
    project.config = project.workspace / "tools.yaml"
    project.define(shell_like("old"), sandbox={"mode": "workspace-write"})
    assert project.serve().call("old", command="true").code is None
    assert answer_at_terminal(project, "trust", "--for", "1h", answer="y").returncode == 0
    project.define(shell_like("old"), shell_like("new"), sandbox={"mode": "workspace-write"})
    reply = project.serve("--allow-unconfined", env=partial).call("new", command="true")
    assert "the definitions have changed" in reply.text
    assert project.serve().call("new", command="true").code is None


def test_doctor_gives_the_steps(project, bare):
    write(project.folder / "bare/apt-get", mode=0o755)
    assert "sudo apt-get install bubblewrap" in project.run("doctor", env=bare).stdout


def test_ubuntu_gets_a_profile_unless_it_ships_one(tmp_path):
    write(tmp_path / "proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n")
    assert "apparmor_parser -r" in "\n".join(remedies.for_missing({"PATH": "/none"}, tmp_path))
    write(tmp_path / "etc/apparmor.d/bwrap-userns-restrict")
    assert "apparmor" not in "\n".join(remedies.for_missing({"PATH": "/none"}, tmp_path))
