import json
import os
import subprocess
from pathlib import Path

import pytest
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from customtools_mcp.server import card, early
from tests.support.project import COMMAND, python_tool
from tests.support.raw_client import MODERN
from tests.support.waiting import eventually

APPS = {"extensions": {card.EXTENSION: {"mimeTypes": [card.MIME_TYPE]}}}
RICH = python_tool(
    "print([])",
    title="T é",
    whenToUse="Often.",
    readOnly=True,
    destructive=False,
    parameters={"p": {"type": "array", "items": "number", "min": 0.5, "default": [1]}},
    args=[{"stdin": "json"}],
    output={"parse": "json", "schema": {"type": ["array", "null"], "default": None}},
)


NO_SDK = """
import sys, threading

class Stall:
    def find_spec(name, *_):
        if name == "mcp":
            threading.Event().wait()

sys.meta_path.insert(0, Stall)
"""
NO_EARLY_ANSWERS = "from customtools_mcp.server.early import EarlyAnswers\nEarlyAnswers._result = lambda *_: None"


def test_early_answers_know_the_revisions_that_the_sdk_serves():
    assert (early.HANDSHAKE_REVISIONS, (early.MODERN_REVISION,)) == (
        HANDSHAKE_PROTOCOL_VERSIONS,
        MODERN_PROTOCOL_VERSIONS,
    )


@pytest.mark.parametrize(
    ("revision", "capabilities"),
    [*((each, {}) for each in (*HANDSHAKE_PROTOCOL_VERSIONS, MODERN)), ("2025-11-25", APPS), (MODERN, APPS)],
)
def test_early_answers_are_the_sdks_own(project, revision, capabilities):
    project.define(RICH, instructions="Hello.", shells={"bash": {}})
    answers = []
    for patch in (NO_SDK, NO_EARLY_ANSWERS):
        client = project.launch(revision=revision, capabilities=capabilities, env=project.patched(patch))
        answers.append([client.open(), client.request("tools/list")])
    assert answers[0] == answers[1]
    assert client.call("probe")["structuredContent" if revision >= "2025-06-18" else "content"]


def test_the_list_is_never_a_remembered_one(project):
    project.define(python_tool("pass", "aaa"))
    first = project.serve()
    first.call("aaa")
    eventually(lambda: list(Path(os.environ["CUSTOMTOOLS_STATE"]).glob("listings/[!.]*")))
    assert next(iter(project.serve().tools())) == "aaa"
    stamp = project.config.stat()
    project.define(python_tool("pass", "bbb"))
    os.utime(project.config, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert next(iter(project.serve().tools())) == "bbb"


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
        done = subprocess.run([*COMMAND, "serve"], stdin=stdin, capture_output=True, env=project.environment())
    assert ([list(json.loads(line)) for line in done.stdout.splitlines()], done.returncode) == (
        [["jsonrpc", "id", "result"]] * 2,
        0,
    )


def test_large_replies_in_flight_together_stay_whole(project):
    project.define(python_tool("print('é' * 400_000, end='')", maxOutputBytes=1_000_000, concurrency="parallel"))
    client = project.serve()
    assert {client.result(each).text for each in [client.start_call("probe") for _ in range(6)]} == {"é" * 400_000}
