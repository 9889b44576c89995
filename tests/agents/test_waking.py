"""Claude Code takes a job as a task, but only on a terminal."""

import json
import re

import pytest

from tests.agents.clients import CLIENTS, claude_code_at_terminal
from tests.support.project import gated_tool

pytestmark = pytest.mark.slow

CLAUDE_CODE = CLIENTS["claude-code"]._replace(prepare=claude_code_at_terminal)


def woken_with(model):
    model.wait_for_turn()
    return json.dumps(model.request["messages"][-1])


def test_an_idle_model_is_woken_with_a_success_and_with_a_failure(desktop, project):
    project.define(
        gated_tool("build", background="always", after="print('all built')"),
        gated_tool("check", detachAfterMs=100, after="sys.exit('no disk')"),
        gated_tool("watch", background="always"),
    )
    desktop.run("install", "claude-code", "--config", project.config)
    with desktop.agent_at_terminal(CLAUDE_CODE) as model:
        endings = [("build", "completed", "all built"), ("check", "failed", "no disk")]
        for tool, status, output in endings:
            model.call(tool)
            model.finish()
            project.let_go(tool)
            news = woken_with(model)
            assert f"<status>{status}</status>" in news
            assert output in news

        job_id = re.search(r"task ([0-9a-f]{20})", model.call("watch").text)[1]
        project.started("watch")
        assert "started" in model.call("job_output", job_id=job_id).text
