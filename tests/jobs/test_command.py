"""`jobs`, `jobs log` and `jobs kill`."""

import json
import os
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.support.programs import need_bubblewrap
from tests.support.project import Project, gated_tool, python_tool
from tests.support.raw_client import LEGACY
from tests.support.sdk import connect
from tests.support.waiting import eventually, is_alive


def listed(project, job_id):
    def find():
        return [job for job in project.json("jobs") if job["id"] == job_id]

    return eventually(find)[0]


def start(project, tool, **options):
    project.define(tool)
    client = project.serve(**options)
    job = client.call("probe").job_id
    listed(project, job)
    return client, job


def state_folder():
    return Path(os.environ["CUSTOMTOOLS_STATE"])


def test_a_job_is_listed_read_and_ended_and_the_model_is_told(project):
    client, job = start(project, gated_tool(background="always"))
    pid = project.started()
    row = project.run("jobs").stdout.split()
    assert (row[:2], row[-1]) == ([job, "probe"], "running")
    assert project.run("jobs", "log", job[:3]).stdout == "started\n"
    ended = project.json("jobs", "kill", job[:3])
    assert (ended["running"], is_alive(pid)) == (False, False)
    page = client.call("job_output", job_id=job)
    assert (page.text.strip(), page.code) == ("started", "ABORTED")
    assert "probe was stopped by the user" in page.notes
    again = project.run("jobs", "kill", job)
    assert (again.returncode, "had already ended" in again.stderr) == (0, True)
    assert list((state_folder() / "job-requests").iterdir()) == []


@pytest.mark.anyio
async def test_a_job_of_an_http_server_is_reached_too(project):
    project.define(gated_tool(background="always"))
    async with connect(project, "http", LEGACY) as client:
        await client.call_tool("probe", {})
        pid = project.started()
        (job,) = eventually(lambda: project.json("jobs"))
        assert project.json("jobs", "log", job["id"])["output"].strip() == "started"
        assert (project.run("jobs", "kill", job["id"]).returncode, is_alive(pid)) == (0, False)


def test_a_job_that_has_outlived_its_client_in_a_daemon_is_reached_too(tmp_path):
    with Project(tmp_path.resolve(), shared=True) as project:
        client, job = start(project, gated_tool(background="always"))
        pid = project.started()
        client.close()
        assert project.run("jobs", "log", job).stdout == "started\n"
        assert (project.run("jobs", "kill", job).returncode, is_alive(pid)) == (0, False)


def test_an_id_must_be_the_start_of_exactly_one(project):
    project.define(python_tool("pass", background="always", concurrency="parallel"))
    client = project.serve()
    starts = []
    while len(starts) == len(set(starts)):
        job = client.call("probe").job_id
        client.call("job_output", job_id=job, wait_ms=20_000)
        starts.append(job[0])
    listed(project, job)
    for given, why in ((job[0], "several jobs"), ("", "no job's id"), ("../x", "no job's id")):
        done = project.run("jobs", "kill", given)
        assert (done.returncode, why in done.stderr) == (1, True)


def test_a_log_is_redacted_and_cannot_drive_the_terminal(project):
    source = r"print(os.environ['TOKEN'], '\x1b[2J\u202e'); print('> ', end='')"
    credentials = [{"env": "TOKEN", "ref": "SHOP_TOKEN"}]
    tool = python_tool(source, background="always", credentials=credentials)
    secret = "made-up-secret-1234"
    client, job = start(project, tool, env={"SHOP_TOKEN": secret, "PYTHONUTF8": "1"})
    client.call("job_output", job_id=job, wait_ms=20_000)
    shown = project.run("jobs", "log", job).stdout
    assert shown.endswith("\\u202e\n> \n")
    assert (secret in shown, "\x1b" in shown) == (False, False)
    as_json = project.run("jobs", "--json", "log", job).stdout
    assert (secret in as_json, "\u202e" in json.loads(as_json)["output"]) == (False, True)


