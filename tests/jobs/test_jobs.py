import re

import pytest

from tests.support.project import gated_tool, python_tool
from tests.support.waiting import eventually, is_alive


def test_job_tools_and_the_parameter_are_listed_only_when_they_are_of_use(project):
    json_output = {"parse": "json", "schema": {"type": "object"}}
    project.define(python_tool("pass", output=json_output), authoring=False)
    plain = project.serve().tools()
    project.define(python_tool("pass", output=json_output, background=True), authoring=False)
    with_jobs = project.serve().tools()
    assert (list(plain), list(with_jobs)) == (["probe", "job_output"], ["probe", "job_output", "job_kill", "job_list"])
    assert list(with_jobs["probe"]["inputSchema"]["properties"]) == ["run_in_background"]
    assert ("outputSchema" in plain["probe"], "outputSchema" in with_jobs["probe"]) == (True, False)


def test_a_job_is_read_as_it_goes_and_outlasts_its_timeout(project):
    ending = "print('é', file=sys.stderr); sys.exit(3)"
    project.define(gated_tool(background=True, timeoutMs=1000, after=ending))
    client = project.serve()
    job = client.call("probe", run_in_background=True).job_id
    project.started()
    page = client.call("job_output", job_id=job, wait_ms=1300)
    assert (page.text.strip(), page.code, "): running]" in page.notes) == ("started", None, True)
    assert client.call("job_output", job_id=job).text == "(no new output)"
    project.let_go()
    page = client.call("job_output", job_id=job, wait_ms=20_000)
    assert (page.text, page.code, page.run["exitCode"], page["isError"]) == ("é\n", "PROCESS_EXIT", 3, False)
    assert client.call("job_output", job_id=job, offset=0).text.split() == ["started", "é"]
    assert re.fullmatch(rf"{job}  probe  ended with PROCESS_EXIT: .*", client.call("job_list").text)


def test_a_job_holds_its_exclusive_turn_until_it_is_killed(project):
    project.define(gated_tool(background="always"))
    client = project.serve()
    job, pid = client.call("probe").job_id, project.started()
    busy = client.call("probe")
    assert (busy.code, job in busy.text) == ("BUSY", True)
    assert client.call("probe", run_in_background=True).code == "INVALID_ARGUMENT"
    assert (client.call("job_kill", job_id=job).code, is_alive(pid)) == ("ABORTED", False)
    assert client.call("probe").job_id not in (None, job)
    assert client.call("job_output", job_id="guess").code == "INVALID_ARGUMENT"


def test_a_slow_call_detaches_and_a_quick_one_does_not(project):
    project.define(gated_tool(detachAfterMs=1000, after="print('done')"))
    client = project.serve()
    reply = client.call("probe")
    assert (reply.code, reply.job_id in reply.notes) == (None, True)
    project.let_go()
    rest = client.call("job_output", job_id=reply.job_id, wait_ms=20_000)
    assert (rest.text.split()[-1], rest.run["exitCode"]) == ("done", 0)
    assert (reply.text + rest.text).count("started") == 1
    project.define(python_tool("print('now')", detachAfterMs=60_000))
    reply = project.serve().call("probe")
    assert (reply.text.strip(), reply.job_id) == ("now", None)


def test_a_detached_call_still_times_out(project):
    project.define(gated_tool(detachAfterMs=0, timeoutMs=1000))
    client = project.serve()
    assert client.call("job_output", job_id=client.call("probe").job_id, wait_ms=20_000).code == "TIMED_OUT"


def test_cancelling_a_call_before_it_detaches_stops_it(project):
    project.define(gated_tool(detachAfterMs=60_000))
    client = project.serve()
    request, pid = client.start_call("probe"), project.started()
    client.cancel(request)
    eventually(lambda: not is_alive(pid))
    assert client.call("job_list").text == "(no jobs)"


def test_a_job_past_its_budget_drops_its_oldest_output_and_says_so(project):
    source = "sys.stdout.buffer.write('€'.encode() * 1_000_000 + b'end')"
    project.define(python_tool(source, background="always", maxSpillBytes=100_001))
    client = project.serve()
    page = client.call("job_output", job_id=client.call("probe").job_id, wait_ms=20_000, max_bytes=200_000)
    assert (page.code, page.text) == (None, "€" * 33_332 + "end")
    assert f"[{3_000_003 - 99_999} bytes were dropped" in page.notes


