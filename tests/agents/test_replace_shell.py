"""Which tools of its own each real client offers its model, with `--replace-shell` and after it."""

import json
import re
import shlex
from functools import partial

import pytest

from tests.agents.clients import CLIENTS, codex
from tests.agents.providers import OpenAICodeMode
from tests.agents.test_connecting import WHERE, put_on_path
from tests.support.project import COMMAND

pytestmark = pytest.mark.slow

# Wider than what `install` turns off, so that a new tool for commands is noticed.
RUNS_COMMANDS = re.compile(r"bash|shell|exec|command|stdin|terminal|monitor|process|repl\b", re.I)
# Claude Code names the tools that it holds back for a search in a message, one on each line.
HELD_BACK = re.compile(r"before calling them:((?:\\n\w+)+)")

ASKED = {name: (name, client) for name, client in CLIENTS.items()}
ASKED["codex-code-mode"] = (
    "codex",
    CLIENTS["codex"]._replace(provider=OpenAICodeMode(), prepare=partial(codex, model="gpt-6.2-sol")),
)


def own_shells(client, model):
    names = list(client.provider.tools(model.request))
    for lines in HELD_BACK.findall(json.dumps(model.request)):
        names += lines.split("\\n")
    return [name for name in names if RUNS_COMMANDS.search(name)]


@pytest.mark.parametrize("asked", ASKED)
@pytest.mark.parametrize("scope", ["user", "project"])
def test_the_model_has_our_tools_and_no_shell_until_uninstall(desktop, project, asked, scope):
    name, client = ASKED[asked]
    if name == "gemini":  # Without a person, it offers a shell only if nothing needs approval.
        client = client._replace(prepare=partial(approving_all, client.prepare))
    tools = project.workspace / "tools.yaml"
    project.save(json.dumps(WHERE), tools)
    put_on_path(desktop, f'exec {shlex.join(COMMAND)} "$@"')
    install = ["install", name, "--scope", scope, "--config", tools]

    desktop.run(*install, "--replace-shell")
    with desktop.agent(client) as model:
        assert own_shells(client, model) == []
        assert f"in {project.workspace}" in model.call("where").text

    desktop.run(*install, "--uninstall")
    desktop.run(*install)
    with desktop.agent(client) as model:
        assert own_shells(client, model)


def approving_all(prepare, *where):
    arguments, variables = prepare(*where)
    return [*arguments, "--yolo"], variables
