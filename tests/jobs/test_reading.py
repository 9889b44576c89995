"""`job_output`'s tails, searches and waits, and `readyWhen`."""

import pytest

from tests.support.project import gated_tool, python_tool
from tests.support.waiting import eventually, is_alive

LONG = 60_000
COLOURED = r"print('\x1b[32mListening\x1b[0m on :8000', file=sys.stderr, flush=True); time.sleep(300)"


@pytest.fixture(scope="module")
def client(site):
    job = {"background": "always", "concurrency": "parallel"}
    ready = {"readyWhen": r"^Listening on :\d+$", "concurrency": "parallel"}
    site.define(
        python_tool("for n in range(5000): print(n)", "count", **job),
        gated_tool("later", after="print('compiled in 3 s', flush=True); time.sleep(300)", **job),
        gated_tool("asks", after="print('Continue? ', end='', file=sys.stderr, flush=True); time.sleep(300)", **job),
        gated_tool("serves", after=COLOURED, **ready),
        gated_tool("slow", after=COLOURED, **ready, timeoutMs=1000),
        python_tool("print('x\\n' * 50_000); sys.exit('port 8000 is taken')", "fails", **ready),
        python_tool("print('nothing to do')", "quits", **ready),
        python_tool(COLOURED, "at_once", **ready),
    )
    return site.serve()


@pytest.fixture(scope="module")
def counted(client):
    job = client.call("count").job_id
    client.call("job_output", job_id=job, wait_ms=LONG)
    return job


def test_a_page_leads_with_its_state_and_stays_within_what_every_client_shows(client, counted):
    pages = [client.call("job_output", job_id=counted, offset=0)]
    while pages[-1].run["truncated"]:
        pages.append(client.call("job_output", job_id=counted))
    assert "".join(page.text for page in pages).split() == [str(n) for n in range(5000)]
    for page in pages:
        (block,) = page["content"]
        assert block["text"].startswith(f"[job {counted} (count, ")
        assert block["text"].count("\n") < 2000


def test_tail_and_regex(client, counted):
    def read(**arguments):
        return client.call("job_output", job_id=counted, **arguments)

    assert read(tail=2).text == "4998\n4999\n"
    assert read(tail=100_000).text.endswith("4999\n")
    assert read(regex=r"^[12]$").text == read(search=r"^[12]$", regex=True).text == "2: 1\n4: 2"
    assert read(search="00", tail=150).text.endswith(": 4900")
    assert read(regex="(?<=a)b").code == read(search="a", regex="b").code == "INVALID_ARGUMENT"


@pytest.mark.parametrize(("name", "wanted"), [("later", {"regex": r"in \d s"}), ("asks", {"search": "Continue?"})])
def test_a_wait_for_a_match_returns_at_the_match_while_the_job_runs_on(site, client, name, wanted):
    job = client.call(name).job_id
    assert client.call("job_output", job_id=job, wait_ms=50, **wanted).text == "(no line contains that)"
    waiting = client.start_call("job_output", {"job_id": job, "wait_ms": LONG, **wanted})
    site.let_go(name)
    page = client.result(waiting)
    assert page.text.partition(": ")[2].strip() in ("compiled in 3 s", "Continue?")
    assert "): running]" in page.notes


def test_a_wait_for_a_match_ends_with_the_job(site, client):
    job = client.call("later", tag="killed").job_id
    waiting = client.start_call("job_output", {"job_id": job, "wait_ms": LONG, "search": "never"})
    client.call("job_kill", job_id=job)
    assert client.result(waiting).code == "ABORTED"


def test_a_server_is_reported_when_it_is_ready_and_not_before(site, client):
    request = client.start_call("serves")
    pid = site.started("serves")
    client.call("job_list")
    assert not client.has_reply(request)
    site.let_go("serves")
    reply = client.result(request)
    assert (reply.code, reply.text.split()[0], is_alive(pid)) == (None, "started", True)
    assert "[ready: Listening on :8000]" in reply.notes
    assert client.call("job_output", job_id=reply.job_id).text == "(no new output)"


def test_a_server_that_ends_first_is_the_calls_failure(client):
    reply = client.call("fails")
    assert (reply["isError"], reply.code, reply.run["exitCode"]) == (True, "PROCESS_EXIT", 1)
    assert reply.text.startswith("[PROCESS_EXIT] fails exited with code 1\nhint: ")
    assert "port 8000 is taken" in reply.text
    assert len(reply.text) <= 10_000
    reply = client.call("quits")
    assert (reply["isError"], reply.code, "nothing to do" in reply.text) == (True, "INVALID_OUTPUT", True)


def test_a_server_that_is_slow_to_be_ready_runs_on_and_the_reply_says_so(site, client):
    reply = client.call("slow")
    assert (reply.code, "[not ready after 1000 ms" in reply.notes, is_alive(site.started("slow"))) == (None, True, True)


def test_cancelling_the_wait_for_readiness_stops_the_program(site, client):
    request = client.start_call("serves", {"tag": "cancelled"})
    pid = site.started("cancelled")
    client.cancel(request)
    eventually(lambda: not is_alive(pid))


@pytest.mark.usefixtures("client")
def test_the_test_command_takes_readiness_for_success(site):
    done = site.run("test", "at_once")
    assert (done.returncode, "it became ready" in done.stderr) == (0, True)
    assert "TIMED_OUT" in site.run("test", "slow", '{"tag": "never"}').stderr


def test_an_unfinished_line_is_whole_though_its_end_could_begin_a_secret(project):
    source = "print('up'); print('Listening on 8080', end='', flush=True); time.sleep(300)"
    project.define(python_tool(source, readyWhen=r"on \d+"))
    client = project.serve(env={"MY_TOKEN": "0123456789-made-up-abcdefghij"})
    reply = client.call("probe")
    assert "[ready: Listening on 8080]" in reply.notes
    assert (reply.text.strip(), "being written: Listening on 8080]" in reply.notes) == ("up", True)
    assert client.call("job_output", job_id=reply.job_id, search="on 8").text.endswith(": Listening on 8080")
    client.call("job_kill", job_id=reply.job_id)
    assert client.call("job_output", job_id=reply.job_id).text == "Listening on 8080"