def test_a_prompt_without_a_line_break_is_shown(project):
    project.define(gated_tool(background="always", before="sys.stderr.write('Ready? '); sys.stderr.flush()"))
    client = project.serve()
    job = client.call("probe").job_id
    assert eventually(lambda: "Ready? " in client.call("job_output", job_id=job).notes)


@pytest.mark.parametrize("how", ["close", "kill"])
def test_jobs_are_capped_and_none_outlives_the_server(project, how):
    project.define(gated_tool(background="always", concurrency="parallel"), maxConcurrent=1)
    client = project.serve()
    codes = [client.call("probe", tag=str(number)).code for number in range(17)]
    pids = [project.started(str(number)) for number in range(16)]
    assert codes == [None] * 16 + ["BUSY"]
    (client.close if how == "close" else client.process.kill)()
    assert eventually(lambda: not any(map(is_alive, pids)))


def test_only_the_newest_finished_jobs_are_kept(project):
    project.define(python_tool("print('x' * 100)", maxOutputBytes=10, concurrency="parallel"))
    client = project.serve()
    first, second = client.call("probe").job_id, client.call("probe").job_id
    for request in [client.start_call("probe") for _ in range(63)]:
        client.result(request)
    assert [client.call("job_output", job_id=job).code for job in (first, second)] == ["INVALID_ARGUMENT", None]


def test_cut_results_never_push_out_a_job_that_has_not_been_read(project):
    long = python_tool("print('x' * 100)", "long", maxOutputBytes=10, concurrency="parallel")
    project.define(python_tool("print('the result')", background="always"), long)
    client = project.serve()
    job = client.call("probe").job_id
    eventually(lambda: "finished" in client.call("job_list").text)
    for request in [client.start_call("long") for _ in range(66)]:
        client.result(request)
    assert client.call("job_output", job_id=job).text.strip() == "the result"


def test_past_the_budget_cut_results_go_first_and_then_jobs_that_were_read(project):
    source = "print('x' * 999)"
    project.define(python_tool(source, background="always"), python_tool(source, "long", maxOutputBytes=10))
    client = project.serve(env=project.patched("import customtools_mcp.calls.jobs as j\nj.MAX_FINISHED_BYTES = 3500"))

    def kept():
        listed = eventually(lambda: "running" not in (text := client.call("job_list").text) and text)
        return {line.split()[0] for line in listed.splitlines()}

    def finished(name):
        job = client.call(name).job_id
        kept()
        return job

    unread, read, _cut = finished("probe"), finished("probe"), finished("long")
    client.call("job_output", job_id=read)
    fourth = finished("probe")
    assert kept() == {unread, read, fourth}
    fifth = finished("probe")
    assert kept() == {unread, fourth, fifth}


def test_a_credential_pasted_into_the_definitions_shows_in_nothing_that_the_server_words(project):
    secret = "made-up-0123456789-abcdefghij"
    good = gated_tool(background="always", credentials=[{"env": "TOKEN", "ref": "SHOP_TOKEN"}])
    project.define(good)
    client = project.serve(env={"SHOP_TOKEN": secret})
    project.define({**good, "timeoutMs": secret}, python_tool("pass", "other", graceMs=secret))
    eventually(lambda: "(invalid)" in client.call("custom_tools_schema").text)
    notice = client.call("probe")
    replies = [
        notice,
        client.call("job_output", job_id=notice.job_id),
        client.call("job_kill", job_id=notice.job_id),
        client.call("other"),
        client.call("custom_tools_schema"),
        client.call("custom_tools_propose", definition=python_tool("pass", graceMs=secret)),
        client.call("job_output", job_id="a", offset=secret),
        client.request("tools/call", {"name": secret}),
    ]
    for reply in replies:
        assert secret not in str(reply)
        assert "[redacted:SHOP_TOKEN]" in str(reply)


def test_a_kept_result_does_not_keep_its_calls_input(project):
    keys = {"parameters": {"p": {"type": "string"}}, "args": [{"arg": "p", "stdin": "raw"}]}
    project.define(python_tool("print('x' * 100)", maxOutputBytes=10, **keys))
    source = """
import customtools_mcp.calls.call as module, gc
start = module.Call.__init__
def counting(call, *arguments):
    gc.collect()
    with open(%r, "w") as file:
        file.write(str(sum(isinstance(each, module.Call) for each in gc.get_objects())))
    start(call, *arguments)
module.Call.__init__ = counting
"""
    count = project.folder / "calls alive"
    client = project.serve(env=project.patched(source % str(count)))
    assert all(client.call("probe", p="input").job_id for _ in range(6))
    assert int(count.read_text()) <= 2
