"""However a front or the daemon ends, no program is left behind and nobody else is hurt."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import customtools_mcp
from tests.support.project import gated_tool, python_tool
from tests.support.waiting import eventually, is_alive

IMPATIENT = "from customtools_mcp.daemon import serving\nserving.IDLE_SECONDS = 2\nserving._LOOK_SECONDS = 0.05"


def daemon_pid(project, **options):
    (daemon,) = project.json("daemon", "status", **options)
    return daemon["pid"]


def wait_until_gone(*pids):
    eventually(lambda: not any(map(is_alive, pids)), f"{pids} to end")


@pytest.fixture
def busy(project):
    """A client with a call and a job under way, and their programs' ids."""
    project.define(gated_tool("call"), gated_tool("job", background="always"), python_tool("pass"))
    client = project.serve()
    client.call("job")
    client.start_call("call")
    return client, project.started("call"), project.started("job")


@pytest.mark.parametrize("ending", ["kill", pytest.param("terminate", marks=pytest.mark.posix), "close"])
def test_a_call_ends_with_its_front_and_a_job_does_not(project, busy, ending):
    client, call, job = busy
    other = project.serve()
    getattr(client if ending == "close" else client.process, ending)()
    client.process.wait(20)
    if ending == "kill":
        wait_until_gone(call)
    else:
        assert (client.process.returncode, is_alive(call)) == (0, False)
    assert (is_alive(job), other.call("probe").code, other.log) == (True, None, "")


def test_the_daemon_is_no_descendant_of_the_client_that_started_it(project, busy):
    descendants = psutil.Process().children(recursive=True)
    assert daemon_pid(project) not in [process.pid for process in descendants]


def test_a_killed_daemon_leaves_nothing_and_is_replaced(project, busy):
    client, call, job = busy
    pid = daemon_pid(project)
    family = [process.pid for process in psutil.Process(pid).children(recursive=True)]
    psutil.Process(pid).kill()
    assert client.process.wait(20) == 1
    eventually(lambda: "the daemon has died" in client.log)
    wait_until_gone(call, job, *family)

    assert list(Path(os.environ["CUSTOMTOOLS_STATE"], "daemon").glob("????????.*")), "its address is left"
    assert (project.json("daemon", "status"), project.json("status")) == ([], [])
    successor = project.serve()
    assert (successor.call("probe").code, successor.log) == (None, "")
    assert daemon_pid(project) != pid


def test_stop_ends_it_with_its_programs_and_tells_its_clients(project, busy):
    client, call, job = busy
    pid = daemon_pid(project)
    shown = project.run("status").stdout
    assert f"Daemon {pid}" in shown
    assert "1 client, 1 running job" in shown
    stopped = project.run("daemon", "stop")
    assert (stopped.returncode, f"Stopped daemon {pid}" in stopped.stderr) == (0, True)
    assert (is_alive(call), is_alive(job)) == (False, False)
    assert client.process.wait(20) == 1
    eventually(lambda: "the daemon was stopped" in client.log)
    wait_until_gone(pid)
    assert "No daemon is running" in project.run("daemon", "stop").stderr
    assert Path(os.environ["CUSTOMTOOLS_STATE"], "daemon", "daemon.log").read_text() == ""


def test_it_exits_when_it_has_had_no_client_and_no_running_job_for_long(project):
    project.define(gated_tool(background="always"))
    client = project.serve(env=project.patched(IMPATIENT))
    client.call("probe")
    job = project.started()
    client.close()
    pid = daemon_pid(project)
    assert is_alive(job)
    project.let_go()
    wait_until_gone(job, pid)


def test_it_exits_when_its_workspace_is_gone(project):
    project.define(python_tool("pass"))
    gone = project.folder / "worktree"
    gone.mkdir()
    project.serve(cwd=gone).close()
    pid = daemon_pid(project)
    gone.rmdir()
    wait_until_gone(pid)


