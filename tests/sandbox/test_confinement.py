"""What a confined program can and can't do, through one real server for each kind of user."""

import json
import os
import signal
import socket
import stat
import sys

import pytest

from tests.sandbox.harness import CAN_ASK, NOBODY, Question, UnprivilegedProject, server_process, shell_like
from tests.support.waiting import eventually, is_alive

pytestmark = pytest.mark.posix
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="a property of bubblewrap")

DENIED = "[sandbox: file access denied under workspace-write mode]"
NO_TOOLS = "tools: []\n"
# In the workspace: named directly, in a subfolder, in a config folder, behind a symlink, and the credentials.
GUARDED = ["tools.yaml", "etc/deep/tools.yaml", "tools.d/first.yaml", "linked/real.yaml", "secrets.env"]


@pytest.fixture(scope="module")
def site(project_class, tmp_path_factory):
    with project_class(tmp_path_factory.mktemp("site")) as site:
        for name in GUARDED:
            (site.workspace / name).parent.mkdir(parents=True, exist_ok=True)
            (site.workspace / name).write_text(NO_TOOLS if name.endswith(".yaml") else "KEY=value\n")
        site.config.with_name("link.yaml").symlink_to(site.workspace / "linked/real.yaml")
        (site.folder / "extra").mkdir()
        (site.outside / "kept").write_text("kept")
        (site.outside / "kept").chmod(0o644)
        site.state.mkdir(mode=0o700)
        (site.state / "token").write_text("the-bearer-token")
        site.define(
            shell_like("reader", sandbox="read-only"),
            shell_like("rooted", sandbox="workspace-write", writableRoots=["../extra", "planted"]),
            shell_like("offline", sandbox="danger-full-access", network=False),
            shell_like("online", sandbox="workspace-write"),
            shells={"bash": {"graceMs": 200}},
            credentialsFile="../workspace/secrets.env",
        )
        yield site


@pytest.fixture(scope="module")
def client(site):
    inside = [site.workspace / name for name in ("tools.yaml", "etc/deep/tools.yaml", "tools.d")]
    return site.serve(*(f"--config={path}" for path in [site.config.parent, *inside]), capabilities=CAN_ASK)


@pytest.fixture
def bash(client):
    return lambda command, **arguments: client.call("bash", command=command, **arguments)


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


def connect_to(listener):
    return f"exec 3<>/dev/tcp/127.0.0.1/{listener.getsockname()[1]}"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_runs_as_the_server_s_user(site, bash):
    assert int(bash("id -u").text) == (NOBODY if isinstance(site, UnprivilegedProject) else os.geteuid())


def test_writes_renames_and_deletes_in_the_workspace(site, bash):
    reply = bash("mkdir -p made/sub && echo hello >made/sub/a && mv made/sub/a made/b && rmdir made/sub")
    assert (reply.code, reply.notes) == (None, "")
    assert contents(site.workspace / "made") == {site.workspace / "made/b": b"hello\n"}


def test_reads_are_not_confined(bash):
    assert bash("cat ../outside/kept").text == "kept"


@pytest.mark.parametrize(
    "command",
    [
        "echo x >../outside/new",
        "echo x >>../outside/kept",
        "rm -f ../outside/kept",
        "chmod 600 ../outside/kept",
        "ln -s ../outside to-folder && echo x >to-folder/new",
        "ln -s ../outside/kept to-file && echo x >to-file",
        "echo x >leaving && mv leaving ../outside/new",
        "mv ../outside/kept taken",
        "mv ../workspace ../outside/workspace",
    ],
)
def test_cannot_change_anything_outside(site, bash, command):
    reply = bash(command)
    assert reply.code == "PROCESS_EXIT"
    assert DENIED in reply.text
    assert contents(site.outside) == {site.outside / "kept": b"kept"}
    assert stat.S_IMODE((site.outside / "kept").stat().st_mode) == 0o644


def test_a_hard_link_does_not_bring_a_file_inside(site, bash):
    assert bash("ln ../outside/kept alias && echo x >alias").code == "PROCESS_EXIT"
    assert (site.outside / "kept").read_text() == "kept"


def test_workdir_does_not_move_the_sandbox(site, bash):
    reply = bash(f"pwd; echo x >'{site.workspace}/from-afar'; echo x >new", workdir=str(site.outside))
    assert f"[stdout]\n{site.outside}\n" in reply.text
    assert DENIED in reply.text
    assert (site.workspace / "from-afar").exists()
    assert not (site.outside / "new").exists()


def test_a_denial_is_marked_even_when_the_command_succeeds(bash):
    reply = bash("touch ../outside/new; true")
    assert reply.code is None
    assert reply.notes.count(DENIED) == 1


