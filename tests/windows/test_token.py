"""The write-restricted token. Wine accepts one and enforces nothing, which is just what the self-test must notice."""

import os
import subprocess
import sys

import pytest

from customtools_mcp.definitions.sources import Sources
from customtools_mcp.policy.confinement import Policy
from customtools_mcp.policy.path_values import OffLimits
from customtools_mcp.process.child import Command
from customtools_mcp.sandbox.fence import Fence
from customtools_mcp.sandbox.fencing import fence_for
from customtools_mcp.sandbox.nested_paths import NestedPaths
from customtools_mcp.sandbox.windows import restricted_token
from customtools_mcp.state.folders import Folders
from tests.sandbox.harness import CAN_ASK, Question
from tests.support.project import tool

pytestmark = pytest.mark.windows

ESCAPE = "echo x> ..\\outside\\new\ndel ..\\outside\\kept"


@pytest.fixture(scope="module")
def client(site):
    (site.outside / "kept").touch()
    site.define(
        tool("writer", mode="cmd", command=ESCAPE, sandbox="workspace-write"),
        tool("reader", mode="cmd", command=ESCAPE, sandbox="read-only"),
        tool("offline", mode="cmd", command=ESCAPE, sandbox="danger-full-access", network=False),
        shells={"cmd": {}},
    )
    return site.serve(capabilities=CAN_ASK)


@pytest.mark.parametrize("name", ["writer", "reader"])
def test_a_declared_tool_is_either_held_or_not_run(site, client, name):
    reply = client.call(name)
    assert os.listdir(site.outside) == ["kept"]
    assert reply.code == "SANDBOX_UNAVAILABLE" or "[sandbox: file access denied" in reply.text + reply.notes


def test_cutting_the_network_is_refused(client):
    reply = client.call("offline")
    assert reply.code == "SANDBOX_UNAVAILABLE"
    assert "can't cut a program off from the network" in reply.text


@pytest.mark.usefixtures("wine")
def test_with_a_token_that_enforces_nothing_the_shell_asks_each_time(site, client):
    made = site.workspace / "made"
    question = Question(client, "cmd", command="echo x>> made")
    assert "UNCONFINED, because the write-restricted token sandbox failed its self-test" in question.text
    assert "let a program write where it must not" in question.text
    assert "echo x>> made" in question.text
    assert not made.exists()
    assert question.answer(approve=True).code is None
    assert Question(client, "cmd", command="echo x>> made").answer(approve=False).code == "APPROVAL_REJECTED"
    assert made.read_text() == "x\n"


def test_the_partial_mode_opens_the_workspace_but_not_what_is_protected(project):
    workspace = os.path.realpath(project.workspace)
    for folder in (".VSCode", ".git/hooks", "src"):
        (project.workspace / folder).mkdir(parents=True)
    policy = Policy("workspace-write-partial", True, (workspace,), workspace=workspace)
    fence = fence_for(policy, OffLimits(Sources(()), (), Folders.current()), {}, NestedPaths())
    assert fence.writable == (workspace,)
    assert fence.frozen == (rf"{workspace}\.VSCode", rf"{workspace}\.git\hooks")


def test_the_launcher_gets_a_mode_s_own_quoting_in_one_word():
    command = Command(["make", "-C", "two words"], "", {}, quoting="|".join)
    fence = Fence(writable=("a", "b"), network=True, frozen=("a/.vscode",))
    wrapped = restricted_token.wrap("python", command, fence, "scratch")
    assert wrapped.argv[3:] == ["scratch", "make|-C|two words", "a", "b", "--", "a/.vscode"]
    assert wrapped.quoting is None


@pytest.fixture
def launch(project, venv_python):
    """Run Python source under the token, whatever the self-test would say."""

    def launch(source, *words, writable=(), frozen=(), stdin=""):
        command = Command([sys.executable, "-IS", "-c", f"import os, sys; {source}", *words], "", {})
        fence = Fence(writable=tuple(map(str, writable)), network=True, frozen=tuple(map(str, frozen)))
        argv = restricted_token.wrap(venv_python, command, fence, str(project.temp)).argv
        return subprocess.run(argv, cwd=project.folder, input=stdin, capture_output=True, text=True)

    return launch


@pytest.mark.parametrize("is_read_only", [False, pytest.param(True, marks=pytest.mark.real_windows)])
def test_the_launcher_passes_on_argv_streams_and_a_crash_s_status(project, launch, is_read_only):
    source = "print(input(), sys.argv[1:], flush=True); os.write(2, b'trouble'); os._exit(-1073741819)"
    done = launch(source, 'a "b"', "c\\", writable=[] if is_read_only else [project.workspace], stdin="fed\n")
    assert (done.stdout, done.stderr, done.returncode) == ("fed ['a \"b\"', 'c\\\\']\n", "trouble", 0xC0000005)


def test_the_launcher_starts_a_program_beside_a_protected_path(project, launch):
    (project.workspace / ".vscode").mkdir()
    done = launch("print('ran')", writable=[project.workspace], frozen=[project.workspace / ".vscode"])
    assert (done.stdout, done.stderr) == ("ran\n", "")


def test_the_launcher_runs_nothing_when_it_cannot_open_a_folder(project, launch):
    done = launch("print('ran')", writable=[project.folder / "absent"])
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("the sandbox could not start the program")


@pytest.mark.real_windows
@pytest.mark.usefixtures("unelevated")
class TestEnforcement:
    def test_writes_only_in_its_folders(self, project, launch):
        source = "[open(f'{name}/new', 'w').close() for name in ('workspace', 'temp', 'outside')]"
        assert "PermissionError" in launch(source, writable=[project.workspace]).stderr
        assert [os.listdir(each) for each in (project.workspace, project.temp, project.outside)] == [
            ["new"],
            ["new"],
            [],
        ]

    def test_an_earlier_call_s_folder_is_not_open_to_a_later_one(self, project, launch):
        assert launch("pass", writable=[project.workspace]).returncode == 0
        assert "PermissionError" in launch("open('workspace/new', 'w')", writable=[project.outside]).stderr

    def test_a_protected_path_can_be_read_but_not_written(self, project, launch):
        (project.workspace / ".mcp.json").write_text("{}")
        source = "print(open('workspace/.mcp.json').read()); open('workspace/.mcp.json', 'a')"
        done = launch(source, writable=[project.workspace], frozen=[project.workspace / ".mcp.json"])
        assert done.stdout == "{}\n"
        assert "PermissionError" in done.stderr

    def test_read_only_cannot_delete(self, project, launch):
        (project.workspace / "kept").touch()
        assert "PermissionError" in launch("open('temp/new', 'w'); os.remove('workspace/kept')").stderr
        assert (os.listdir(project.temp), os.listdir(project.workspace)) == (["new"], ["kept"])


def test_by_default_the_files_toolkit_reads_and_writes_unasked(project):
    (project.workspace / "a.txt").write_text("there")
    project.define(use=["files"])
    client = project.serve(capabilities=CAN_ASK)
    assert "there" in client.call("read_file", path="a.txt").text
    assert client.call("write_file", path="b.txt", content="new").code is None
    assert (project.workspace / "b.txt").read_text() == "new"


def test_with_the_sandbox_off_a_toolkit_writes_unasked(project):
    project.define(use=["files"], sandbox={"mode": "danger-full-access"})
    assert project.serve().call("write_file", path="b.txt", content="new").code is None
    assert (project.workspace / "b.txt").read_text() == "new"
