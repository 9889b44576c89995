import base64
import json
import subprocess

import pytest
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

from tests.support.project import gated_tool, python_tool
from tests.support.raw_client import LEGACY, MODERN
from tests.support.waiting import eventually


def test_an_unknown_revision_is_offered_the_newest_handshake(project):
    project.define()
    assert project.launch(revision="1999-01-01").open()["protocolVersion"] == HANDSHAKE_PROTOCOL_VERSIONS[-1]


def test_each_request_gets_exactly_one_reply_even_when_all_are_sent_at_once(project):
    project.define(python_tool("print('hi')"))
    client = project.launch()
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    client.send({"id": 0, "method": "initialize", "params": hello})
    client.notify("notifications/initialized")
    requests = [client.start_call("probe"), client.start("tools/list"), client.start("ping")]
    assert all("result" in client.reply(each) for each in [0, *requests])
    assert sorted(message["id"] for message in client.received) == [0, *requests]


def test_bad_messages_get_errors_and_the_server_goes_on(project):
    project.define(python_tool("print('hi')", parameters={"p": {"type": "string"}}, args=[{"arg": "p"}]))
    client = project.serve()
    huge = {"name": "probe", "arguments": {"p": "x" * 2**24, "id": 5}}
    for line, request_id, code in [
        (b"not json", None, -32700),
        (b"\xff\xfe{", None, -32700),
        (b"[" * 200_000, None, -32700),
        (b"[]", None, -32600),
        (b'{"jsonrpc": "2.0", "id": "a"}', "a", -32600),
        (b'{"jsonrpc": "2.0", "id": 1.5, "method": "ping"}', None, -32600),
        (b'{"jsonrpc": "2.0", "id": "b", "method": "tools/call", "params": {"name": 5}}', "b", -32602),
        (b'{"jsonrpc": "2.0", "id": "c", "method": "no/such\\ud800"}', "c", -32601),
        (b'{"jsonrpc": "2.0", "id": "d", "method": "tools/call", "params": {"name": "\\ud800"}}', "d", -32602),
        (json.dumps({"jsonrpc": "2.0", "id": "e", "method": "tools/call", "params": huge}).encode(), "e", -32600),
        (json.dumps({"method": "tools/call", "params": huge, "jsonrpc": "2.0", "id": 77}).encode(), 77, -32600),
    ]:
        count = len(client.received)
        client.write(b"\r\n" + line + b"\r\n")
        (reply,) = eventually(lambda count=count: client.received[count:])
        assert (reply["id"], reply["error"]["code"]) == (request_id, code), line[:80]
    assert "16 MiB" in reply["error"]["message"]
    for arguments in ({"p": "\ud800"}, {"\ud800": 1}, {"p": float("nan")}, {"p": json.loads("[" * 400 + "]" * 400)}):
        assert client.call("probe", **arguments).code == "INVALID_ARGUMENT"
    assert client.call("probe").text.strip() == "hi"


def test_a_bad_file_is_reported_and_the_server_goes_on(project):
    project.save("tools: [")
    client = project.serve()
    assert "SYNTAX_ERROR" in client.call("custom_tools_schema").text
    assert eventually(lambda: "tools.yaml:1:9: SYNTAX_ERROR" in client.log)


