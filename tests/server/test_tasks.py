"""Jobs as tasks, on the wire."""

from datetime import datetime

import httpx2
import pytest

from tests.support.project import gated_tool, python_tool
from tests.support.raw_client import LEGACY, MODERN, Reply
from tests.support.waiting import eventually, is_alive

WITH_TASKS = {"extensions": {"io.modelcontextprotocol/tasks": {}}}


class HttpClient:
    def __init__(self, url):
        self._url = url

    def request(self, method, params):
        meta = {
            "io.modelcontextprotocol/protocolVersion": MODERN,
            "io.modelcontextprotocol/clientCapabilities": WITH_TASKS,
        }
        headers = {
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": MODERN,
            "Mcp-Method": method,
            "Mcp-Name": params.get("name") or params["taskId"],
        }
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params | {"_meta": meta}}
        return httpx2.post(self._url, json=body, headers=headers, trust_env=False).json()


def serve(project, way="alone", **options):
    if way == "http":
        url, _ = project.serve_http("--no-auth")
        return HttpClient(url)
    if way == "shared":
        project.callback(project.run, "daemon", "stop")
        return project.serve("--shared", revision=MODERN, capabilities=WITH_TASKS, **options)
    return project.serve(revision=MODERN, capabilities=WITH_TASKS, **options)


def call(client, tool, **arguments):
    return Reply(client.request("tools/call", {"name": tool, "arguments": arguments})["result"])


def ask(client, method, task_id, **params):
    return client.request(f"tasks/{method}", {"taskId": task_id, **params})["result"]


def ended(client, task_id):
    eventually(lambda: ask(client, "get", task_id)["status"] != "working", "the task's end")
    return ask(client, "get", task_id)


@pytest.mark.parametrize("way", ["alone", "shared", "http"])
def test_a_job_is_a_task_that_succeeds_fails_or_is_cancelled(project, way):
    project.define(
        gated_tool("build", detachAfterMs=50, after="print('all built')"),
        gated_tool("check", background="always", after="sys.exit('no disk')"),
    )
    client = serve(project, way)

    task = call(client, "build")
    task_id = task["taskId"]
    assert (task["resultType"], task["status"], task["ttlMs"]) == ("task", "working", None)
    assert ask(client, "get", task_id) == task | {"resultType": "complete"}
    assert ask(client, "update", task_id, inputResponses={})["resultType"] == "complete"
    project.let_go("build")
    done = ended(client, task_id)
    assert (done["status"], done["createdAt"]) == ("completed", task["createdAt"])
    assert datetime.fromisoformat(done["lastUpdatedAt"]) >= datetime.fromisoformat(task["createdAt"])
    assert (done["result"]["isError"], Reply(done["result"]).text) == (False, "started\nall built\n")
    assert call(client, "job_output", job_id=task_id).text == "started\nall built\n"
    ask(client, "cancel", task_id)
    assert ask(client, "get", task_id) == done

    project.let_go("check")
    done = ended(client, call(client, "check")["taskId"])
    failure = Reply(done["result"])
    assert (done["status"], failure["isError"], failure.code) == ("completed", True, "PROCESS_EXIT")
    assert "no disk" in failure.text

    task_id = call(client, "check", tag="endless")["taskId"]
    pid = project.started("endless")
    assert ask(client, "cancel", task_id)["resultType"] == "complete"
    assert (ask(client, "get", task_id)["status"], is_alive(pid)) == ("cancelled", False)
    assert call(client, "job_output", job_id=task_id).text == "started\n"


def test_a_result_is_redacted_and_within_the_tools_limit(project):
    source = "print(*range(9999), os.environ['API_TOKEN'], sep='\\n')"
    credentials = [{"env": "API_TOKEN", "ref": "API_TOKEN"}]
    project.define(python_tool(source, background="always", maxOutputBytes=200, credentials=credentials))
    client = serve(project, env={"API_TOKEN": "made-up-token"})
    result = Reply(ended(client, call(client, "probe")["taskId"])["result"])
    assert "9998" in result.text
    assert "made-up-token" not in result.text
    assert len(result.text) <= 200
    assert "earlier bytes are left out" in result.notes


def test_other_calls_are_no_tasks(project):
    project.define(
        python_tool("print('quick')", "quick", detachAfterMs=60_000),
        gated_tool("server", readyWhen="started"),
        python_tool("input('> ')", "prompt", interactive=True, sandbox="danger-full-access"),
    )
    client = serve(project)
    assert call(client, "quick").text == "quick\n"
    assert "[ready: started]" in call(client, "server").notes
    assert "job_input" in call(client, "prompt").notes


def test_each_request_must_declare_the_extension(project):
    project.define(gated_tool(background="always"))
    client = project.launch(revision=MODERN, capabilities=WITH_TASKS)
    assert client.open()["capabilities"]["extensions"] == WITH_TASKS["extensions"]
    for method in "tasks/get", "tasks/update", "tasks/cancel":
        assert client.request(method, {"taskId": "unknown"})["error"]["code"] == -32602

    client.capabilities = {}
    assert "extensions" not in client.open()["capabilities"]
    job_id = call(client, "probe").job_id
    for method in "tasks/get", "tasks/update", "tasks/cancel":
        error = client.request(method, {"taskId": job_id})["error"]
        assert (error["code"], error["data"]) == (-32021, {"requiredCapabilities": WITH_TASKS})


def test_the_handshake_era_has_no_tasks(project):
    project.define(gated_tool(background="always"))
    client = project.serve(revision=LEGACY, capabilities=WITH_TASKS)
    job_id = call(client, "probe").job_id
    assert client.request("tasks/get", {"taskId": job_id})["error"]["code"] == -32601
