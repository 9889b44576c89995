"""No save, state file, pipe or unread stream ends or freezes a server."""

import json
import os
import subprocess
import threading
from pathlib import Path

import psutil
import pytest

from tests.support.project import python_tool
from tests.support.waiting import eventually

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
# Bugs of ours that nobody has found yet, which a tool's name brings out.
BUGS = """
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.server import tool_listing

following, listed = Snapshot.following, tool_listing.listed

def faulty_following(self, contents, *used):
    if any(b"unreadable" in content for content in contents.values()):
        raise TypeError("a bug with madeup-secret-1234 in it")
    return following(self, contents, *used)

def faulty_listed(tool):
    if tool.name == "unlistable":
        raise TypeError("a bug in listing")
    return listed(tool)

Snapshot.following, tool_listing.listed = faulty_following, faulty_listed
"""


class Unattended:
    """A client that reads its server's output only when told to, and its stderr never."""

    def __init__(self, project):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self.process = subprocess.Popen(
            project.serve_command, cwd=project.workspace, env=project.environment(), **pipes
        )
        project.enter_context(self.process)
        project.callback(self.process.kill)
        self.request("initialize", HELLO)

    def send(self, request_id, method, params):
        message = {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params}
        self.process.stdin.write(json.dumps(message).encode() + b"\n")
        self.process.stdin.flush()

    def replies(self):
        return (message for message in map(json.loads, self.process.stdout) if "id" in message)

    def request(self, method, params):
        self.send(0, method, params)
        return next(self.replies())["result"]


def test_a_fault_in_taking_in_a_save_leaves_the_tools_as_they_were(project):
    secret = {"credentials": [{"ref": "ACME", "env": "ACME"}]}
    good = python_tool("print('hi', end='')", **secret)
    project.define(good)
    client = project.serve(env=project.patched(BUGS) | {"ACME": "madeup-secret-1234"})
    assert client.call("probe").text == "hi"

    project.define(good, python_tool("pass", "unreadable"))
    eventually(lambda: "TypeError: a bug with" in client.log)
    assert "madeup-secret" not in client.log
    assert client.call("probe").text == "hi"

    project.define(good, python_tool("pass", "unlistable"), python_tool("pass", "sound"))
    eventually(lambda: "sound" in client.tools())
    assert "unlistable" not in client.tools()
    eventually(lambda: "unlistable is left out" in client.log)


@pytest.mark.parametrize("name", ["unreadable", "unlistable"])
def test_a_fault_in_the_files_at_launch_is_outlived(project, name):
    project.define(python_tool("pass", name))
    client = project.serve(env=project.patched(BUGS))
    assert name not in client.tools()
    eventually(lambda: "TypeError: a bug" in client.log)
    project.define(python_tool("pass"))
    eventually(lambda: "probe" in client.tools())


def test_stderr_that_nobody_reads_holds_nothing_up(project):
    project.define()
    client = Unattended(project)
    for save in range(26):
        broken = [python_tool("pass", f"tool_{number}", **{f"key_{save}_{'x' * 200}": 1}) for number in range(20)]
        project.define(*broken, python_tool("pass", title=f"save {save}"))
        eventually(lambda save=save: f"save {save}" in json.dumps(client.request("tools/list", {})))
    client.process.stdin.close()
    assert client.process.wait(20) == 0
    assert len(client.process.stderr.read()) > 4000


def test_what_is_kept_for_a_client_that_stops_reading_is_bounded(project):
    project.define(python_tool("print('x' * 999_999)", maxOutputBytes=1000), python_tool("pass", "last"))
    client = Unattended(project)
    job_id = client.request("tools/call", {"name": "probe"})["_meta"]["customtools/run"]["jobId"]
    server = psutil.Process(project.json("status")[0]["pid"])
    before = server.memory_info().rss
    page = {"name": "job_output", "arguments": {"job_id": job_id, "offset": 0, "max_bytes": 100_000}}

    def flood():
        for request_id in range(1, 1501):
            client.send(request_id, "tools/call", page)

    flooding = threading.Thread(target=flood)
    flooding.start()
    flooding.join(30)
    spent = []
    eventually(lambda: spent.append(sum(server.cpu_times()[:2])) or spent[-30:] == [spent[-1]] * 30, "it to rest")
    assert server.memory_info().rss - before < 40 * 2**20  # All of the replies are 150 MB.
    replies = client.replies()
    assert {next(replies)["id"] for _ in range(1500)} == set(range(1, 1501))


def test_malformed_status_files_are_skipped(project):
    project.define(python_tool("pass"))
    project.serve().call("probe")
    (real,) = project.json("status")
    folder = Path(os.environ["CUSTOMTOOLS_STATE"], "servers")
    process = {"pid": real["pid"], "startedAt": real["startedAt"]}
    damaged = [{}, [1], None, process, real | {"jobs": [{}]}, real | {"pid": 10**30}, real | {"pid": -1}]
    damaged += [real | {"startedAt": 1e300}, real | {"tools": [1]}, real | {"troubled": "x"}]
    for number, content in enumerate(damaged):
        (folder / f"{number}.json").write_text(json.dumps(content))
    (folder / "deep.json").write_text("[" * 100_000)
    (folder / "folder.json").mkdir()
    assert project.json("status") == [real]
    assert project.run("status").stdout.count("Server ") == 1


@pytest.mark.posix
def test_a_pipe_in_place_of_the_definitions_holds_nothing_up(project):
    project.define(python_tool("print('hi', end='')"))
    client = project.serve("--config", project.config.parent)
    assert client.call("probe").text == "hi"
    os.mkfifo(project.config.with_name("pipe.yaml"))
    eventually(lambda: "pipe.yaml" in client.log)
    assert client.call("probe").text == "hi"
    assert project.serve("--config", project.config.parent).call("probe").text == "hi"
