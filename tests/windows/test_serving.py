"""The transports, with the SDK's client and on the bare wire."""

import json
import subprocess

import httpx2
import pytest

from tests.support.project import COMMAND
from tests.support.sdk import connect, every_connection

pytestmark = pytest.mark.windows

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "raw", "version": "0"}}


@pytest.fixture(scope="module", autouse=True)
def _definitions(site):
    site.define(shells={"cmd": {"sandbox": "danger-full-access"}})


@every_connection
async def test_the_sdk_s_client_runs_a_command(site, transport, revision):
    async with connect(site, transport, revision) as client:
        assert "cmd" in [tool.name for tool in (await client.list_tools()).tools]
        result = await client.call_tool("cmd", {"command": "for %%i in (a b) do echo %%i"})
    assert (result.is_error, result.content[0].text.split()) == (False, ["a", "b"])


@pytest.fixture(scope="module")
def url(site):
    return site.serve_http()[0]


def test_http_needs_the_token_that_the_command_prints(site, url):
    def status(token):
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}
        message = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}
        return httpx2.post(url, json=message, headers=headers, timeout=60, trust_env=False).status_code

    assert (status("wrong"), status(site.run("token").stdout.strip())) == (401, 200)


def test_a_second_server_cannot_share_the_port(site, url):
    done = site.run("serve", "--http", httpx2.URL(url).port)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr


def test_stdio_takes_crlf_and_answers_in_utf8_with_bare_line_feeds(site):
    messages = [{"id": "é中", "method": "initialize", "params": HELLO}, {"id": "😀", "method": "ping"}]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([*COMMAND, "serve"], env=site.environment(), **pipes) as server:
        for message in messages:  # The first is answered before the SDK has loaded, the second by it.
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode() + b"\r\n")
            server.stdin.flush()
            line = server.stdout.readline()
            assert line.endswith(b"}\n")
            assert json.loads(line)["id"] == message["id"]
        assert server.communicate() == (b"", b"")
    assert server.returncode == 0
