import json
import os
import signal
import stat
import threading
from pathlib import Path

import httpx2
import pytest

from tests.support.project import gated_tool, python_tool
from tests.support.raw_client import LEGACY, MODERN
from tests.support.waiting import is_alive


def post(url, token, tool="probe", arguments=None, **headers):
    envelope = {"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}}
    params = {"name": tool, "arguments": arguments or {}, "_meta": envelope}
    headers |= {"MCP-Protocol-Version": MODERN, "Mcp-Method": "tools/call", "Mcp-Name": tool}
    headers |= {"Accept": "application/json, text/event-stream"} | (
        {"Authorization": f"Bearer {token}"} if token else {}
    )
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return httpx2.post(url, json=body, headers=headers, trust_env=False, timeout=60)


@pytest.mark.parametrize("address", ["0", "0.0.0.0:0"])
def test_token_host_and_origin_are_checked_on_every_bind_address(project, address):
    project.define(python_tool("open('ran', 'a').write('x')"))
    url, _ = project.serve_http("--http", address, "--allow-host", "proxy.test")
    url = url.replace("0.0.0.0", "127.0.0.1")
    token, port = project.run("token").stdout.strip(), httpx2.URL(url).port
    assert [post(url, wrong).status_code for wrong in (None, "wrong", token[:-1])] == [401] * 3
    for host in ("evil.test", f"evil.test:{port}", f"127.0.0.1.evil.test:{port}", "127.0.0.1:1"):
        assert post(url, token, Host=host).status_code == 421
    for origin in ("http://evil.test", "null", "http://localhost:1", f"http://127.0.0.1:{port}.evil.test"):
        assert post(url, token, Origin=origin).status_code == 403
    assert post(url.replace("/mcp", "/other"), token).status_code == 404
    assert not (project.workspace / "ran").exists()
    for headers in ({}, {"Host": f"localhost:{port}", "Origin": f"http://localhost:{port}"}, {"Host": "proxy.test"}):
        assert post(url, token, **headers).json()["result"]["isError"] is False


@pytest.mark.posix
def test_the_token_is_kept_for_its_owner_alone(project):
    token = project.run("token").stdout
    assert (len(token) > 32, project.run("token").stdout) == (True, token)
    state = Path(os.environ["CUSTOMTOOLS_STATE"])
    assert [stat.S_IMODE(path.stat().st_mode) for path in (state, state / "token")] == [0o700, 0o600]
    assert project.run("token", env={"CUSTOMTOOLS_TOKEN": "mine"}).stdout == "mine\n"


def test_no_auth_is_for_loopback_only_and_a_taken_port_is_named(project):
    project.define(python_tool("pass"))
    refused = project.run("serve", "--http", "0.0.0.0:0", "--no-auth")
    assert (refused.returncode, "--no-auth is refused" in refused.stderr) == (2, True)
    url, _ = project.serve_http("--no-auth")
    assert post(url, None).status_code == 200
    taken = project.run("serve", "--http", httpx2.URL(url).port)
    assert (taken.returncode, "can't listen on 127.0.0.1" in taken.stderr) == (1, True)


def test_a_message_may_be_16_mib_and_no_more(project):
    piece = {"parameters": {"p": {"type": "string"}}, "args": [{"arg": "p", "stdin": "raw"}]}
    project.define(python_tool("print(len(sys.stdin.read()), end='')", **piece))
    url, _ = project.serve_http("--no-auth")
    assert post(url, None, arguments={"p": "x" * 10**7}).json()["result"]["content"][0]["text"] == str(10**7)
    refused = post(url, None, arguments={"p": "x" * 2**24})
    assert (refused.status_code, "16 MiB" in refused.text) == (413, True)


@pytest.mark.posix
def test_a_signal_stops_running_calls_and_tells_their_clients(project):
    project.define(gated_tool())
    url, server = project.serve_http("--no-auth")
    replies = []
    calling = threading.Thread(target=lambda: replies.append(post(url, None)))
    calling.start()
    pid = project.started()
    server.send_signal(signal.SIGTERM)
    assert (server.wait(20), is_alive(pid), server.stderr.read()) == (0, False, b"")
    calling.join()
    assert "[ABORTED]" in replies[0].text


class HandshakeClient:
    def __init__(self, url, revision):
        self._url = url
        self.headers = {"Accept": "application/json, text/event-stream"}
        hello = {"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
        self.headers["Mcp-Session-Id"] = self.post(request(0, "initialize", hello)).headers["Mcp-Session-Id"]
        if revision > "2025-03-26":
            self.headers["MCP-Protocol-Version"] = revision

    def post(self, body):
        return httpx2.post(self._url, json=body, headers=self.headers, trust_env=False, timeout=60)


def request(request_id, method, params=None):
    return {"jsonrpc": "2.0", "id": request_id, "method": method, "params": params or {}}


def events(response):
    return [json.loads(line[5:]) for line in response.text.splitlines() if line.startswith("data:")]


def test_a_batch_is_taken_under_the_revision_that_has_them(project):
    project.define(python_tool("print('hi', end='')"))
    url, _ = project.serve_http("--no-auth")
    client = HandshakeClient(url, "2025-03-26")
    notification = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    assert client.post([notification, notification]).status_code == 202
    batch = [request(1, "tools/call", {"name": "probe"}), notification, 7, request(2, "ping")]
    replies = {reply["id"]: reply for reply in events(client.post(batch))}
    assert replies.keys() == {1, 2, None}
    assert (replies[1]["result"]["content"][0]["text"], replies[None]["error"]["code"]) == ("hi", -32600)
    assert client.post([]).status_code == 400
    assert client.post([notification] * 1000).status_code == 413
    client.headers["Mcp-Session-Id"] = "expired"
    assert client.post([request(3, "ping")]).status_code == 404
    assert HandshakeClient(url, LEGACY).post(batch).status_code == 400


def test_a_lone_reply_comes_in_one_piece_and_progress_still_streams(project):
    project.define(python_tool("print('hi', flush=True); time.sleep(0.7)"))
    url, _ = project.serve_http("--no-auth")
    client = HandshakeClient(url, LEGACY)
    lone = client.post(request("a", "tools/list"))
    assert (int(lone.headers["Content-Length"]), events(lone)[0]["id"]) == (len(lone.content), "a")
    *progress, reply = events(client.post(request(2, "tools/call", {"name": "probe", "_meta": {"progressToken": 1}})))
    assert ({each["method"] for each in progress}, reply["id"]) == ({"notifications/progress"}, 2)
