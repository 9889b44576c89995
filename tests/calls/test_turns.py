from tests.support.project import gated_tool, python_tool
from tests.support.waiting import eventually


def test_exclusive_calls_run_one_at_a_time_in_order(project):
    source = "open('log', 'a').write(f'<{sys.argv[1]}'); time.sleep(0.02); open('log', 'a').write('>')"
    project.define(python_tool(source, parameters={"n": {"type": "integer"}}, args=[{"arg": "n"}]))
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
