"""Repeating a call that failed on a refused host asks the person about that host."""

import re
import sys

import pytest

from tests.sandbox.harness import CAN_ASK, Question
from tests.support.programs import need_bubblewrap
from tests.support.project import python_tool
from tests.support.raw_client import MODERN
from tests.support.terminal import answer_at_terminal

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these need a network namespace")

# It runs the server beside a mock company proxy, which answers for every host.
BESIDE_A_MOCK = """
import http.server, os, subprocess, sys, threading

class Mock(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"from the mock")

mock = http.server.HTTPServer(("127.0.0.1", 3128), Mock)
threading.Thread(target=mock.serve_forever, daemon=True).start()
env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
sys.exit(subprocess.call(sys.argv[1:], env=env | {"http_proxy": "http://127.0.0.1:3128"}))
"""
FETCH = "import urllib.request; print(urllib.request.urlopen('http://registry.test/').read().decode())"


def fetcher(name="fetch", source=FETCH, **keys):
    return python_tool(source, name, sandbox="read-only", network=False, **keys)


@pytest.fixture
def project(project):
    isolated = [need_bubblewrap(), "--dev-bind", "/", "/", "--unshare-net", "--"]
    project.serve_command = [*isolated, sys.executable, "-c", BESIDE_A_MOCK, *project.serve_command]
    project.define(fetcher(), fetcher("other"))
    return project


def test_a_yes_holds_for_that_tool_and_definition_until_it_is_forgotten(project):
    client = project.serve(capabilities=CAN_ASK)
    assert "the user is asked to allow registry.test" in client.call("fetch").text
    question = Question(client, "fetch")
    assert question.text.startswith("Let fetch reach registry.test?")
    assert "could send the project there" in question.text
    assert question.answer(approve=True).text == "from the mock\n"
    assert client.call("fetch").code is None
    assert client.call("other").code == "PROCESS_EXIT"
    assert "fetch may reach registry.test" in project.run("status").stdout

    project.define(fetcher(source=f"{FETCH}  # Edited."))
    later = project.serve()
    assert later.call("fetch").code == "PROCESS_EXIT"
    project.run("trust", "--forget")
    assert project.json("status")[0]["allowed"] == []


def test_an_exit_code_that_the_tool_takes_for_an_answer_asks_too(project):
    project.define(fetcher(successCodes=[0, 1]))
    client = project.serve(capabilities=CAN_ASK)
    assert client.call("fetch").code is None
    assert Question(client, "fetch").answer(approve=True).text == "from the mock\n"


def test_after_a_no_it_runs_as_before_and_asks_no_more(project):
    client = project.serve(capabilities=CAN_ASK)
    client.call("fetch")
    assert Question(client, "fetch").answer(approve=False).code == "PROCESS_EXIT"
    assert "the user chose not to allow" in client.call("fetch").text
    assert len(client.heard("elicitation/create")) == 1


def test_where_nobody_can_be_asked_it_runs_and_gives_the_approve_line(project):
    client = project.serve()
    client.call("fetch")
    reply = client.call("fetch")
    assert reply.code == "PROCESS_EXIT"
    request_id = re.search(r"mcp approve (\w+)", reply.text)[1]
    assert answer_at_terminal(project, "approve", request_id, answer="y").returncode == 0
    assert client.call("fetch").text == "from the mock\n"


def test_in_the_modern_era_an_unanswered_question_gives_way_to_the_next(project):
    project.define(fetcher(approval="always"))
    client = project.serve(revision=MODERN, capabilities=CAN_ASK)

    def call_answering(*actions):
        result = client.result(client.start_call("fetch"))
        for action in actions:
            responses = {"approval": {"action": action, "content": {"approve": True}}}
            answer = {"inputResponses": responses, "requestState": result["requestState"]}
            result = client.result(client.start_call("fetch", **answer))
        return result

    assert call_answering("accept").code == "PROCESS_EXIT"
    assert "mcp approve" in call_answering("cancel", "accept").text
    assert call_answering("accept", "accept").text == "from the mock\n"


def test_a_tool_with_credentials_is_never_asked_about(project):
    project.define(fetcher(credentials=[{"env": "TOKEN", "ref": "TOKEN"}]))
    client = project.serve(capabilities=CAN_ASK, env={"TOKEN": "made-up-secret"})
    client.call("fetch")
    assert "only the hosts in its definition" in client.call("fetch").text
    assert not client.heard("elicitation/create")
