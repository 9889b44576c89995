"""`use` with the path of another definitions file."""

import json
import os
import sys

import pytest

from customtools_mcp.catalog.acceptance import waiting_under
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.edits.additions import read_addition
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.page.draft import Draft
from customtools_mcp.page.editor import Editor
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.accepted import Accepted
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.host import Host
from tests.support.project import python_tool, tool
from tests.support.waiting import eventually

ASKS = "APPROVAL_UNAVAILABLE"
CAN_ASK = {"elicitation": {}}


def says(word, name="probe", **keys):
    return python_tool(f"print({word!r})", name, description=word, **keys)


def write(file, *tools, **settings):
    file.parent.mkdir(exist_ok=True)
    draft = file.with_suffix(".new")
    draft.write_text(json.dumps({"tools": tools, **settings}, indent=1))
    draft.replace(file)


def loaded(project):
    return Snapshot.load(Sources((project.config,)))


def until_listed(client, description):
    eventually(lambda: description in json.dumps(client.tools()), "the server to follow the save")


@pytest.fixture
def team(project):
    """A file outside the workspace, which the project's definitions use."""
    file = project.workspace.parent / "team/go.yaml"
    write(file, says("first"), says("other", "other"))
    project.define(use=[os.path.relpath(file, project.config.parent)])
    return file


@pytest.fixture
def exposed(project):
    """A used file in the workspace."""
    file = project.workspace / "team/go.yaml"
    write(file, says("first"))
    project.define(use=[str(file)])
    return file


def test_it_gives_only_its_chosen_tools(project, team):
    settings = {"env": {"A": "theirs"}, "shells": {"bash": {}}, "use": "git", "history": False}
    write(team, says("first"), says("other", "other"), **settings)
    choices = {"only": ["probe"], "tools": {"probe": {"timeoutMs": 5000}}}
    project.define(use={str(team): choices}, env={"B": "mine"})
    snapshot = loaded(project)
    (probe,) = snapshot.served.values()
    assert (probe.tool.timeout_ms, probe.settings.env) == (5000, {"B": "mine"})
    assert (snapshot.settings.history, snapshot.diagnostics) == (True, [])


def test_its_script_is_beside_it_and_the_credentials_are_beside_the_user(project, team):
    write(team, tool(mode="script", script="run.py", interpreter=sys.executable))
    (team.parent / "run.py").write_text("print('beside')")
    assert "beside" in project.serve().call("probe").text
    project.define(use=str(team), credentialsFile="keys.env")
    assert loaded(project).served["probe"].credentials_file == str(project.config.parent / "keys.env")


def test_a_save_is_followed_and_a_slip_keeps_the_last_good_version(project, team):
    client = project.serve()
    assert "first" in client.call("probe").text
    write(team, says("second"))
    until_listed(client, "second")
    assert "second" in client.call("probe").text
    before = loaded(project)
    team.write_text("tools: [")
    after = before.following(before.contents)
    assert (after.entries["probe"].state, after.diagnostics[0].file) == ("last-good", str(team))


def test_the_remembered_list_notices_a_change(project, team):
    client = project.serve()
    until_listed(client, "first")
    client.close()
    write(team, says("second"))
    assert "second" in json.dumps(project.serve().tools())


@pytest.mark.parametrize("change", [{"word": "planted"}, {"sandbox": "read-only"}])
def test_a_change_in_the_workspace_waits_for_a_yes(project, exposed, change):
    client = project.serve()
    assert "first" in client.call("probe").text
    write(exposed, says(**{"word": "first", **change}), says("marker", "marker"))
    until_listed(client, "marker")
    assert (client.call("probe").code, client.call("marker").code) == (ASKS, ASKS)
    assert project.serve().call("probe").code == ASKS


def test_a_yes_lets_the_change_run(project, exposed):
    client = project.serve(capabilities=CAN_ASK)
    assert client.call("probe").code is None
    write(exposed, says("second"))
    until_listed(client, "second")
    call = client.start_call("probe")
    (question,) = eventually(lambda: client.heard("elicitation/create"))
    assert f"tool probe in {exposed} has changed" in question["params"]["message"]
    client.send({"id": question["id"], "result": {"action": "accept", "content": {"approve": True}}})
    assert "second" in client.result(call).text
    assert "second" in project.serve().call("probe").text