def test_another_failure_says_in_one_line_what_was_in_force_and_how_to_widen_it(bash):
    reply = bash("cat absent")
    (line,) = (line for line in reply.text.splitlines() if "[sandbox" in line)
    assert line.startswith("[sandbox: this ran under workspace-write mode: writes only in the workspace")
    assert all(word in line for word in ("no network", "hidden", "sandbox_permissions", "writableRoots"))


def test_a_failure_that_shows_no_sign_of_the_sandbox_gets_no_advice(bash):
    assert "[sandbox" not in bash("echo 2 is not 3; exit 1").text


def test_read_only_cannot_write_the_workspace(site, client):
    reply = client.call("reader", command='echo x >"$TMPDIR/a" && cat "$TMPDIR/a" && echo x >by-reader')
    assert "[stdout]\nx\n" in reply.text
    assert "[sandbox: file access denied under read-only mode]" in reply.text
    assert not (site.workspace / "by-reader").exists()


def test_a_writable_root_is_open_to_its_own_tool_only(site, client, bash):
    assert client.call("rooted", command="echo x >../extra/by-rooted").code is None
    assert bash("echo x >../extra/by-bash").code == "PROCESS_EXIT"
    assert os.listdir(site.folder / "extra") == ["by-rooted"]


def test_a_symlink_planted_at_a_writable_root_opens_nothing(site, client, bash):
    assert bash("ln -s ../outside planted").code is None
    assert DENIED in client.call("rooted", command="echo x >planted/new").text
    assert not (site.outside / "new").exists()


def test_clean_up_survives_locked_folders_and_follows_no_symlink(project_class, tmp_path):
    with project_class(tmp_path) as site:
        kept = site.outside / "kept"
        kept.touch(0o644)
        site.define(shells={"bash": {}})
        client = site.serve()
        command = f"cd $TMPDIR; mkdir -p shut/in fixed; touch shut/in/a; ln -s '{kept}' fixed/link"
        assert client.call("bash", command=f"{command}; chmod 0 shut; chmod 500 fixed").code is None
        client.close()
        assert stat.S_IMODE(kept.stat().st_mode) == 0o644
        assert [*site.temp.iterdir(), *site.state.glob("temp/*")] == []


@pytest.mark.parametrize("name", ["bash", "offline"])
def test_cannot_reach_a_loopback_listener(client, listener, name):
    assert client.call("online", command=connect_to(listener)).code is None
    assert client.call(name, command=connect_to(listener)).code == "PROCESS_EXIT"


def test_cutting_the_network_alone_leaves_writes_free_except_to_definitions(site, client):
    before = site.config.read_bytes()
    assert client.call("offline", command="echo x >../by-offline").code is None
    assert client.call("offline", command=f"echo '#' >>'{site.config}'").code == "PROCESS_EXIT"
    assert (site.folder / "by-offline").exists()
    assert site.config.read_bytes() == before


@pytest.mark.parametrize("file", GUARDED)
@pytest.mark.parametrize(
    "command",
    ["echo '#' >>{}", "rm -f {}", "mv {} moved", "echo '#' >draft; mv -f draft {}", "ln {} twin && echo '#' >>twin"],
)
def test_cannot_change_a_definitions_or_credentials_file(site, bash, file, command):
    before = (site.workspace / file).read_bytes()
    assert bash(command.format(file)).code == "PROCESS_EXIT"
    assert (site.workspace / file).read_bytes() == before


@pytest.mark.parametrize("folder", ["etc", "etc/deep", "tools.d", "linked"])
def test_cannot_rename_a_folder_above_a_definitions_file(site, bash, folder):
    assert DENIED in bash(f"mv {folder} {folder}.old").text
    assert not (site.workspace / f"{folder}.old").exists()


def test_files_beside_a_definitions_file_stay_writable(site, bash):
    assert bash("echo x >etc/deep/notes && mv etc/deep/notes notes").code is None
    assert (site.workspace / "notes").read_text() == "x\n"


def test_cannot_add_a_file_to_a_config_folder(site, bash):
    assert DENIED in bash(f"echo '{json.dumps({'tools': []})}' >tools.d/second.json").text
    assert os.listdir(site.workspace / "tools.d") == ["first.yaml"]


@pytest.mark.parametrize("name", ["bash", "reader", "offline"])
def test_cannot_read_the_token_or_write_the_state(site, client, name):
    reply = client.call(name, command=f"cat '{site.state}/token'; mkdir '{site.state}/planted'")
    assert reply.code == "PROCESS_EXIT"
    assert "the-bearer-token" not in reply.text
    assert not (site.state / "planted").exists()


def test_cannot_signal_the_server(site, bash):
    assert bash(f"kill -0 {server_process(site).pid}").code == "PROCESS_EXIT"


