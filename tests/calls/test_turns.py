import re

from tests.support.programs import need_bubblewrap
from tests.support.project import gated_tool, python_tool
from tests.support.waiting import eventually

LOGGING = "open('log', 'a').write(f'<{sys.argv[1]}'); time.sleep(0.02); open('log', 'a').write('>')"


def logging_tool(name="probe", **keys):
    return python_tool(LOGGING, name, parameters={"n": {"type": "integer"}}, args=[{"arg": "n"}], **keys)


def test_exclusive_calls_run_one_at_a_time_in_order(project):
    project.define(logging_tool())
    client = project.serve()
    requests = [client.start_call("probe", {"n": number}) for number in range(8)]
    assert [client.result(request).code for request in requests] == [None] * 8
    assert (project.workspace / "log").read_text() == "".join(f"<{number}>" for number in range(8))


def test_parallel_calls_overlap_up_to_the_servers_limit(project):
    project.define(gated_tool(concurrency="parallel"), python_tool("pass", "quick", timeoutMs=1000), maxConcurrent=2)
    client = project.serve()
    for tag in "ab":
        client.start_call("probe", {"tag": tag})
        project.started(tag)
    assert client.call("quick").text.startswith("[BUSY] waited 1000 ms for one of the 2 places that `maxConcurrent`")
    waiting = client.start_call("probe", {"tag": "c"})
    project.let_go("a")
    project.let_go("c")
    assert client.result(waiting).code is None


def test_the_queue_is_bounded_and_a_cancelled_call_leaves_it(project):
    project.define(gated_tool())
    client = project.serve()
    first = client.start_call("probe")
    project.started()
    waiting = [client.start_call("probe", {"tag": "never"}) for _ in range(256)]
    refused = client.call("probe")
    assert refused.text.startswith("[BUSY] 256 calls are already waiting, this one for an earlier call of probe")
    for request in waiting:
        client.cancel(request)
    eventually(lambda: len(project.json("history", "-n", 0)) == 257)
    project.let_go()
    assert (client.result(first).code, client.call("probe").code) == (None, None)
    assert not (project.workspace / "never.pid").exists()


def test_progress_carries_the_latest_line_and_what_a_queued_call_waits_for(project):
    project.define(gated_tool(before=r"sys.stderr.write('10%\r\x1b[1m60%'); sys.stderr.flush()"))
    client = project.serve()
    for token in ("running", "queued"):
        client.start_call("probe", _meta={"progressToken": token})

    def heard(token):
        notes = [each["params"] for each in client.heard("notifications/progress")]
        return [note["message"] for note in notes if note["progressToken"] == token]

    eventually(lambda: "60%" in heard("running") and heard("queued"))
    assert heard("queued")[0] == "waiting for an earlier call of probe, which runs one call at a time"


def test_confined_calls_keep_their_order_through_the_sandboxs_self_test(project):
    need_bubblewrap()
    project.define(logging_tool(sandbox="workspace-write"))
    client = project.serve()
    requests = [client.start_call("probe", {"n": number}) for number in range(8)]
    assert [client.result(request).code for request in requests] == [None] * 8
    assert (project.workspace / "log").read_text() == "".join(f"<{number}>" for number in range(8))


def test_tools_with_one_lock_share_a_turn_in_order(project):
    project.define(logging_tool("even", lock="db"), logging_tool("odd", lock="db"))
    client = project.serve()
    requests = [client.start_call(("even", "odd")[number % 2], {"n": number}) for number in range(6)]
    assert [client.result(request).code for request in requests] == [None] * 6
    assert (project.workspace / "log").read_text() == "".join(f"<{number}>" for number in range(6))


def test_two_servers_never_overlap_and_neither_starves(project):
    project.define(logging_tool(), logging_tool("left", lock="db"), logging_tool("right", lock="db"))
    clients = [project.serve(), project.serve(alone=True)]
    for names in (("probe", "probe"), ("left", "right")):
        assert [client.call(name, n=0).code for client, name in zip(clients, names, strict=True)] == [None, None]
        (project.workspace / "log").unlink()
        requests = [(side, clients[side].start_call(names[side], {"n": side})) for _ in range(6) for side in (0, 1)]
        assert {clients[side].result(request).code for side, request in requests} == {None}
        log = (project.workspace / "log").read_text()
        assert re.fullmatch(r"(<[01]>){12}", log)
        assert "<0>" * 6 not in log
        assert "<1>" * 6 not in log


def test_a_turn_is_held_in_one_workspace_and_freed_when_its_server_is_killed(project):
    project.define(gated_tool())
    holder = project.serve(alone=True)
    other, elsewhere = project.serve(), project.serve("--workspace", project.folder)
    holder.start_call("probe", {"tag": "held"})
    project.started("held")
    (project.folder / "free.go").touch()
    assert elsewhere.call("probe", tag="free").code is None

    project.let_go("next")
    waiting = other.start_call("probe", {"tag": "next"}, _meta={"progressToken": 1})
    (note, *_) = eventually(lambda: other.heard("notifications/progress"))
    assert "a call in another server" in note["params"]["message"]
    holder.process.kill()
    assert other.result(waiting).code is None
    rows = [(row["arguments"]["tag"], row["code"]) for row in project.json("history", "--all")]
    assert sorted(rows) == [("free", None), ("held", "ABORTED"), ("next", None)]
    assert len(project.json("history")) == 2


def test_a_job_in_another_server_is_busy_at_once_until_it_ends(project):
    project.define(gated_tool(background=True))
    holder, other = project.serve(), project.serve(alone=True)
    job = holder.call("probe", tag="job", run_in_background=True).job_id
    project.let_go()
    assert "a job of probe is running in another server" in other.call("probe").text
    holder.call("job_kill", job_id=job)
    assert other.call("probe").code is None