def test_after_an_upgrade_new_clients_get_a_new_daemon_and_the_old_one_finishes_its_work(project):
    project.define(python_tool("pass"), gated_tool("dev", background="always", concurrency="exclusive"))
    copy = project.folder / "customtools_mcp"
    shutil.copytree(Path(customtools_mcp.__file__).parent, copy, copy_function=shutil.copyfile)
    env = project.patched("")
    old = project.serve(env=env)
    job_id = old.call("dev").job_id
    old_pid = daemon_pid(project)
    with open(copy / "__init__.py", "a") as file:
        file.write('__version__ = "99.0"\n')

    new = project.launch(env=env)
    assert new.open()["serverInfo"]["version"] == "99.0"
    assert (len(project.json("daemon", "status")), old.call("probe").code) == (2, None)
    old.close()
    refused = new.call("dev")
    assert refused.code == "BUSY"
    assert f"`customtools-mcp jobs kill {job_id}`" in json.dumps(refused)
    project.let_go("dev")
    wait_until_gone(old_pid)
    assert (new.call("probe").code, new.log) == (None, "")


@pytest.mark.posix
def test_a_front_serves_alone_when_the_daemon_does_not_answer(project):
    project.define(python_tool("pass"))
    env = project.patched(
        "from customtools_mcp.daemon import front\nimport sys\n"
        "if '--trust-edits' in sys.orig_argv: front.PATIENCE_SECONDS = 0.1"
    )
    patient = project.serve(env=env)
    pid = daemon_pid(project)
    os.kill(pid, signal.SIGSTOP)
    try:
        impatient = project.serve("--trust-edits", env=env)
    finally:
        os.kill(pid, signal.SIGCONT)
    assert (impatient.call("probe").code, patient.call("probe").code) == (None, None)
    assert "serving alone, because the daemon does not answer" in impatient.log


@pytest.mark.posix
def test_fronts_end_and_stop_works_while_the_daemon_is_suspended(project, busy):
    first, call, job = busy
    second = project.serve()
    pid = daemon_pid(project)
    os.kill(pid, signal.SIGSTOP)
    first.process.stdin.close()
    second.process.terminate()
    assert f"Daemon {pid} of {project.workspace} does not answer" in project.run("daemon", "status").stdout
    for client in first, second:
        assert client.process.wait(20) == 1
        eventually(lambda client=client: "the daemon does not answer" in client.log)
    stopped = project.run("daemon", "stop")
    assert (stopped.returncode, f"Stopped daemon {pid}" in stopped.stderr) == (0, True)
    wait_until_gone(pid, call, job)


def test_a_daemon_that_names_no_workspace_is_shown_and_stopped(project):
    """So greets that of 0.2.0."""
    source = """
from customtools_mcp.daemon.serving import Daemon
greet = Daemon._greeting
Daemon._greeting = lambda self: {key: fact for key, fact in greet(self).items() if key != "workspace"}
"""
    assert project.run("daemon", "start", env=project.patched(source)).returncode == 0
    eventually(lambda: project.json("daemon", "status")[0]["answers"], "it to have loaded")
    pid = daemon_pid(project)
    assert f"Daemon {pid}, version" in project.run("status").stdout
    assert f"Stopped daemon {pid}, which had" in project.run("daemon", "stop").stderr
    wait_until_gone(pid)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has namespaces")
def test_a_front_in_another_namespace_gets_a_daemon_in_its_own(project):
    unshare = ["unshare", "--user", "--map-current-user", "--net"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("this system allows no new namespace")
    project.define(python_tool("print(os.readlink('/proc/self/ns/net'), end='')"))
    outside = project.serve()
    project.serve_command[:0] = unshare
    inside = project.serve()
    for client in outside, inside:
        assert client.call("probe").text == os.readlink(f"/proc/{client.process.pid}/ns/net")
    assert len(project.json("daemon", "status")) == 2
