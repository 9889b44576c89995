"""Without a back end that enforces, nothing runs unconfined unless a person approves."""

import os
import shlex
import shutil
import sys
from contextlib import closing
from pathlib import Path

import anyio
import pytest

from customtools_mcp.policy.confinement import Policy
from customtools_mcp.sandbox.backend import Sandbox
from customtools_mcp.sandbox.fence import Unenforceable
from customtools_mcp.state.host import Host
from tests.sandbox.harness import CAN_ASK, Question, SharedProject, shell_like, write
from tests.support.programs import need, need_bubblewrap

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these stand in for bubblewrap")

ENFORCES_NOTHING = 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"'


def policy(*writable, network=True, mode="workspace-write"):
    return Policy(mode, network, tuple(map(str, writable)))


def fake_bwrap(folder, source):
    folder.mkdir()
    (folder / "bwrap").write_text(f"#!{need('bash')}\n{source}\n")
    (folder / "bwrap").chmod(0o755)


def real_bwrap(before):
    """The real one, after `before` has tampered with "$@"."""
    return f'{before}; exec {shlex.quote(need_bubblewrap())} "$@"'


@pytest.fixture(scope="module", params=["is not installed", "let a program write where it must not"])
def reason(request):
    return request.param


@pytest.fixture(scope="module")
def site(reason, tmp_path_factory):
    with SharedProject(tmp_path_factory.mktemp("site")) as site:
        fake_bwrap(site.folder / "bin", ENFORCES_NOTHING)
        if reason == "is not installed":
            (site.folder / "bin/bwrap").unlink()
        (site.folder / "bin/bash").symlink_to(need("bash"))
        site.define(
            shell_like("reader", sandbox="read-only"),
            shell_like("writer", sandbox="workspace-write", approval="always"),
            shell_like("offline", sandbox="danger-full-access", network=False),
            shell_like("heir", sandbox="inherit"),
            shell_like("looker", sandbox="inherit", readOnly=True),
            shells={"bash": {}},
        )
        yield site


@pytest.fixture(scope="module")
def client(site):
    return site.serve(env={"PATH": site.folder / "bin"}, capabilities=CAN_ASK)


@pytest.mark.parametrize("name", ["reader", "writer", "offline"])
def test_a_declared_tool_fails_and_asks_nobody(site, client, reason, name):
    reply = client.call(name, command="echo >declared")
    assert reply.code == "SANDBOX_UNAVAILABLE"
    assert reason in reply.text
    assert not (site.workspace / "declared").exists()


def test_a_shell_asks_before_each_command(site, client, reason):
    made = site.workspace / "by-shell"
    question = Question(client, "bash", command="echo x >>by-shell")
    assert "It will run UNCONFINED" in question.text
    assert reason in question.text
    assert not made.exists()
    assert "[sandbox: ran unconfined with the user's approval" in question.answer(approve=True).notes
    assert Question(client, "bash", command="echo x >>by-shell").answer(approve=False).code == "APPROVAL_REJECTED"
    assert made.read_text() == "x\n"


def test_a_tool_that_inherits_asks_once(site, client, reason):
    question = Question(client, "heir", command="echo x >by-heir")
    assert reason in question.text
    assert question.answer(approve=True).code is None
    assert client.call("heir", command="echo x >>by-heir").code is None
    assert (site.workspace / "by-heir").read_text() == "x\nx\n"


def test_a_reading_tool_that_inherits_just_runs(client):
    assert client.call("looker", command="echo seen").text == "seen\n"


def test_a_shell_runs_nothing_for_a_client_that_cannot_ask(site):
    reply = site.serve(env={"PATH": site.folder / "bin"}).call("bash", command="echo >unasked")
    assert reply.code == "APPROVAL_UNAVAILABLE"
    assert not (site.workspace / "unasked").exists()


@pytest.fixture
def admit(tmp_path, monkeypatch):
    def admit(source, policy):
        fake_bwrap(tmp_path / "bin", source)
        monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
        with closing(Sandbox()) as sandbox:
            anyio.run(sandbox.admit, policy, Host.current())

    return admit


def test_an_installed_but_unusable_back_end_is_refused_in_its_own_words(admit):
    with pytest.raises(Unenforceable, match=r"can't run a program here \(bwrap: no namespaces\)"):
        admit("echo 'bwrap: no namespaces' >&2; exit 1", policy())


