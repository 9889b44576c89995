"""What `history` records of each call, and how it shows that."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import click
import psutil
import pytest

from customtools_mcp.state.folders import Folders
from customtools_mcp.state.history import History
from tests.network.test_asking import BESIDE_A_MOCK, FETCH, fetcher
from tests.sandbox.harness import CAN_ASK, Question
from tests.support.programs import need_bubblewrap
from tests.support.project import COMMAND, python_tool
from tests.support.terminal import answer_at_terminal
from tests.support.waiting import eventually

# What a server of 0.2.0 left in the state folder, when it was killed during its sixth call.
RELEASED = Path(__file__).with_name("history_by_0.2.0")

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="these need bubblewrap")


def record(workspace, tool="probe", **keys):
    row = {"time": time.time(), "tool": tool, "arguments": {}, "code": None, "durationMs": 1}
    History(Folders.current()).record({**row, "workspace": str(workspace), **keys})


def tools(project, *options):
    return [row["tool"] for row in project.json("history", *options)]


def recorded(project, count, *keys):
    """A row is written after its call's reply."""
    eventually(lambda: len(project.json("history")) == count)
    return [tuple(row[key] for key in keys) for row in project.json("history")]


def on_a_terminal(project, *options):
    import pty

    person, program = pty.openpty()
    env = project.environment(COLUMNS="80")
    subprocess.run([*COMMAND, "history", *options], cwd=project.workspace, env=env, stdout=program)
    os.write(program, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(person, 4096)
    os.close(program)
    os.close(person)
    return shown[:-1].decode()


def beside_a_mock(project):
    isolated = [need_bubblewrap(), "--dev-bind", "/", "/", "--unshare-net", "--"]
    project.serve_command = [*isolated, sys.executable, "-c", BESIDE_A_MOCK, *COMMAND, "serve"]


def test_it_shows_the_nearest_workspace_unless_told_otherwise(project):
    top = project.workspace
    for name in ("src", "nested"):
        (top / name).mkdir()
    record(top, "top")
    record(top / "nested", "nested")
    record(project.config.parent, "other")
    assert tools(project) == ["top"]
    assert tools(project, "--all") == ["top", "nested", "other"]
    assert tools(project, "--workspace", "nested") == ["nested"]
    project.workspace = top / "src"
    assert tools(project) == ["top"]
    assert project.run("history", "--all", "--workspace", ".").returncode == 2


def test_a_server_that_was_started_in_home_is_no_projects_workspace(project):
    home = Path.home().resolve()
    record(home)
    project.workspace = home / "shop"
    project.workspace.mkdir()
    done = project.run("history")
    assert (done.stdout, "--all shows every workspace" in done.stderr) == ("", True)


def test_it_filters_by_time_and_failure_before_it_counts(project):
    record(project.workspace, "old", time=time.mktime((2020, 3, 1, 12, 0, 0, 0, 0, -1)))
    record(project.workspace, "broken", time=time.time() - 7200, code="PROCESS_EXIT")
    record(project.workspace, "new")
    assert tools(project, "--since", "1h") == ["new"]
    assert tools(project, "--since", "1d", "--until", "30m") == ["broken"]
    assert tools(project, "--since", "2020-03-01", "--until", "2020-03-01 12:01") == ["old"]
    assert tools(project, "--failed", "-n", 1) == ["broken"]
    assert "-n 0 shows them all" in project.run("history", "-n", 2).stderr
    done = project.run("history", "--since", "soon")
    assert (done.returncode, "such as 30m" in done.stderr) == (2, True)


@pytest.mark.posix
def test_a_row_says_who_called_and_how_it_was_approved(project):
    project.define(python_tool("pass", "free"), python_tool("pass", approval="always"))
    asking, mute = project.serve(capabilities=CAN_ASK), project.serve()
    asking.call("free")
    Question(asking, "probe").answer(approve=True)
    Question(asking, "probe").answer(approve=False)
    mute.call("probe")
    answer_at_terminal(project, "approve", answer="y")
    mute.call("probe")
    answer_at_terminal(project, "test", "probe", answer="y")
    assert recorded(project, 6, "client", "approval", "code", "confinement") == [
        ("raw 0", "not-asked", None, "unconfined"),
        ("raw 0", "client", None, "unconfined"),
        ("raw 0", "refused", "APPROVAL_REJECTED", None),
        ("raw 0", "unanswered", "APPROVAL_UNAVAILABLE", None),
        ("raw 0", "terminal", None, "unconfined"),
        ("command line", "terminal", None, "unconfined"),
    ]


@pytest.mark.posix
def test_an_edit_that_was_let_through_ran_on_a_stored_yes(project):
    project.config = project.workspace / "tools.yaml"
    project.define(python_tool("pass"))
    project.serve().call("probe")
    answer_at_terminal(project, "trust", "--for", "1h", "probe", answer="y")
    project.define(python_tool("print()"))
    project.serve().call("probe")
    assert recorded(project, 2, "approval", "code") == [("not-asked", None), ("stored", None)]


@on_linux
def test_a_call_that_had_no_sandbox_is_recorded_as_unconfined(project):
    project.define(python_tool("pass", sandbox="inherit"), sandbox={"network": False})
    client = project.serve(capabilities=CAN_ASK, env={"PATH": str(project.config.parent)})
    Question(client, "probe").answer(approve=True)
    client.call("probe")
    rows = recorded(project, 2, "approval", "confinement", "network")
    assert rows == [("client", "unconfined", "all"), ("stored", "unconfined", "all")]


@on_linux
def test_a_row_has_the_hosts_that_were_reached_and_not_those_refused(project):
    beside_a_mock(project)
    project.define(fetcher())
    client = project.serve(capabilities=CAN_ASK)
    client.call("fetch")
    Question(client, "fetch").answer(approve=True)
    client.call("fetch")
    assert recorded(project, 3, "approval", "confinement", "network", "hosts") == [
        ("not-asked", "read-only", "none", []),
        ("client", "read-only", "listed", ["registry.test"]),
        ("stored", "read-only", "listed", ["registry.test"]),
    ]


@on_linux
def test_a_killed_servers_row_has_it_all(project):
    beside_a_mock(project)
    keys = {"sandbox": "workspace-write", "network": ["registry.test"], "approval": "always"}
    source = f"{FETCH}; open('fetched', 'w'); time.sleep(60)"
    project.define(python_tool(source, background="always", **keys))
    client = project.serve(capabilities=CAN_ASK)
    Question(client, "probe").answer(approve=True)
    eventually((project.workspace / "fetched").exists)
    (status,) = project.json("status")
    psutil.Process(status["pid"]).kill()
    rows = recorded(project, 1, "code", "client", "approval", "confinement", "hosts")
    assert rows == [("ABORTED", "raw 0", "client", "workspace-write", ["registry.test"])]


@pytest.mark.posix
def test_text_stays_text_on_a_terminal_and_in_a_pipe(project):
    text = "a\n2030-01-01 00:00:00  b  ok\r\x1b]0;title\x07\x9b2J\u202e\ud800"
    keys = {"client": text, "confinement": text, "hosts": [text], "code": text, "approval": [1]}
    record(text, text, arguments={text: text, "long": "x" * 500}, **keys)
    piped = project.run("history", "--all").stdout
    assert piped.removesuffix("\n").isprintable()

    lines = click.unstyle(on_a_terminal(project, "--all")).split("\r\n")[:-1]
    assert all(line.isprintable() for line in lines)
    assert [line[:3] for line in lines if line[0] != " "] == ["In ", time.strftime("%Y")[:3]]
    assert max(len(line) for line in lines[2:]) == 80


def test_what_the_last_release_wrote_opens_whole(project):
    shutil.copytree(RELEASED, Folders.current().private(), dirs_exist_ok=True)
    (journal,) = (RELEASED / "running").iterdir()
    lines = (RELEASED / "history.jsonl").read_text().strip().splitlines()
    lines.append(journal.read_text().splitlines()[-1].partition(" ")[2])
    project.define(python_tool("pass"))
    project.run("test", "probe")
    *old, new = project.json("history", "--all")
    assert (old, len(old), new["tool"]) == (list(map(json.loads, lines)), 6, "probe")

    shown = project.run("history", "--all").stdout.splitlines()
    assert shown[0].endswith('text="héllo 世界\\n\\u001b[2J"')
    assert shown[5].split()[2:4] == ["wait", "ABORTED"]
    assert ["not asked" in line for line in shown] == [False] * 6 + [True]
