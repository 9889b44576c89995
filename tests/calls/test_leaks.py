"""Secrets as real programs print them, and as the server might. All are made up."""

import base64
import http.server
import json
import os
import random
import sys
import threading

import pytest

from tests.support.programs import need
from tests.support.project import bash_tool, python_tool, tool
from tests.support.waiting import eventually

TOKEN = "tk_" + base64.urlsafe_b64encode(random.Random(1).randbytes(30)).decode()
PEM_LINES = base64.encodebytes(random.Random(2).randbytes(400)).decode().split()
PEM = "\n".join(["-----BEGIN MADE-UP KEY-----", *PEM_LINES, "-----END MADE-UP KEY-----"])
JWT = ".".join(base64.urlsafe_b64encode(random.Random(size).randbytes(size)).decode() for size in (18, 300, 33))


def uses(ref):
    return {"credentials": [{"env": "KEY", "ref": ref}]}


def shows_part_of(secret, text):
    return any(secret[start : start + 12] in text for start in range(len(secret) - 11))


@pytest.fixture
def web_server():
    """A server on loopback that answers with the target of each request, so also a proxy of sorts."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(f"answered {self.path}".encode())

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.posix
def test_a_secret_is_hidden_as_head_curl_and_urlencode_print_it(project, web_server):
    need("curl")
    encode = "import urllib.parse; print(urllib.parse.urlencode({'p': os.environ['KEY']}))"
    project.define(
        bash_tool('echo "$KEY" | head -3', "head", **uses("PEM")),
        bash_tool(f'curl -sv --noproxy "*" -u "pat:$KEY" http://{web_server}/', "curl", **uses("API")),
        python_tool(encode, "encode", **uses("PHRASE")),
    )
    client = project.serve(env={"PEM": PEM, "API": TOKEN, "PHRASE": "it's a p@ss/w0rd!&"})
    assert client.call("head").text == "-----BEGIN MADE-UP KEY-----\n" + "[redacted:PEM]\n" * 2
    sent = client.call("curl").notes
    assert "Authorization: Basic cGF0O" in sent
    assert not shows_part_of(base64.b64encode(f"pat:{TOKEN}".encode()).decode()[4:], sent)
    assert client.call("encode").text.strip() == "p=[redacted:PHRASE]"


def test_a_search_of_the_credentials_file_gives_none_of_its_secrets(project):
    dotenv = project.workspace / ".env"
    dotenv.write_text(f'SIGNING="{PEM}"\nSESSION={JWT}\nUNDECLARED={TOKEN}\nNODE_ENV=development\n')
    args = ["--no-config", "-n", "--max-columns=300", "--max-columns-preview", "--glob=.env", ".", "."]
    search = tool("search", executable=need("rg"), args=args)
    project.define(search, python_tool("pass", **uses("SIGNING")), credentialsFile=str(dotenv))
    found = project.serve().call("search").text
    assert "NODE_ENV=development" in found
    assert [secret for secret in (*PEM_LINES, JWT, TOKEN) if shows_part_of(secret, found)] == []


@pytest.mark.posix
def test_a_proxy_is_used_and_its_password_is_hidden(project, web_server):
    need("curl")
    project.define(bash_tool(f'echo "$http_proxy"; curl -sv http://{web_server}/page'))
    env = {"http_proxy": f"http://pat:madeup@{web_server}", "no_proxy": "", "NO_PROXY": ""}
    reply = project.serve(env=env).call("probe")
    assert reply.text == f"http://pat:[redacted:http_proxy]@{web_server}\nanswered http://{web_server}/page"
    assert "Proxy-Authorization: Basic [redacted:http_proxy]" in reply.notes


def test_a_failure_names_the_withheld_variable_that_could_be_its_cause(project):
    project.define(
        python_tool("sys.exit('set ACME_TOKEN first')", "named"),
        python_tool("sys.exit('Error: not logged in')", "vague"),
        python_tool("sys.exit(1)", "acme_deploy"),
        python_tool("sys.exit('2 tests failed')", "unrelated"),
        python_tool("sys.exit('ACME_TOKEN is ' + os.environ['ACME_TOKEN'])", "passed", passEnv=["ACME_TOKEN"]),
    )
    client = project.serve(env={"ACME_TOKEN": TOKEN, "ABLE_TOKEN": "other"})
    for name in ("named", "acme_deploy"):
        assert "`passEnv: [ACME_TOKEN]`" in client.call(name).text
    assert all(part in client.call("vague").text for part in ("ABLE_TOKEN", "ACME_TOKEN", "passEnv"))
    assert "passEnv" not in client.call("unrelated").text
    passed = client.call("passed").text
    assert ("passEnv" in passed, passed.endswith("is [redacted:ACME_TOKEN]")) == (False, True)


def test_a_credential_that_was_pasted_into_the_definitions_is_in_no_notice(project):
    job = python_tool("time.sleep(60)", background="always", **uses("API"))
    project.define(job)
    client = project.serve(env={"API": TOKEN})
    client.call("custom_tools_schema")
    project.define(job | {"parameters": {"key": {"type": "integer", "default": TOKEN}}})
    eventually(lambda: "default" in client.log, "the reload")
    started = client.call("probe")
    replies = [started, client.call("job_output", job_id=started.job_id), client.call("custom_tools_schema")]
    assert ["[redacted:API]" in json.dumps(reply) for reply in replies] == [True] * 3
    assert not shows_part_of(TOKEN, repr([client.received, client.log]))


def test_a_file_with_a_syntax_error_still_keeps_its_secrets(project):
    project.config.with_name("keys.env").write_text("STORED=a-stored-value\n")
    broken = "credentialsFile: keys.env\ntools: [{credentials: [{env: A, ref: PLAIN}, {env: B, ref: STORED}]\n"
    project.save(broken, project.config.with_name("broken.yaml"))
    project.define(python_tool("print(os.environ.get('PLAIN'), open('../config/keys.env').read())"))
    client = project.serve("--config", project.config.parent, env={"PLAIN": "an-inherited-value"})
    assert client.call("probe").text.strip() == "None STORED=[redacted:STORED]"


@pytest.mark.posix
@pytest.mark.parametrize("at_launch", [True, False])
def test_a_credentials_file_that_is_a_pipe_holds_up_only_the_tools_that_need_it(project, at_launch):
    needy = python_tool("print(os.environ['KEY'][::-1], os.environ['KEY'])", "needy", **uses("API"))
    impatient = tool("impatient", executable=sys.executable, timeoutMs=1000, **uses("API"))
    project.define(needy, impatient, python_tool("print('free')"), credentialsFile=".env")
    pipe = project.config.with_name(".env")
    if at_launch:
        os.mkfifo(pipe)
    client = project.serve()
    assert client.call("probe").text == "free\n"
    if not at_launch:
        os.mkfifo(pipe)

    unanswered = client.call("impatient")
    assert (unanswered.code, "named pipe" in unanswered.text) == ("CREDENTIAL_UNAVAILABLE", True)
    waiting = client.start_call("needy")
    assert client.call("probe").text == "free\n"
    pipe.write_text(f"API={TOKEN}\n")
    assert client.result(waiting).text.split() == [TOKEN[::-1], "[redacted:API]"]

    client.start_call("needy")
    client.call("probe")
    client.process.terminate()
    client.process.wait(20)
