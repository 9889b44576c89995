"""Whatever befalls one workspace's daemon, a client in another doesn't notice."""

import os
import subprocess
import sys

import pytest

from tests.support.programs import missing, need, need_bubblewrap
from tests.support.project import gated_tool, python_tool
from tests.support.waiting import eventually, is_alive

FLOOD = """
open("flooding", "w").close()
while True:
    print("line " * 1000)
"""
# At a line on stdin, it covers a folder with a FUSE mount that nobody answers for.
STALLER = """
import ctypes, os, sys
device = os.open("/dev/fuse", os.O_RDWR)
print("ready", flush=True)
sys.stdin.readline()
options = b"fd=%d,rootmode=40000,user_id=0,group_id=0" % device
print(ctypes.CDLL(None).mount(b"stalled", sys.argv[1].encode(), b"fuse", 0, options), flush=True)
sys.stdin.read()
"""


class Neighbours:
    """A client in the project's workspace, which meets trouble, and one with a job in another."""

    def __init__(self, project, *tools):
        self.project = project
        self.folder = project.folder / "elsewhere"
        self.folder.mkdir()
        quick = python_tool("print('hi', end='')")
        project.define(quick, python_tool(FLOOD, "flood"), gated_tool("job", background="always"), *tools)
        own = project.workspace / "tools.yaml"
        own.write_bytes(project.config.read_bytes())
        self.troubled = project.serve("--config", own)
        assert self.troubled.call("probe").text == "hi"
        self.daemon = project.server_of(self.troubled)
        self.other = project.serve(cwd=self.folder)
        self.job_id = self.other.call("job").job_id

    def assert_nothing_is_noticed(self, tool="probe"):
        for client in self.other, self.project.serve(cwd=self.folder):
            assert client.call(tool).text == "hi"
            assert "running" in client.call("job_list").text
            assert self.job_id in client.call("job_list").text
            assert client.log == ""


def test_a_flood(project):
    neighbours = Neighbours(project)
    neighbours.troubled.start_call("flood")
    eventually((project.workspace / "flooding").exists)
    neighbours.assert_nothing_is_noticed()


@pytest.mark.posix
def test_a_suspended_daemon(project):
    neighbours = Neighbours(project)
    neighbours.daemon.suspend()
    project.callback(neighbours.daemon.resume)
    neighbours.assert_nothing_is_noticed()


@pytest.mark.parametrize("how", ["stop", "kill"])
def test_a_daemon_that_is_ended(project, how):
    neighbours = Neighbours(project)
    if how == "stop":
        assert project.run("daemon", "stop", "--workspace", ".").returncode == 0
    else:
        neighbours.daemon.kill()
    assert neighbours.troubled.process.wait(20) == 1
    neighbours.assert_nothing_is_noticed()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has namespaces")
def test_a_stalled_mount(project):
    need_bubblewrap()
    argv = [need("unshare"), "--map-root-user", "--mount", sys.executable, "-c", STALLER, project.workspace]
    staller = project.enter_context(subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0))
    if not staller.stdout.readline():
        missing("FUSE in a namespace of the test's own")
    inside = [need("nsenter"), f"--target={staller.pid}", "--user", "--mount", "--preserve-credentials", "--wd=."]
    project.serve_command[:0] = inside
    neighbours = Neighbours(project, python_tool("print('hi', end='')", "confined", sandbox="workspace-write"))
    project.callback(staller.kill)  # That lets go of whoever waits for the mount.
    staller.stdin.write(b"\n")
    assert staller.stdout.readline() == b"0\n"

    stalled = neighbours.troubled.start_call("probe")
    neighbours.assert_nothing_is_noticed()
    neighbours.assert_nothing_is_noticed("confined")
    assert not neighbours.troubled.has_reply(stalled)

    assert project.run("daemon", "stop", "--workspace", os.curdir).returncode == 0
    assert not is_alive(neighbours.daemon.pid)
    neighbours.assert_nothing_is_noticed()
