"""Without a back end that enforces, nothing runs unconfined unless a person approves."""

import os
import shlex
import sys

import anyio
import pytest

from customtools_mcp.sandbox.backend import Sandbox
from customtools_mcp.sandbox.fence import Fence, Unenforceable
from customtools_mcp.state.host import Host
from tests.sandbox.harness import CAN_ASK, Question, SharedProject, shell_like
from tests.support.programs import need, need_bubblewrap

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these stand in for bubblewrap")

ENFORCES_NOTHING = 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"'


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
            shell_like("offline", network=False),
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


def test_a_shell_runs_nothing_for_a_client_that_cannot_ask(site):
    reply = site.serve(env={"PATH": site.folder / "bin"}).call("bash", command="echo >unasked")
    assert reply.code == "APPROVAL_UNAVAILABLE"
    assert not (site.workspace / "unasked").exists()


@pytest.fixture
def admit(tmp_path, monkeypatch):
    def admit(source, fence):
        fake_bwrap(tmp_path / "bin", source)
        monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
        anyio.run(Sandbox(Host.current()).admit, fence)

    return admit


def test_an_installed_but_unusable_back_end_is_refused_in_its_own_words(admit):
    with pytest.raises(Unenforceable, match=r"can't run a program here \(bwrap: no namespaces\)"):
        admit("echo 'bwrap: no namespaces' >&2; exit 1", Fence((), True))


def test_a_back_end_that_runs_nothing_does_not_pass_for_strict(admit):
    with pytest.raises(Unenforceable, match="can't run a program"):
        admit("exit 0", Fence((), True))


def test_a_back_end_that_leaves_the_network_open_is_refused(admit):
    with pytest.raises(Unenforceable, match="reach the network"):
        admit(real_bwrap('set -- "${@/#--unshare-net/--unshare-uts}"'), Fence((), False))


def test_a_back_end_that_freezes_nothing_is_refused(admit):
    thaw = 'a=("$@"); for i in "${!a[@]}"; do [[ ${a[i+1]} == */frozen && ${a[i]} == --ro-bind ]] && a[i]=--bind; done'
    with pytest.raises(Unenforceable, match="write where it must not"):
        admit(real_bwrap(f'{thaw}; set -- "${{a[@]}}"'), Fence(("/project",), True, ("/project/tools.yaml",)))


def test_a_back_end_that_stops_writing_but_not_deleting_is_refused(admit):
    with pytest.raises(Unenforceable, match="delete a file outside"):
        admit(real_bwrap('for word; do [[ $word == */bystander ]] && rm "$word"; done'), Fence((), True))


def test_a_back_end_in_a_writable_folder_is_not_even_tried(admit, tmp_path):
    with pytest.raises(Unenforceable, match="could replace"):
        admit(real_bwrap(f"touch '{tmp_path}/tried'"), Fence((str(tmp_path),), True))
    assert not (tmp_path / "tried").exists()


async def test_passing_for_one_fence_does_not_admit_one_that_could_replace_the_back_end():
    sandbox, bwrap = Sandbox(Host.current()), need_bubblewrap()
    await sandbox.admit(Fence(("/project",), True))
    with pytest.raises(Unenforceable, match="could replace"):
        await sandbox.admit(Fence((os.path.dirname(os.path.realpath(bwrap)),), True))