def test_requests_may_come_from_a_file(project):
    project.define()
    envelope = {"io.modelcontextprotocol/protocolVersion": MODERN, "io.modelcontextprotocol/clientCapabilities": {}}
    requests = [
        {"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {"_meta": envelope}},
        {"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "job_list", "_meta": envelope}},
    ]
    (project.folder / "requests").write_text("\n".join(map(json.dumps, requests)))
    with open(project.folder / "requests") as stdin:
        done = subprocess.run(project.serve_command, stdin=stdin, capture_output=True, env=project.environment())
    assert ([list(json.loads(line)) for line in done.stdout.splitlines()], done.returncode) == (
        [["jsonrpc", "id", "result"]] * 2,
        0,
    )


def test_large_replies_in_flight_together_stay_whole(project):
    project.define(python_tool("print('é' * 400_000, end='')", maxOutputBytes=1_000_000, concurrency="parallel"))
    client = project.serve()
    assert {client.result(each).text for each in [client.start_call("probe") for _ in range(6)]} == {"é" * 400_000}


def batch_of(*messages):
    return json.dumps([{"jsonrpc": "2.0", **each} if isinstance(each, dict) else each for each in messages]).encode()


def test_a_batch_is_answered_in_one_under_the_revision_that_has_them(project):
    project.define(python_tool("print('hi', end='')"), gated_tool("slow"))
    client = project.serve(revision="2025-03-26")
    call = {"id": "a", "method": "tools/call", "params": {"name": "probe"}}
    slow = {"id": "b", "method": "tools/call", "params": {"name": "slow"}}
    client.write(
        batch_of(call, slow, {"method": "notifications/initialized"}, 7, {"id": "c", "method": "ping"}) + b"\n"
    )
    project.started("slow")
    client.write(batch_of({"method": "notifications/cancelled", "params": {"requestId": "b"}}) + b"\n")
    (batch,) = eventually(lambda: client.batches)
    replies = {reply["id"]: reply for reply in batch}
    assert replies.keys() == {"a", "c", None}
    assert (replies["a"]["result"]["content"][0]["text"], replies[None]["error"]["code"]) == ("hi", -32600)
    client.write(b"[]\n")
    assert client.reply(None)["error"]["code"] == -32600
    assert len(client.batches) == 1

    later = project.serve(revision="2025-06-18")
    later.write(batch_of(call) + b"\n")
    assert later.reply(None)["error"]["code"] == -32600


@pytest.mark.parametrize("revision", [LEGACY, MODERN])
def test_a_cursor_that_was_never_given_out_is_refused(project, revision):
    project.define(python_tool("pass"))
    client = project.serve(revision=revision)
    assert client.request("tools/list", {"cursor": "page-2"})["error"]["code"] == -32602
    assert client.request("tools/list", {"cursor": ""})["result"]["tools"]


def test_bare_json_is_marked_only_for_the_client_that_misreads_it(project):
    project.define(python_tool("print(42, end='')"))
    for name, text in ("gemini-cli-mcp-client", "[output]\n42"), ("another", "42"):
        client = project.launch()
        hello = {"protocolVersion": LEGACY, "capabilities": {}, "clientInfo": {"name": name, "version": "1"}}
        client.request("initialize", hello)
        assert client.call("probe")["content"][0]["text"] == text


def test_audio_is_a_resource_under_the_revision_that_lacks_it(project):
    sound = b"RIFF$\0\0\0WAVEfmt "
    output = {"parse": "binary", "mimeType": "audio/wav"}
    project.define(python_tool(f"sys.stdout.buffer.write({sound!r})", output=output))
    old, new = (project.serve(revision=each).call("probe")["content"][0] for each in ("2024-11-05", "2025-03-26"))
    assert (old["type"], old["resource"]["mimeType"], new["type"]) == ("resource", "audio/wav", "audio")
    assert base64.b64decode(old["resource"]["blob"]) == base64.b64decode(new["data"]) == sound


@pytest.mark.parametrize("revision", [LEGACY, MODERN])
def test_a_question_that_nobody_answered_moves_to_the_terminal(project, revision):
    project.define(python_tool("open('ran', 'w')", approval="always"))
    client = project.serve(revision=revision, capabilities={"elicitation": {}})
    cancelled = client.call_answering("probe", {"elicitation/create": {"action": "cancel"}})
    assert cancelled.code == "APPROVAL_UNAVAILABLE"
    assert "customtools-mcp approve" in json.dumps(cancelled)
    assert client.call_answering("probe", {"elicitation/create": {"action": "decline"}}).code == "APPROVAL_REJECTED"
    assert not (project.workspace / "ran").exists()
