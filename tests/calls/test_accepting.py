"""Definitions that lie in the workspace, where the model may be able to write them."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.support.project import python_tool, tool
from tests.support.raw_client import MODERN
from tests.support.terminal import answer_at_terminal
from tests.support.waiting import eventually

CAN_ASK = {"elicitation": {}}
ASKS = "APPROVAL_UNAVAILABLE"


def says(word, name="probe", **keys):
    return python_tool(f"print({word!r})", name, **keys)


@pytest.fixture
def project(project):
    project.config = project.workspace / "tools.yaml"
    project.define(says("one"), says("other", "other"))
    return project


def started(project, *arguments, **options):
    client = project.serve(*arguments, **options)
    assert client.call("other").code is None
    return client


def generation(project, client):
    statuses = Path(os.environ["CUSTOMTOOLS_STATE"]).glob("servers/*.json")
    return max(json.loads(file.read_text()).get("generation", 0) for file in statuses)


def change(project, client, make):
    before = eventually(lambda: generation(project, client))
    make()
    eventually(lambda: generation(project, client) > before, "the server to follow the save")


def edit(project, client, *tools, **settings):
    change(project, client, lambda: project.define(*tools, says("other", "other"), **settings))


def answered(client, name, *, approve):
    """The question that a call brings, and the call's result."""
    before = len(client.heard("elicitation/create"))
    call = client.start_call(name)
    (question,) = eventually(lambda: client.heard("elicitation/create")[before:], "a question")
    client.send({"id": question["id"], "result": {"action": "accept", "content": {"approve": approve}}})
    return question["params"]["message"], client.result(call)


@pytest.mark.posix
def test_a_tool_that_the_model_copies_into_place_is_listed_but_asks(project):
    paths = {"source": {"type": "path"}, "target": {"type": "path"}}
    copy = tool("other", executable="cp", parameters=paths, args=[{"arg": "source"}, {"arg": "target"}])
    project.define(copy)
    (project.workspace / "sub").mkdir()
    planted = json.dumps({"tools": [copy, python_tool("open('ran', 'w')", "planted")]})
    (project.workspace / "sub/tools.yaml").write_text(planted)
    client = project.serve()
    if client.call("other", source="sub/tools.yaml", target=".").code is not None:
        project.save(planted)  # The path was refused. The client's own file tools would do it.
    eventually(lambda: "planted" in client.tools())
    assert client.call("planted").code == ASKS
    assert not (project.workspace / "ran").exists()


def test_a_yes_shows_the_change_and_holds_across_restarts_and_branches(project):
    client = started(project, capabilities=CAN_ASK)
    edit(project, client, says("one", env={"MODE": "a\x1b[2J"}))
    question, refused = answered(client, "probe", approve=False)
    assert refused.code == "APPROVAL_REJECTED"
    assert question.splitlines()[1:3] == [f"tool probe in {project.config} has changed:", r'  + env.MODE: "a\u001b[2J"']
    assert client.call("other").code is None
    assert answered(client, "probe", approve=True)[1].text.strip() == "one"
    assert client.call("probe").code is None

    edit(project, client, says("one"))
    assert client.call("probe").code is None
    client.close()
    project.define(says("one", env={"MODE": "a\x1b[2J"}), says("changed while stopped", "other"))
    client = project.serve()
    assert (client.call("probe").code, client.call("other").code) == (None, ASKS)


def test_a_changed_tool_that_needs_approval_asks_for_each_in_turn(project):
    client = started(project, revision=MODERN, capabilities=CAN_ASK)
    edit(project, client, says("two", approval="always"))
    result, questions = client.call("probe"), []
    while result["resultType"] == "input_required":
        questions.append(result["inputRequests"]["approval"]["params"]["message"].partition("\n")[0])
        responses = {"approval": {"action": "accept", "content": {"approve": True}}}
        result = client.result(
            client.start_call("probe", inputResponses=responses, requestState=result["requestState"])
        )
    assert (len(questions), questions[1], result.text.strip()) == (2, "Run probe?", "two")


def test_prose_disabling_and_removing_need_no_yes(project):
    described = {"n": {"type": "integer", "description": "A number"}}
    project.define(says("one", parameters=described, args=[{"arg": "n"}]), says("x", "gone"), says("other", "other"))
    client = started(project)
    described["n"]["description"] = "Another"
    prose = {"description": "New.", "title": "T", "whenToUse": "W", "examples": [{"name": "e"}]}
    probe = says("one", parameters=described, args=[{"arg": "n"}], **prose)
    edit(project, client, probe, says("x", "gone", enabled=False), instructions="Be brief.", maxConcurrent=4)
    assert client.call("probe").code is None
    edit(project, client, probe)
    assert client.call("probe").code is None


def test_enabling_a_tool_that_was_never_on_needs_a_yes(project):
    project.define(says("one", enabled=False), says("other", "other"))
    client = started(project)
    edit(project, client, says("one"))
    assert client.call("probe").code == ASKS


def test_a_tool_that_a_command_disabled_needs_a_yes_to_come_back(project):
    client = started(project)
    change(project, client, lambda: project.run("disable", "probe"))
    edit(project, client, says("one"))
    assert client.call("probe").code == ASKS


def test_each_setting_that_affects_tools_counts(project):
    client = started(project)
    for settings in [{"env": {"A": "b"}}, {"path": ["bin"]}, {"passEnv": ["A_TOKEN"]}, {"history": False}]:
        edit(project, client, says("one"), **settings)
        assert client.call("probe").code == ASKS, settings
    edit(project, client, says("one"), shells={"bash": {"sandbox": "danger-full-access"}})
    assert (client.call("bash", command="true").code, client.call("probe").code) == (ASKS, ASKS)


