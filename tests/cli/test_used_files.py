"""How `list` and `show` name the place that a tool comes from."""

import json
import os

import pytest

from tests.support.project import python_tool


@pytest.fixture
def team(project):
    file = project.workspace.parent / "go.yaml"
    file.write_text(json.dumps({"tools": [python_tool("pass", "probe")]}))
    spelled = os.path.relpath(file, project.config.parent)
    project.define(use=[spelled, "git"])
    return file, spelled


def test_list_tells_a_used_file_from_a_toolkit(project, team):
    _, spelled = team
    lines = {line.split()[0]: line for line in project.run("list").stdout.splitlines()}
    assert f"  from {spelled}  " in lines["probe"]
    assert "  git toolkit  " in lines["git_status"]
    places = {row["name"]: (row["toolkit"], row["from"]) for row in project.json("list")}
    assert (places["probe"], places["git_status"]) == ((None, spelled), ("git", None))


def test_show_names_the_tools_own_file(project, team):
    file, _ = team
    heading = project.run("show", "probe").stdout.splitlines()[0]
    assert heading == f"# {file}, used by {project.config}"
    assert project.json("show", "probe")["file"] == str(file)
