"""Each way in which a real process can outlive, hang or corrupt a call."""

import gzip
import json
import signal
import sys

import pytest

from tests.process.family import FAMILY, MEMBERS, start_family
from tests.support.project import argv_tool, bash_tool, python_tool, tool
from tests.support.waiting import eventually, is_alive, pid_in

pytestmark = pytest.mark.posix


def test_a_timeout_leaves_no_descendant_and_keeps_the_output(project):
    client, request, pids = start_family(project, timeoutMs=2000)
    reply = client.result(request)
    assert not any(map(is_alive, pids))
    assert (reply.code, reply.text.splitlines()[2:]) == ("TIMED_OUT", ["[stdout]", "so far"])


def test_a_cancel_leaves_no_descendant_and_gets_no_reply(project):
    client, request, pids = start_family(project)
    client.cancel(request)
    eventually(lambda: not any(map(is_alive, pids)))
    assert eventually(lambda: project.json("history"))[0]["code"] == "ABORTED"
    assert not client.has_reply(request)


@pytest.mark.parametrize("how", ["end of input", "SIGINT", "SIGTERM"])
def test_stopping_the_server_leaves_no_descendant(project, how):
    client, _, pids = start_family(project)
    if how == "end of input":
        client.process.stdin.close()
    else:
        client.process.send_signal(signal.Signals[how])
    assert client.process.wait(20) == 0
    assert not any(map(is_alive, pids))
    assert "Traceback" not in client.log


def test_a_server_killed_while_it_waits_out_the_grace_still_leaves_nothing(project):
    project.define(python_tool(FAMILY, graceMs=60_000))
    client = project.serve()
    client.start_call("probe")
    pids = [pid_in(project.workspace / name) for name in MEMBERS]
    client.process.send_signal(signal.SIGINT)
    eventually(lambda: not is_alive(pids[0]))
    client.process.kill()
    eventually(lambda: not any(map(is_alive, pids)))


def test_a_program_gets_its_grace_to_clean_up(project):
    project.define(bash_tool("trap 'echo tidy; exit 3' TERM; sleep 300 & wait", timeoutMs=1000, graceMs=20_000))
    reply = project.serve().call("probe")
    assert (reply.code, reply.text.splitlines()[-1]) == ("TIMED_OUT", "tidy")


def test_hostile_text_arrives_verbatim_by_every_road(project):
    text = "a 'b' \"c\" $(touch pwned) `touch pwned` ; | & \\ \n\r\t* ~ $HOME é😀"
    keys = {"parameters": {"p": {"type": "string"}}}
    roads = [{"arg": "p"}, {"arg": "p", "env": "P"}, {"arg": "p", "stdin": "raw"}]
    project.define(
        argv_tool(args=[{"arg": "p"}], **keys), bash_tool('printf "%s|%s|" "$1" "$P"; cat', "sh", args=roads, **keys)
    )
    client = project.serve()
    assert json.loads(client.call("probe", p=text).text) == [text]
    assert client.call("sh", p=text).text == "|".join([text] * 3)
    assert list(project.workspace.iterdir()) == []


def test_a_program_that_reads_stdin_or_the_terminal_neither_hangs_nor_eats_the_protocol(project):
    project.define(tool(executable="cat"), bash_tool("read -r line < /dev/tty", "prompt"))
    client = project.serve()
    requests = [client.start_call("probe") for _ in range(5)]
    assert [client.result(request).text for request in requests] == ["(no output)"] * 5
    assert client.call("prompt").code == "PROCESS_EXIT"


def test_large_stdin_neither_deadlocks_nor_has_to_be_read(project):
    keys = {"parameters": {"p": {"type": "string"}}, "args": [{"arg": "p", "stdin": "raw"}]}
    project.define(tool(executable="cat", **keys), tool("deaf", executable="true", **keys))
    client = project.serve()
    assert client.call("probe", p="x" * 3_000_000).notes.startswith("[stdout was 3000000 bytes")
    assert client.call("deaf", p="x" * 3_000_000).code is None


def test_a_background_child_that_holds_stdout_is_stopped_after_the_grace(project):
    project.define(bash_tool("sleep 300 & echo $!", graceMs=100))
    reply = project.serve().call("probe")
    assert (reply.code, reply.notes) == (None, "[processes that it left running were stopped after 100 ms]")
    assert not is_alive(int(reply.text))


def test_a_trailing_process_substitution_is_not_cut_short(project):
    project.define(bash_tool("seq 100000 > >(exec >&- 2>&-; sleep 0.3; gzip > out.gz)", graceMs=20_000))
    assert project.serve().call("probe").notes == ""
    assert gzip.decompress((project.workspace / "out.gz").read_bytes()).endswith(b"\n100000\n")


SURVIVOR = """
if os.fork() == 0:
    {}
    open("ready", "w").write(str(os.getpid()))
    while not os.path.exists("go"):
        time.sleep(0.01)
    print("x" * 1_000_000, flush=True)
    open("done", "w").write(str(os.getpid()))
while not os.path.exists("ready"):
    time.sleep(0.01)
"""


@pytest.mark.parametrize(("step", "keys"), [("os.setsid()", {"graceMs": 100}), ("pass", {"keepChildren": True})])
def test_a_daemon_or_a_kept_child_lives_on_and_can_write_even_after_the_server(project, step, keys):
    project.define(python_tool(SURVIVOR.format(step), **keys))
    client = project.serve()
    try:
        assert (client.call("probe").code, is_alive(pid_in(project.workspace / "ready"))) == (None, True)
        client.close()
    finally:
        (project.workspace / "go").touch()
    assert pid_in(project.workspace / "done")


def test_a_child_has_its_own_session_and_inherits_no_descriptor_and_no_ignored_signal(project):
    facts = python_tool("print(len(os.listdir('/dev/fd')), os.getsid(0) == os.getpid())")
    project.define(facts, bash_tool("yes | head -1; trap -p; exit 3", "pipe", successCodes=[3]))

    def ignore_signals():
        for number in (signal.SIGCHLD, signal.SIGQUIT):
            signal.signal(number, signal.SIG_IGN)

    with open(project.config) as leaked:
        client = project.serve(pass_fds=[leaked.fileno()], preexec_fn=ignore_signals)
    assert client.call("probe").text == "4 True\n"
    reply = client.call("pipe")
    assert (reply.text, reply.notes) == ("y\n", "[exit code: 3]")


def test_exits_are_noticed_where_there_is_no_pidfd(project):
    """As on macOS."""
    project.define(bash_tool("echo out; exit 3"))
    reply = project.serve(env=project.patched("import os\nvars(os).pop('pidfd_open', None)")).call("probe")
    assert (reply.run["exitCode"], reply.text.splitlines()[-1]) == (3, "out")


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_flood_leaves_memory_flat_and_calls_leak_no_descriptor(project):
    project.define(tool(executable="head", args=["-c", "50000000", "/dev/zero"]), tool("small", executable="true"))
    client = project.serve()
    server = project.server_of(client)
    client.call("small")
    memory, descriptors = server.memory_info().rss, server.num_fds()
    for _ in range(50):
        client.call("small")
    assert server.num_fds() <= descriptors + 2  # The watcher may have been starting.
    assert client.call("probe").run["truncated"]
    with open(f"/proc/{server.pid}/status") as status:
        peak = next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))
    assert peak - memory < 10 * 2**20


def test_a_child_gets_the_umask_of_whoever_started_the_server(project):
    project.define(bash_tool("umask"))
    assert project.serve(umask=0o027).call("probe").text == "0027\n"