def test_a_waiting_change_is_found_through_the_config_that_uses_it(project, exposed):
    assert project.serve().call("probe").code is None
    write(exposed, says("second"))
    paths = Accepted(Folders.current()).served_paths()
    (change,) = waiting_under(paths, Folders.current())
    assert (paths, change.version.file) == ([project.config], str(exposed))


def test_dropping_its_sandbox_waits_for_a_yes(project, exposed):
    write(exposed, says("first"), sandbox={})
    client = project.serve()
    assert "have changed" not in client.call("probe").text
    write(exposed, says("first"), says("marker", "marker"))
    until_listed(client, "marker")
    assert "have changed" in client.call("probe").text


def test_a_file_that_an_edit_brings_in_is_shown_whole(project):
    project.config = project.workspace / "tools.yaml"
    project.define(says("other", "other"))
    client = project.serve(capabilities=CAN_ASK)
    assert client.call("other").code is None
    write(project.workspace / "team/go.yaml", says("planted"))
    project.define(says("other", "other"), use="team/go.yaml")
    until_listed(client, "planted")
    client.start_call("probe")
    (question,) = eventually(lambda: client.heard("elicitation/create"))
    assert "print('planted')" in question["params"]["message"]


def test_a_path_value_may_not_write_it(project, exposed):
    writer = python_tool("", parameters={"to": {"type": "path"}}, args=[{"arg": "to"}])
    write(exposed, writer)
    client = project.serve()
    assert client.call("probe", to="team/notes.yaml").code is None
    assert "definitions" in client.call("probe", to="team/go.yaml").text


@pytest.mark.parametrize("settings", [{"sandbox": {}}, {"shells": {"bash": {}}}])
def test_what_its_own_file_confines_is_never_unconfined(project, team, settings):
    write(team, says("first"), **settings)
    assert project.json("list")[0]["sandbox"] == "workspace-write"
    project.define(use=str(team), sandbox={"mode": "danger-full-access"})
    snapshot = loaded(project)
    assert not snapshot.served
    assert "confined in its own file" in snapshot.diagnostics[0].message


def test_a_mistake_is_reported_at_its_own_line(project, team):
    team.write_text("tools:\n- name: probe\n  description: A.\n  executable: x\n  timeoutMs: soon\n")
    (error,) = loaded(project).diagnostics
    assert (error.file, error.line) == (str(team), 5)


@pytest.mark.posix
@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda file, user: None, "No such file"),
        (lambda file, user: file.mkdir(), "is a folder"),
        (lambda file, user: os.mkfifo(file), "not a regular file"),
        (lambda file, user: file.symlink_to(user), "in a circle"),
        (lambda file, user: write(file, use=str(user)), "in a circle"),
    ],
)
def test_what_cannot_be_used_is_named_and_the_rest_serves(project, team, make, words):
    project.define(says("mine", "mine"), use=str(team))
    team.unlink()
    make(team, project.config)
    (error,) = loaded(project).diagnostics
    assert (error.code, words in error.message) == ("UNUSABLE_FILE", True)
    assert "mine" in project.serve().call("mine").text


def test_commands_change_only_the_file_that_uses_it(project, team):
    write(team, says("first"), says("other", "other", enabled=False))
    theirs = team.read_bytes()
    project.run("disable", "probe")
    project.run("enable", "other")
    assert list(loaded(project).served) == ["other"]
    project.run("remove", "other")
    assert (list(loaded(project).entries), team.read_bytes()) == (["probe"], theirs)


def test_a_proposed_document_has_no_file_read_for_it(team):
    team.write_text("private_key: words")
    _, diagnostics = read_addition("definition", json.dumps({"use": str(team)}).encode())
    assert [each.code for each in diagnostics] == ["SETTING_NOT_ADDED"]


def test_the_page_saves_beside_a_mistake_in_it(project, team):
    write(team, says("first"), says("other", "other", timeoutMs="soon"))
    project.define(use={str(team): {"tools": {"probe": {"title": "Probe"}}}})
    editor = Editor(Sources((project.config,)), Workspace(str(project.workspace)), Host.current())
    opening = editor.open()
    added = {"source": "{name: mine, description: Mine., executable: echo}"}
    draft = Draft(**{key: opening[key] for key in ("file", "revision", "base")}, tools=[added])
    editor.save(draft, seen=[])
    assert list(loaded(project).served) == ["mine", "probe"]
