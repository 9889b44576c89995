"""Each way in which `install` can connect a real client."""

import json
import os
import re
import shlex
import subprocess
from functools import partial
from pathlib import Path

import psutil
import pytest

from tests.agents.clients import CLIENTS, codex
from tests.agents.providers import OpenAICodeMode
from tests.support.project import COMMAND, gated_tool, python_tool
from tests.support.waiting import eventually

pytestmark = pytest.mark.slow

WHERE = python_tool("print('in', os.getcwd())", "where")


def put_on_path(desktop, source):
    """A shell script that a project's entry finds in place of the real command."""
    script = desktop.home / "bin" / "customtools-mcp"
    script.parent.mkdir()
    script.write_text(f"#!/bin/sh\n{source}\n")
    script.chmod(0o755)
    desktop.environment["PATH"] = f"{script.parent}{os.pathsep}{desktop.environment['PATH']}"


def messages_in(file):
    return [json.loads(line) for line in file.read_text().splitlines()]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_project_entry_serves_the_project_and_the_recorded_opening_is_true(desktop, project, client):
    (project.workspace / ".customtools").mkdir()
    project.save(json.dumps(WHERE), project.workspace / ".customtools" / "tools.yaml")
    recording = desktop.home / "input.jsonl"
    put_on_path(desktop, f'tee {shlex.quote(str(recording))} | {shlex.join(COMMAND)} "$@"')
    desktop.run("install", client, "--scope", "project")
    with desktop.agent(client) as model:
        assert f"in {project.workspace}" in model.call("where").text
    opening = messages_in(Path(__file__).with_name("openings") / f"{client}.jsonl")
    assert messages_in(recording)[: len(opening)] == opening


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("scope", ["user", "project"])
def test_an_http_entry_gets_past_the_token(desktop, project, client, scope):
    project.define(WHERE)
    argv = [*COMMAND, "serve", "--http", "--config", project.config]
    server = desktop.enter_context(desktop.start(argv, stdout=subprocess.PIPE))
    desktop.callback(server.terminate)
    desktop.run("install", client, "--http", "--scope", scope)
    assert "Serving" in server.stdout.readline()
    if scope == "project":
        desktop.environment["CUSTOMTOOLS_TOKEN"] = desktop.run("token").strip()
    with desktop.agent(client) as model:
        assert f"in {project.workspace}" in model.call("where").text


def test_two_clients_share_a_job_that_a_third_reads_and_kills(desktop, project):
    project.define(gated_tool("serve", background="always"))
    desktop.callback(desktop.run, "daemon", "stop")
    for client in CLIENTS:
        desktop.run("install", client, "--shared", "--config", project.config)

    with desktop.agent("codex") as second:
        with desktop.agent("claude-code") as first:
            job_id = re.search(r"\b[0-9a-f]{20}\b", first.call("serve").text)[0]
            program = psutil.Process(project.started("serve"))
            assert job_id in second.call("job_list").text
        assert "running" in second.call("job_output", job_id=job_id).text

    with desktop.agent("gemini") as third:
        assert "started" in third.call("job_output", job_id=job_id, offset=0).text
        assert program.is_running()
        third.call("job_kill", job_id=job_id)
        eventually(lambda: not program.is_running(), "the job's end")
    with desktop.agent("opencode") as fourth:
        assert "job_kill" in fourth.call("job_output", job_id=job_id).text


@pytest.mark.parametrize("client", ["claude-code", "gemini", "opencode"])
def test_a_server_started_in_the_home_folder_works_in_the_clients_root(desktop, project, client):
    project.define(WHERE)
    put_on_path(desktop, "cd && exec " + shlex.join([*COMMAND, "serve", "--config", str(project.config)]))
    desktop.run("install", client, "--scope", "project")
    with desktop.agent(client) as model:
        assert f"in {project.workspace}" in model.call("where").text


@pytest.mark.parametrize(("answer", "shown"), [("accept", "is live"), ("decline", "APPROVAL_REJECTED")])
def test_claude_code_passes_on_the_answer_to_an_approval(desktop, project, answer, shown):
    project.define(python_tool("print('is live')", "deploy", approval="always"))
    desktop.run("install", "claude-code", "--config", project.config)
    # A hook stands in for the person.
    reply = {"hookEventName": "Elicitation", "action": answer, "content": {"approve": True}}
    hook = {"type": "command", "command": shlex.join(["echo", json.dumps({"hookSpecificOutput": reply})])}
    (desktop.home / ".claude").mkdir()
    (desktop.home / ".claude" / "settings.json").write_text(json.dumps({"hooks": {"Elicitation": [{"hooks": [hook]}]}}))
    with desktop.agent("claude-code") as model:
        assert shown in model.call("deploy").text


def test_codex_shows_the_tools_to_a_model_that_calls_them_from_code(desktop, project):
    project.define(python_tool("print('all done'); print('a warning', file=sys.stderr)", "warn"))
    desktop.run("install", "codex", "--config", project.config)
    client = CLIENTS["codex"]._replace(provider=OpenAICodeMode(), prepare=partial(codex, model="gpt-6.2-sol"))
    with desktop.agent(client) as model:
        text = model.call("warn").text
    assert "all done" in text
    assert "a warning" in text
