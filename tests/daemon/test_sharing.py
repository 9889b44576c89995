"""What clients of one daemon have in common, and what they don't."""

import hashlib
import json
import os
import stat
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.programs import need_bubblewrap
from tests.support.project import gated_tool, python_tool
from tests.support.raw_client import MODERN
from tests.support.waiting import eventually, is_alive

REPORT = """
import hashlib
token = hashlib.sha256(os.environ["TOKEN"].encode()).hexdigest()
print(json.dumps({"cwd": os.getcwd(), "umask": os.umask(0), "token": token, "environ": dict(os.environ)}))
"""


def test_a_job_outlives_its_client_and_the_next_ones_read_and_kill_it(project):
    project.define(gated_tool(background="always"))
    first, second = project.serve(), project.serve(revision=MODERN)
    job_id = first.call("probe").job_id
    pid = project.started()
    assert job_id in second.call("job_list").text
    for client in first, second:
        client.close()
        assert (client.process.returncode, client.log) == (0, "")
    assert is_alive(pid)
    (server,) = project.json("status")
    assert (server["transport"], server["clients"], server["jobs"][0]["id"]) == ("shared", 0, job_id)

    third = project.serve()
    assert third.call("job_output", job_id=job_id).text.strip() == "started"
    assert third.call("job_kill", job_id=job_id).code == "ABORTED"
    assert not is_alive(pid)


def test_a_job_that_ended_with_nobody_there_can_still_be_read(project):
    project.define(gated_tool(background="always", after="print('done')"))
    first = project.serve()
    job_id = first.call("probe").job_id
    first.close()
    project.let_go()
    eventually(lambda: project.json("daemon", "status")[0]["jobs"] == 0)
    assert project.serve().call("job_output", job_id=job_id).text.split() == ["started", "done"]


@pytest.mark.posix
def test_a_confined_program_cannot_reach_the_socket(project):
    need_bubblewrap()
    assert project.run("daemon", "start").returncode == 0
    (socket,) = Path(os.environ["CUSTOMTOOLS_STATE"]).glob("daemon/*.sock")
    knock = f"""
        import socket
        os.chdir({str(socket.parent)!r})
        socket.socket(socket.AF_UNIX).connect({socket.name!r})
    """
    reader = python_tool(knock, "reader", sandbox="read-only")
    writer = python_tool(knock, "writer", sandbox="workspace-write")
    project.define(python_tool(knock, "free"), reader, writer)
    client = project.serve()
    assert client.call("free").code is None
    for confined in client.call("reader"), client.call("writer"):
        assert confined.code == "PROCESS_EXIT"
        assert "FileNotFoundError" in json.dumps(confined)


def test_jobs_stay_with_their_workspace_and_definitions(project):
    project.define(gated_tool(background="always"))
    job_id = project.serve().call("probe").job_id
    other_file = project.config.with_name("other.yaml")
    other_file.write_bytes(project.config.read_bytes())
    for other in project.serve("--workspace", "../config"), project.serve("--config", "../config/other.yaml"):
        assert other.call("job_kill", job_id=job_id).code == "INVALID_ARGUMENT"
    clients = {daemon["workspace"]: daemon["clients"] for daemon in project.json("daemon", "status")}
    assert clients == {str(project.workspace): 2, str(project.config.parent): 1}


@pytest.mark.posix
def test_a_workspace_has_one_daemon_however_it_is_named(project):
    project.define(python_tool("pass"))
    (project.folder / "link").symlink_to(project.workspace)
    clients = [
        project.serve(),
        project.serve("--workspace", "link", cwd=project.folder),
        project.serve("--workspace", "config", "--workspace=workspace/", cwd=project.folder),
    ]
    assert [daemon["clients"] for daemon in project.json("daemon", "status")] == [3]
    assert {client.log for client in clients} == {""}
    assert "No daemon is running for" in project.run("daemon", "stop", "--workspace", "..").stderr
    assert "Stopped daemon" in project.run("daemon", "stop", "--workspace", "../link").stderr


def test_a_client_that_has_no_workspace_yet_serves_alone(project):
    project.define(python_tool("pass"))
    home = os.environ["HOME"]
    before = project.serve(cwd=home)
    assert project.json("daemon", "status") == []
    project.serve("--workspace", home)
    for client in before, project.serve(cwd=home):
        assert client.call("probe").code is None
        eventually(lambda client=client: "serving alone, because this folder is too wide" in client.log)


@pytest.mark.posix
@pytest.mark.parametrize("launcher", ["exec nice -n 15", "ulimit -n 256; exec", "ulimit -St 900; exec"])
def test_each_client_has_its_own_limits_and_priority(project, launcher):
    source = "from resource import *; print(os.nice(0), getrlimit(RLIMIT_NOFILE)[1], getrlimit(RLIMIT_CPU))"
    project.define(python_tool(source))
    plain = project.serve_command
    project.serve_command = ["sh", "-c", f'{launcher} "$@"', "sh", *plain]
    limited = project.serve()
    project.serve_command = plain
    usual = project.serve(alone=True).call("probe").text
    assert limited.call("probe").text != usual
    assert project.serve().call("probe").text == usual
    assert [daemon["clients"] for daemon in project.json("daemon", "status")] == [1, 1]


@pytest.mark.skipif(sys.platform != "linux", reason="macOS caps the limit in its own way")
def test_a_lower_soft_limit_on_open_files_parts_no_clients_and_binds_no_other(project):
    project.define(python_tool("import resource; print(resource.getrlimit(resource.RLIMIT_NOFILE)[0])"))
    plain = project.serve_command
    project.serve_command = ["sh", "-c", 'ulimit -Sn 256; exec "$@"', "sh", *plain]
    project.serve()
    project.serve_command = plain
    usual = min(int(project.serve(alone=True).call("probe").text), 1 << 20)
    assert int(project.serve().call("probe").text) >= usual
    assert [daemon["clients"] for daemon in project.json("daemon", "status")] == [2]