@linux_only
def test_has_no_capabilities_even_as_root(bash):
    assert bash("grep -E 'CapEff|CapPrm|NoNewPrivs' /proc/self/status | cut -f2").text.split() == [*["0" * 16] * 2, "1"]


@linux_only
def test_inherits_no_descriptor(bash):
    listing = bash("cd /proc; readlink $$/fd/* 1/fd/* 2>&-; true").text.split()
    assert listing
    assert [target for target in listing if target.startswith("/") and target != "/dev/null"] == []


def test_an_escalation_runs_only_after_approval_and_only_once(site, client, bash, listener):
    made = site.folder / "escalated"
    command = f"echo x >>'{made}'; {connect_to(listener)}"
    arguments = {"command": command, "sandbox_permissions": "danger-full-access", "justification": "To publish it"}

    refused = Question(client, "bash", **arguments)
    assert "To publish it" in refused.text
    assert "sandbox: danger-full-access, network on" in refused.text
    assert refused.answer(approve=False).code == "APPROVAL_REJECTED"

    approved = Question(client, "bash", **arguments)
    assert not made.exists()
    assert approved.answer(approve=True).code is None

    assert Question(client, "bash", **arguments).answer(approve=False).code == "APPROVAL_REJECTED"
    assert DENIED in bash(command).text
    assert made.read_text() == "x\n"


@pytest.mark.parametrize(
    "arguments",
    [
        {"sandbox_permissions": "danger-full-access"},
        {"sandbox_permissions": "danger-full-access", "justification": " "},
        {"sandbox_permissions": "anything", "justification": "It is no mode"},
    ],
)
def test_an_escalation_must_be_wider_and_justified(bash, arguments):
    assert bash("true", **arguments).code == "INVALID_ARGUMENT"


@pytest.mark.parametrize(
    "arguments",
    [
        {"sandbox_permissions": ""},
        {"sandbox_permissions": "", "justification": ""},
        {"sandbox_permissions": "workspace-write"},
        {"sandbox_permissions": "workspace-write", "justification": "It is no wider"},
        {"timeoutMs": 0},
    ],
)
def test_arguments_that_ask_for_nothing_are_taken_and_widen_nothing(bash, arguments):
    assert DENIED in bash("sleep 0.05; touch ../outside/new", **arguments).text


def test_a_stopped_command_gets_its_grace_period(site, client, bash):
    command = "trap 'echo done >tidied; exit' TERM; touch trapping; sleep 600 & wait"
    request = client.start_call("online", {"command": command})
    eventually((site.workspace / "trapping").exists)
    client.cancel(request)
    eventually((site.workspace / "tidied").exists)


@linux_only
def test_a_crash_is_reported_as_a_shell_would(bash):
    assert bash("kill -SEGV $$").run["exitCode"] == 128 + signal.SIGSEGV


def stubborn_tree(ready, then="sleep 600"):
    """A command whose grandchild leaves the session, loses its parent and its environment, and ignores TERM."""
    source = f"import os, time; os.setsid(); open({ready!r}, 'w'); time.sleep(600)"
    return f"trap '' TERM; (env -i '{sys.executable}' -IS -c \"{source}\" &); {then}"


def processes_of_call(site, ready):
    eventually((site.workspace / ready).exists, ready)
    found = [each for each in server_process(site).children(recursive=True) if ready in " ".join(each.cmdline())]
    assert any("-IS" in each.cmdline() for each in found)
    return found


@linux_only
def test_nothing_outlives_a_timeout(site, client):
    request = client.start_call("bash", {"command": stubborn_tree("timing-out"), "timeoutMs": 2500})
    processes = processes_of_call(site, "timing-out")
    assert client.result(request).code == "TIMED_OUT"
    assert not any(is_alive(each.pid) for each in processes)
    assert os.listdir(site.temp) == []


@linux_only
def test_a_daemon_does_not_outlive_its_call(site, client):
    command = stubborn_tree("daemon", then="until [ -e daemon.go ]; do sleep 0.02; done")
    request = client.start_call("bash", {"command": command})
    processes = processes_of_call(site, "daemon")
    (site.workspace / "daemon.go").touch()
    assert "left running were stopped" in client.result(request).notes
    assert not any(is_alive(each.pid) for each in processes)


@linux_only
def test_nothing_outlives_a_killed_server(project_class, tmp_path):
    with project_class(tmp_path) as site:
        site.define(shells={"bash": {}})
        site.serve().call("bash", command=stubborn_tree("orphaned"), run_in_background=True)
        processes = processes_of_call(site, "orphaned")
        server_process(site).kill()
        eventually(lambda: not any(is_alive(each.pid) for each in processes), "the sandbox to empty")
