"""A server that was started in the home folder, by a client that says where the project is."""

import os
from pathlib import Path

import pytest

from tests.support.project import python_tool
from tests.support.raw_client import LEGACY, MODERN

CAPABILITIES = {"roots": {"listChanged": True}, "elicitation": {}}
WHERE = "print(os.getcwd(), end='')"
YES = {"elicitation/create": {"action": "accept", "content": {"approve": True}}}

both_eras = pytest.mark.parametrize("revision", [LEGACY, MODERN])


def roots(*folders):
    return {"roots/list": {"roots": [{"uri": folder.as_uri()} for folder in folders]}}


@pytest.fixture
def home(project):
    confined = {"parameters": {"file": {"type": "path"}}, "args": [{"arg": "file"}]}
    project.define(python_tool(WHERE, **confined), python_tool(WHERE, "guarded", approval="always"))
    return Path(os.environ["HOME"]).resolve()


@both_eras
def test_the_first_root_becomes_the_workspace(project, home, revision):
    root = project.folder / "my café"
    root.mkdir()
    client = project.serve(cwd=home, revision=revision, capabilities=CAPABILITIES)
    answers = roots(project.folder / "gone", root, project.workspace) | YES
    assert client.call_answering("guarded", answers).text == str(root)
    assert client.call_answering("probe", answers, file="a.txt").text == str(root)
    assert client.call_answering("probe", answers, file=str(home / "a.txt")).code == "INVALID_ARGUMENT"
    assert client.asked == ["roots/list", "elicitation/create"]
    assert [server["workspace"] for server in project.json("status")] == [str(root)]


@both_eras
def test_no_root_or_one_that_is_as_wide_changes_nothing(project, home, revision):
    for answers in roots(), roots(home.parent):
        client = project.serve(cwd=home, revision=revision, capabilities=CAPABILITIES)
        assert client.call_answering("guarded", answers | YES).text == str(home)
        assert client.call_answering("probe", answers, file="a.txt").code == "CWD_UNAVAILABLE"
        assert client.asked == ["roots/list", "elicitation/create"]


def test_a_folder_that_is_opened_later_is_taken(project, home):
    client = project.serve(cwd=home, capabilities=CAPABILITIES)
    assert client.call_answering("probe", roots(), file="a.txt").code == "CWD_UNAVAILABLE"
    client.notify("notifications/roots/list_changed")
    assert client.call_answering("probe", roots(project.workspace), file="a.txt").text == str(project.workspace)


def test_a_workspace_that_was_chosen_or_is_narrow_is_kept(project, home):
    chosen = project.serve("--workspace", home, cwd=home, capabilities=CAPABILITIES)
    narrow = project.serve(capabilities=CAPABILITIES)
    for client, workspace in (chosen, home), (narrow, project.workspace):
        assert client.call_answering("probe", roots(project.config.parent)).text == str(workspace)
        assert client.asked == []