def test_a_long_log_comes_whole_and_what_was_dropped_is_counted(project):
    source = "sys.stdout.buffer.write('€€€\\n'.encode() * 300_000)"
    client, job = start(project, python_tool(source, background="always"))
    client.call("job_output", job_id=job, wait_ms=20_000)
    assert project.json("jobs", "log", job)["output"] == "€€€\n" * 300_000
    client, job = start(project, python_tool(source, background="always", maxSpillBytes=2_000_005))
    client.call("job_output", job_id=job, wait_ms=20_000)
    done = project.run("jobs", "log", job)
    assert done.stdout == "€\n" + "€€€\n" * 200_000
    assert "[999996 bytes no longer kept]" in done.stderr


def test_a_call_that_is_busy_for_another_servers_job_says_how_to_end_it(project):
    _, job = start(project, gated_tool(background=True, detachAfterMs=100))
    other = project.serve(alone=True)
    assert f"`customtools-mcp jobs kill {job}`" in other.call("probe").text
    project.run("jobs", "kill", job)
    project.let_go()
    assert other.call("probe").code is None


def test_a_stopped_server_is_named_and_does_not_act_on_the_request_later(project):
    client, job = start(project, gated_tool(background="always"), alone=True)
    pid = project.started()
    server = psutil.Process(listed(project, job)["serverPid"])
    server.suspend()
    try:
        done = project.run("jobs", "kill", job)
    finally:
        server.resume()
    assert (done.returncode, f"process {server.pid}, gave no answer" in done.stderr) == (1, True)
    assert "running" in project.run("jobs", "log", job).stderr
    assert client.call("job_output", job_id=job).code is None
    server.suspend()
    assert project.run("jobs", "kill", "--server", job).returncode == 0
    eventually(lambda: not is_alive(pid) and not is_alive(server.pid))


def test_a_server_that_takes_no_requests_is_ended_only_when_asked(project):
    _, job = start(project, gated_tool(background="always"), alone=True)
    pid = project.started()
    (file,) = (state_folder() / "servers").glob("*.json")
    status = json.loads(file.read_text())
    del status["answersJobRequests"], status["jobs"][0]["startedAt"]  # As 0.2.0 writes it.
    file.write_text(json.dumps(status))
    assert job in project.run("jobs").stdout
    done = project.run("jobs", "kill", job)
    assert (f"jobs kill --server {job}" in done.stderr, is_alive(pid)) == (True, True)
    assert project.json("jobs", "kill", "--server", job)["running"] is False
    eventually(lambda: not is_alive(pid))


def test_damaged_and_abandoned_requests_do_no_harm(project):
    _, job = start(project, gated_tool(background="always"))
    project.started()
    folder = state_folder() / "job-requests"
    folder.mkdir()
    for number, text in enumerate(["{", "[]", '{"action": "log"}', '{"action": "dance"}']):
        (folder / f"{job}.{number}.request").write_text(text)
    (folder / "gone.0.answer").touch()
    os.utime(folder / "gone.0.answer", (time.time() - 600,) * 2)
    assert project.run("jobs", "log", job).stdout == "started\n"
    eventually(lambda: not list(folder.iterdir()))


@pytest.mark.skipif(sys.platform != "linux", reason="it needs the Linux sandbox")
def test_a_confined_program_cannot_end_a_job(project):
    need_bubblewrap()
    source = (
        "import pathlib\n"
        f"folder = pathlib.Path({str(state_folder())!r}, 'job-requests')\n"
        "print('ran', flush=True)\n"
        "folder.mkdir(parents=True, exist_ok=True)\n"
        "(folder / f'{sys.argv[1]}.0.request').write_text('{\"action\": \"kill\"}')"
    )
    parameters = {"job": {"type": "string", "required": True}}
    keys = {"parameters": parameters, "args": [{"arg": "job"}], "sandbox": "workspace-write"}
    confined = python_tool(source, "confined", **keys)
    project.define(gated_tool(background="always"), confined)
    client = project.serve()
    job, pid = client.call("probe").job_id, project.started()
    listed(project, job)
    assert project.run("jobs", "log", job).returncode == 0
    assert "ran" in client.call("confined", job=job).text
    assert project.run("jobs", "log", job).returncode == 0  # The server has looked again.
    assert (listed(project, job)["running"], is_alive(pid)) == (True, True)
