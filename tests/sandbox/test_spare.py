"""A sandbox that was started ahead is used only where a new one would be the very same."""

import os
import sys
from contextlib import suppress

import psutil
import pytest

from tests.sandbox.harness import git, repository, server_process, shell_like, write
from tests.support.project import tool
from tests.support.waiting import eventually, is_alive

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only the gate can wait for its program")


@pytest.fixture(scope="module")
def site(project_class, tmp_path_factory):
    with project_class(tmp_path_factory.mktemp("site")) as site:
        repository(site.workspace)
        write(site.home / ".netrc", "first")
        text = {"text": {"type": "string", "required": True}}
        echo = tool("echo", executable="cat", parameters=text, args=[{"arg": "text", "stdin": "raw"}])
        rooted = shell_like("rooted", writableRoots=["../outside"])
        site.define(echo, rooted, shells={"bash": {"hide": ["private"]}})
        yield site


@pytest.fixture(scope="module")
def client(site):
    return site.serve()


@pytest.fixture
def spares(site, client):
    """The gates that wait after calls of the shell alone, with all of their mounts made."""
    from customtools_mcp.sandbox.linux.spares import MOST_SPARES

    for _ in range(MOST_SPARES):
        client.call("bash", command="true")
    eventually(lambda: len(waiting_gates(site)) == MOST_SPARES, "the spares")
    return waiting_gates(site)


def waiting_gates(site):
    """Each has forked the process that will become its program."""
    forks = [each for each in server_process(site).children(recursive=True) if is_gate(each)]
    with suppress(psutil.Error):
        return [each.parent() for each in forks if each.parent() in forks]
    return []


def is_gate(process):
    try:
        return process.cmdline()[1:3] == ["-I", "-S"] and "gate" in process.cmdline()[3]
    except psutil.Error:
        return False


def test_the_next_call_runs_in_it(client, spares):
    assert client.call("bash", command="true").code is None
    eventually(lambda: sum(not is_alive(each.pid) for each in spares) == 1, "a spare to be used")


def test_calls_of_two_kinds_each_find_one(site, client, spares):
    client.call("rooted", command="true")
    eventually(lambda: set(waiting_gates(site)) - set(spares), "a spare of the other kind")
    for name in ("bash", "rooted"):
        waiting = {os.readlink(f"/proc/{each.pid}/ns/pid") for each in waiting_gates(site)}
        assert client.call(name, command="readlink /proc/self/ns/pid").text.strip() in waiting


def test_a_call_that_may_do_more_leaves_no_spare_for_one_that_may_not(site, client, spares):
    assert client.call("rooted", command="touch ../outside/a").code is None
    assert client.call("bash", command="touch ../outside/b").code == "PROCESS_EXIT"


def test_a_secret_that_was_replaced_meanwhile_is_hidden(site, client, spares):
    for _ in range(2):  # The second may get the inode of the first.
        write(site.home / "draft", "second").replace(site.home / ".netrc")
    assert "second" not in client.call("bash", command="cat ~/.netrc").text


def test_a_secret_that_appeared_meanwhile_is_hidden(site, client, spares):
    write(site.home / ".aws/credentials", "new words")
    assert "new words" not in client.call("bash", command="cat ~/.aws/credentials").text


def test_a_config_that_was_replaced_meanwhile_is_read_only(site, client, spares):
    git(site.workspace, "config", "a.b", "c")
    assert "Read-only file system" in client.call("bash", command="chmod 600 .git/config").text


def test_a_hidden_file_that_the_person_deletes_is_not_made_again(site, client):
    file = write(site.workspace / "private")
    command = "touch waiting; while [ -e waiting ]; do sleep 0.02; done"
    request = client.start_call("bash", {"command": command})
    eventually((site.workspace / "waiting").exists)
    file.unlink()
    (site.workspace / "waiting").unlink()
    client.result(request)
    client.call("bash", command="sleep 0.2")
    assert not file.exists()


def test_one_that_was_killed_is_passed_over(client, spares):
    for spare in spares:
        outer = spare.parent()
        spare.kill()
        eventually(lambda outer=outer: not is_alive(outer.pid))
    assert client.call("bash", command="echo ran").text == "ran\n"


def test_input_and_large_orders_arrive_whole(client, spares):
    for text in ("first", "second"):
        assert client.call("echo", text=text).text == text
    assert client.call("rooted", command=f"x={'a' * 100_000}; echo ${{#x}}").text == "100000\n"


def test_a_secret_that_is_replaced_during_a_job_is_hidden_again(site, client):
    command = "echo up; until [ -e replaced ] && [ -c ~/.netrc ]; do sleep 0.02; done; cat ~/.netrc"
    job_id = client.call("bash", command=command, run_in_background=True).job_id
    client.call("job_output", job_id=job_id, search="up", wait_ms=20_000)
    write(site.home / "draft", "third").replace(site.home / ".netrc")
    write(site.workspace / "replaced")
    assert "Permission denied" in client.call("job_output", job_id=job_id, wait_ms=20_000).text