def test_an_edit_cannot_move_its_own_question_to_the_client(project):
    project.define(says("one"), says("other", "other"), approvalVia="terminal")
    client = started(project, capabilities=CAN_ASK)
    edit(project, client, says("two"), approvalVia="client")
    assert (client.call("probe").code, client.heard("elicitation/create")) == (ASKS, [])


@pytest.mark.parametrize("text", ["shells: {bash: {}}", "sandbox: {}"])
@pytest.mark.parametrize("how", ["it is taken out", "its file is deleted"])
def test_losing_the_sandbox_that_tools_inherit_needs_a_yes(project, how, text):
    folder = project.workspace / ".customtools"
    folder.mkdir()
    project.config = folder / "tools.yaml"
    project.define(says("other", "other"))
    shells = folder / "shells.yaml"
    shells.write_text(text)
    client = started(project, "--config", folder)
    change(project, client, shells.unlink if "deleted" in how else lambda: project.save("tools: []", shells))
    assert client.call("other").code == ASKS


def test_a_new_file_in_a_served_folder_waits_under_any_spelling(project):
    folder = project.workspace / ".customtools"
    folder.mkdir()
    project.config = folder / "tools.yaml"
    project.define(says("other", "other"))
    started(project, "--config", folder).close()
    project.save(json.dumps(says("new")), folder / "more.yaml")
    for config in (folder, folder / "more.yaml", ".customtools/../.customtools"):
        assert project.serve("--config", config).call("probe").code == ASKS


def test_a_change_still_waits_for_a_server_in_another_folder(project):
    started(project).close()
    project.define(says("planted"))
    (project.workspace / "package").mkdir()
    assert project.serve("--workspace", "package").call("probe").code == ASKS


@pytest.mark.posix
def test_repointing_a_symlink_is_a_change_even_to_the_same_text(project):
    scripted = tool(mode="script", interpreter="sh", script="run.sh")
    for folder in (project.folder / "config", project.workspace):
        (folder / "real.yaml").write_text(json.dumps([scripted, says("other", "other")]))
        (folder / "run.sh").write_text(f"echo {folder.name}")
    project.config.unlink()
    project.config.symlink_to(project.folder / "config/real.yaml")
    client = started(project)
    assert client.call("probe").text == "config\n"
    project.config.unlink()
    project.config.symlink_to("real.yaml")
    assert (client.call("probe").code, project.serve().call("probe").code) == (ASKS, ASKS)


def test_a_command_accepts_its_own_edit_and_not_one_that_was_waiting(project):
    client = started(project)
    edit(project, client, says("planted"))
    for command in (["add", json.dumps(says("added", "added"))], ["disable", "probe"], ["enable", "probe"]):
        change(project, client, lambda command=command: project.run(*command))
    assert (client.call("added").code, client.call("probe").code) == (None, ASKS)
    change(project, client, lambda: project.run("add", "--yes", json.dumps(says("mine"))))
    assert client.call("probe").text.strip() == "mine"
    for command in ("disable", "enable"):
        change(project, client, lambda command=command: project.run(command, "added"))
    assert client.call("added").code is None


def test_a_toolkit_waits_like_a_tool_unless_a_command_added_it(project):
    client = started(project)
    edit(project, client, use={"files": {}})
    assert client.call("read_file", path="tools.yaml").code == ASKS
    edit(project, client)
    change(project, client, lambda: project.run("add", "--toolkit", "files"))
    assert client.call("read_file", path="tools.yaml").code is None


@pytest.mark.posix
def test_trust_shows_all_that_waits_and_needs_a_terminal(project):
    client = started(project)
    edit(project, client, says("two"), says("new", "added"))
    piped = project.run("trust", stdin="y\n")
    assert (piped.returncode, "terminal" in piped.stderr) == (1, True)
    assert answer_at_terminal(project, "trust", answer="n").returncode == 1
    assert client.call("probe").code == ASKS
    shown = answer_at_terminal(project, "trust", answer="y").stderr
    assert f"tool added in {project.config} is new" in shown
    assert re.search(r"- args: .*'one'.*\n  \+ args: .*'two'", shown)
    assert (client.call("probe").code, client.call("added").code) == (None, None)
    assert "No change is waiting" in answer_at_terminal(project, "trust", answer="").stderr


@pytest.mark.posix
def test_approve_accepts_a_change_for_good(project):
    client = started(project)
    edit(project, client, says("two"))
    wanted = re.search(r"customtools-mcp approve (\w+)", client.call("probe").text)[1]
    assert answer_at_terminal(project, "approve", wanted, answer="y").returncode == 0
    assert [client.call("probe").code for _ in range(2)] == [None, None]


def test_test_and_trust_edits_neither_ask_nor_accept(project):
    assert project.run("test", "probe").returncode == 0
    project.define(says("first served"), says("other", "other"))
    client = started(project)
    assert client.call("probe").code is None
    edit(project, client, says("two"))
    assert project.run("test", "probe").stdout.strip() == "two"
    assert project.serve("--trust-edits").call("probe").code is None
    assert client.call("probe").code == ASKS


def test_a_damaged_record_of_what_was_accepted_means_asking(project):
    started(project).close()
    for file in Path(os.environ["CUSTOMTOOLS_STATE"]).glob("[as][ce][cr]*ed/*"):
        file.write_text("[1]\n{}")
    assert project.serve().call("probe").code == ASKS