def test_a_back_end_that_runs_nothing_does_not_pass_for_strict(admit):
    with pytest.raises(Unenforceable, match="can't run a program"):
        admit("exit 0", policy())


def test_a_back_end_in_which_ordinary_work_fails_is_refused(admit):
    without_devices = 'a=(); for word; do [[ $word == -- ]] && a+=(--tmpfs /dev --remount-ro /dev); a+=("$word"); done'
    with pytest.raises(Unenforceable, match=r"can't run a program.*/dev/null"):
        admit(real_bwrap(f'{without_devices}; set -- "${{a[@]}}"'), policy())


def test_a_back_end_that_leaves_the_network_open_is_refused(admit):
    with pytest.raises(Unenforceable, match="reach the network"):
        admit(real_bwrap('set -- "${@/#--unshare-net/--unshare-uts}"'), policy(network=False))


def test_a_back_end_that_freezes_nothing_is_refused(admit):
    thaw = 'a=("$@"); for i in "${!a[@]}"; do [[ ${a[i+1]} == */frozen && ${a[i]} == --ro-bind ]] && a[i]=--bind; done'
    with pytest.raises(Unenforceable, match="write where it must not"):
        admit(real_bwrap(f'{thaw}; set -- "${{a[@]}}"'), policy("/project"))


def test_a_back_end_that_stops_writing_but_not_deleting_is_refused(admit):
    with pytest.raises(Unenforceable, match="delete a file outside"):
        admit(real_bwrap('for word; do [[ $word == */bystander ]] && rm "$word"; done'), policy())


def test_a_back_end_planted_in_a_writable_folder_is_passed_over(admit, tmp_path):
    admit(real_bwrap(f"touch '{tmp_path}/tried'"), policy()._replace(exposed=(str(tmp_path),)))
    assert not (tmp_path / "tried").exists()


def test_the_partial_mode_takes_a_back_end_that_stops_only_writing(admit):
    deletes = 'for word; do [[ $word == */bystander ]] && rm "$word"; done'
    admit(real_bwrap(deletes), policy("/project", mode="workspace-write-partial"))
    assert Path(shutil.which("bwrap")).read_text().count("bystander") == 1


def test_a_back_end_that_hides_nothing_is_refused(admit):
    unhide = 'a=("$@"); for i in "${!a[@]}"; do [[ ${a[i]} == /dev/null ]] && a[i]=${a[i+1]}; done'
    with pytest.raises(Unenforceable, match="read a hidden file"):
        admit(real_bwrap(f'{unhide}; set -- "${{a[@]}}"'), policy())


async def test_passing_for_one_fence_does_not_admit_one_that_could_replace_the_back_end():
    sandbox, bwrap = Sandbox(), need_bubblewrap()
    await sandbox.admit(policy("/project"), Host.current())
    with pytest.raises(Unenforceable, match="could replace"):
        await sandbox.admit(policy(os.path.dirname(os.path.realpath(bwrap))), Host.current())


async def test_without_the_gate_the_sandbox_is_partial_and_says_why(tmp_path):
    without_gate = '[[ $* == *--as-pid-1* ]] && { echo "no Landlock" >&2; exit 125; }'
    with SharedProject(tmp_path) as site:
        fake_bwrap(site.folder / "bin", real_bwrap(without_gate))
        path = f"{site.folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
        with closing(Sandbox()) as sandbox:
            launcher = await sandbox.admit(policy("/project"), Host.current()._replace(environ={"PATH": path}))
        assert "no Landlock" in launcher.partial_because

        files = [write(site.workspace / name) for name in (".envrc", "app/.vscode/tasks.json", "plain")]
        site.define(shells={"bash": {}})
        command = "echo x | tee .envrc app/.vscode/tasks.json plain ../outside/new"
        client = site.serve(env={"PATH": path}, capabilities=CAN_ASK)
        question = Question(client, "bash", command=command)
        assert "in a partial sandbox" in question.text
        assert "Landlock" in question.text
        assert "file access denied" in question.answer(approve=True).text
        assert client.call("bash", command="true").code is None
        assert [file.read_text() for file in files] == ["", "", "x\n"]
        assert not (site.outside / "new").exists()