BUS_KEYRING = """
import os, keyring.backend

class Keyring(keyring.backend.KeyringBackend):
    priority = 1
    set_password = None

    def get_password(self, service, name):
        return os.environ["DBUS_SESSION_BUS_ADDRESS"]
"""


def test_the_keyring_is_the_one_on_each_clients_own_bus(project):
    (project.folder / "bus_keyring.py").write_text(BUS_KEYRING)
    env = {"PYTHONPATH": str(project.folder), "PYTHON_KEYRING_BACKEND": "bus_keyring.Keyring"}
    project.define(python_tool("print(os.environ['KEY'][-1], end='')", credentials=[{"ref": "KEY", "env": "KEY"}]))
    for name in "ab":
        client = project.serve(env=env | {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={project.folder / name}"})
        assert client.call("probe").text == name


def test_twenty_that_start_together_make_one_daemon_a_workspace_and_see_only_their_own(project):
    credentials = [{"ref": "TOKEN", "env": "TOKEN"}]
    project.define(python_tool(REPORT, credentials=credentials, concurrency="parallel"))
    clients = []
    for number in range(20):
        folder = project.folder / f"workspace-{number // 10}"
        folder.mkdir(exist_ok=True)
        env = {"TOKEN": f"madeup-token-{number:02}", f"ONLY_{number}": f"mine-{number}"}
        umask = {} if sys.platform == "win32" else {"umask": number}
        clients.append(project.launch(cwd=folder, env=env, **umask))

    def visit(client):
        client.open()
        return [client.result(each).text for each in [client.start_call("probe") for _ in range(2)]]

    with ThreadPoolExecutor(len(clients)) as pool:
        reports = list(pool.map(visit, clients))
    for number, texts in enumerate(reports):
        for text in texts:
            report = json.loads(text)
            assert report["cwd"] == str(project.folder / f"workspace-{number // 10}")
            assert report["token"] == hashlib.sha256(b"madeup-token-%02d" % number).hexdigest()
            assert [name for name in report["environ"] if name.startswith("ONLY_")] == [f"ONLY_{number}"]
            assert report["umask"] == number or sys.platform == "win32"
            assert "madeup-token" not in text
    daemons = project.json("daemon", "status")
    assert ([daemon["clients"] for daemon in daemons], {client.log for client in clients}) == ([10, 10], {""})
    assert {process.pid for process in project.daemon_processes()} == {daemon["pid"] for daemon in daemons}
    for process in project.daemon_processes():
        assert not [name for name in process.environ() if name.startswith(("ONLY_", "TOKEN"))]


def test_a_broken_file_is_its_own_clients_trouble(project):
    project.define(python_tool("print('hi', end='')"))
    broken = project.config.with_name("broken.yaml")
    broken.write_text("tools: [")
    sound, troubled = project.serve(), project.serve("--config", broken)
    eventually(lambda: "broken.yaml:1:9: SYNTAX_ERROR" in troubled.log)
    assert (sound.call("probe").text, sound.log) == ("hi", "")


def test_every_client_hears_of_a_save(project):
    project.define(python_tool("pass"))
    clients = [project.serve(), project.serve(), project.serve(revision=MODERN)]
    clients[-1].listen()
    project.define(python_tool("pass"), python_tool("pass", "new"))
    for client in clients:
        eventually(lambda client=client: client.heard("notifications/tools/list_changed"))
        assert "new" in client.tools()


def test_a_new_client_gets_the_files_as_they_are(project):
    project.define(python_tool("pass"))
    project.serve().close()
    project.save("tools: [")
    assert "probe" not in project.serve().tools()
    project.define(python_tool("pass", "new"))
    assert "new" in project.serve().tools()


def test_a_command_line_that_is_wrong_is_refused_as_it_is_without_the_daemon(project):
    for arguments in ["--config", "missing.yaml"], ["--workspace", "missing"], ["--nonsense"], ["--no-auth"]:
        alone, shared = project.run("serve", *arguments), project.run("serve", "--shared", *arguments)
        assert (shared.returncode, shared.stderr) == (alone.returncode, alone.stderr)
        assert shared.returncode != 0
    assert len(project.json("daemon", "status")) == 1


@pytest.mark.posix
def test_the_socket_is_its_owners_alone_however_deep_it_lies(project):
    project.define(python_tool("pass"))
    env = {"CUSTOMTOOLS_STATE": str(project.folder / ("deep" * 30))}
    project.callback(project.run, "daemon", "stop", env=env)
    client = project.serve(env=env, umask=0)
    (socket,) = Path(env["CUSTOMTOOLS_STATE"]).glob("daemon/*.sock")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (socket, socket.parent)] == [0o600, 0o700]
    assert (client.call("probe").code, client.log) == (None, "")


@pytest.mark.posix
def test_a_front_finds_the_daemon_in_the_usual_folder_without_slow_imports(project, monkeypatch):
    project.define(python_tool("pass"))
    monkeypatch.delenv("CUSTOMTOOLS_STATE")
    for env in {}, {"XDG_STATE_HOME": os.path.join(os.environ["HOME"], "elsewhere")}:
        project.callback(project.run, "daemon", "stop", env=env)
        assert project.run("daemon", "start", env=env).returncode == 0
        client = project.serve(env=env | {"PYTHONPROFILEIMPORTTIME": "1"})
        client.close()
        imported = {line.rpartition("|")[2].strip() for line in client.log.splitlines()}
        assert "customtools_mcp.daemon.front" in imported
        assert not imported & {"subprocess", "click", "json", "socket"}
