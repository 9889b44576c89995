"""A stop still stops when the server is short of something, suspended or killed."""

import sys
import time

import psutil
import pytest

from tests.process.family import MEMBERS, start_family
from tests.support.project import bash_tool, gated_tool
from tests.support.waiting import eventually, is_alive

pytestmark = pytest.mark.posix

IN_THE_GROUP = slice(0, 3)
NO_TRIPWIRE = "import fcntl\nfcntl.F_SETSIG = -1"  # As on macOS.


def raising(name, error):
    return f"import psutil\ndef fail(*_):\n    raise {error}\npsutil.{name} = fail"


def guardian_of(client):
    for child in psutil.Process(client.process.pid).children():
        if is_alive(child.pid) and any(word.endswith("guardian.py") for word in child.cmdline()):
            return child
    return None


def time_out_a_crowd(project, **options):
    command = "trap '' TERM; echo $$ >> pids; exec sleep 300"
    project.define(bash_tool(command, timeoutMs=1500, graceMs=100, concurrency="parallel"), maxConcurrent=32)
    client = project.serve(**options)
    (project.workspace / "armed").touch()
    requests = [client.start_call("probe") for _ in range(32)]
    codes = {client.result(request).code for request in requests}
    pids = [int(pid) for pid in (project.workspace / "pids").read_text().split()]
    assert "TIMED_OUT" in codes
    assert codes <= {"TIMED_OUT", "SPAWN_FAILED"}, client.log
    assert not any(map(is_alive, pids))


def test_timeouts_stop_their_programs_when_descriptors_have_run_out(project):
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))"
    time_out_a_crowd(project, env=project.patched(limit))


def test_timeouts_stop_their_programs_when_threads_have_run_out(project):
    """`ulimit -u` doesn't bind root, so this stands in for it. Without pidfds, exits want a thread too."""
    source = """
import os, sys, threading
vars(os).pop("pidfd_open", None)
start, allowed = threading.Thread.start, [2]
def limited(thread):
    if "customtools_mcp/process" in sys._getframe(1).f_code.co_filename or os.path.exists("pids"):
        if not allowed[0]:
            raise RuntimeError("can't start new thread")
        allowed[0] -= 1
    start(thread)
threading.Thread.start = limited
"""
    time_out_a_crowd(project, env=project.patched(source))


@pytest.mark.parametrize(
    ("fault", "stopped"),
    [
        (raising("pids", "SystemError"), ["plain", "deaf", "orphan"]),
        (raising("Process.environ", "SystemError"), ["plain", "deaf", "orphan", "session"]),
        (raising("Process.status", "OSError(24, 'Too many open files')"), MEMBERS),
    ],
    ids=["listing", "environment", "status"],
)
def test_a_search_that_fails_costs_only_what_it_alone_would_find(project, fault, stopped):
    client, request, pids = start_family(project, env=project.patched(fault))
    try:
        client.cancel(request)
        eventually(lambda: not any(is_alive(pids[MEMBERS.index(name)]) for name in stopped))
    finally:
        for pid in filter(is_alive, pids):
            psutil.Process(pid).kill()


def test_a_program_that_ended_well_while_the_server_was_suspended_has_succeeded(project):
    project.define(gated_tool(timeoutMs=3000, after="print('done')"))
    client = project.serve()
    request, pid = client.start_call("probe"), project.started()
    deadline = time.monotonic() + 3
    server = psutil.Process(client.process.pid)
    server.suspend()
    try:
        project.let_go()
        eventually(lambda: not is_alive(pid) and time.monotonic() > deadline)
    finally:
        server.resume()
    reply = client.result(request)
    assert (reply.code, reply.text) == (None, "started\ndone\n")


def test_killing_the_server_leaves_no_descendant_that_can_be_traced(project):
    client, _, pids = start_family(project)
    guardian = guardian_of(client)
    untraceable = pids.pop(MEMBERS.index("session"))  # It left the session and emptied its environment.
    client.process.kill()
    try:
        eventually(lambda: not any(map(is_alive, [*pids, guardian.pid])))
    finally:
        psutil.Process(untraceable).kill()


def test_a_killed_guardian_is_replaced_without_waiting_for_a_call(project):
    project.define(gated_tool(background="always"))
    client = project.serve(env=project.patched(NO_TRIPWIRE))
    client.call("probe")
    pid, first = project.started(), guardian_of(client)
    first.kill()
    eventually(lambda: guardian_of(client) not in (None, first))
    client.call("job_list")
    client.process.kill()
    eventually(lambda: not is_alive(pid))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can do this by itself")
def test_killing_the_server_and_its_guardian_at_once_leaves_nothing_of_the_group(project):
    client, _, pids = start_family(project)
    guardian = guardian_of(client)
    guardian.suspend()
    client.call("job_list")
    client.process.kill()
    guardian.kill()
    try:
        eventually(lambda: not any(map(is_alive, pids[IN_THE_GROUP])))
    finally:
        for pid in pids[3:]:
            psutil.Process(pid).kill()


KILLED_AS_IT_STARTS = """
import os, subprocess, time
start = subprocess.Popen.__init__
def start_and_die(self, argv, **options):
    start(self, argv, **options)
    if "CUSTOMTOOLS_CALL" in (options.get("env") or {}):
        while not os.path.exists("probe.pid"):
            time.sleep(0.01)
        os.kill(os.getpid(), 9)
subprocess.Popen.__init__ = start_and_die
"""


def test_a_program_ends_with_a_server_that_is_killed_before_it_learns_the_programs_id(project):
    orphan = "subprocess.run('sleep 300 & echo $! > orphan.pid', shell=True, env={'PATH': os.environ['PATH']})"
    project.define(gated_tool(before=orphan))
    client = project.serve(env=project.patched(KILLED_AS_IT_STARTS))
    client.start_call("probe")
    pids = [project.started(), project.started("orphan")]
    try:
        assert client.process.wait() == -9
        eventually(lambda: not any(map(is_alive, pids)))
    finally:
        for pid in filter(is_alive, pids):
            psutil.Process(pid).kill()


NO_DEFAULT_PATH = """
import subprocess
start = subprocess.Popen.__init__
def as_on_nixos(self, argv, env=None, **options):
    start(self, argv, env=env if env is None else {"PATH": "/no-such-path", **env}, **options)
subprocess.Popen.__init__ = as_on_nixos
"""


def test_a_kept_child_can_go_on_printing_where_a_shell_has_no_default_path(project):
    child = "until [ -e go ]; do sleep 0.01; done; head -c 1000000 /dev/zero; echo $? > status"
    project.define(bash_tool(f"({child}) &", keepChildren=True))
    client = project.serve(env=project.patched(NO_DEFAULT_PATH))
    assert client.call("probe").code is None
    client.close()
    (project.workspace / "go").touch()
    status = project.workspace / "status"
    assert eventually(lambda: status.exists() and status.read_text()) == "0\n"
