"""In a project that the user has made or served, the commands take its definitions."""

import json
import shutil

import pytest

from tests.support.project import python_tool
from tests.support.terminal import answer_at_terminal

UNNAMED = {"CUSTOMTOOLS_CONFIG": ""}
WHERE = python_tool("print(os.getcwd())", "where")


@pytest.fixture
def file(project, monkeypatch):
    """The project's definitions file, in a project where nothing names any definitions."""
    environment = project.environment
    monkeypatch.setattr(project, "environment", lambda **more: environment(**{**UNNAMED, **more}))
    return project.workspace / ".customtools" / "tools.yaml"


def names(project, *options, **keys):
    return [row["name"] for row in project.json("list", *options, **keys)]


def clone(file):
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps(WHERE))


def test_a_made_project_is_taken_from_a_subfolder_too(project, file):
    top = project.workspace
    project.run("init", "--project")
    project.workspace = top / "src" / "deep"
    project.workspace.mkdir(parents=True)
    (project.workspace / "more.yaml").write_text(json.dumps(WHERE))
    added = project.run("add", "more.yaml")
    assert (added.stderr.startswith("Using "), "where" in file.read_text("utf-8")) == (True, True)
    done = project.run("test", "where")
    assert done.stdout.strip() == str(top.resolve()), done.stderr
    assert project.run("test", "find_files").returncode == 0
    assert "where" not in project.serve().tools()


def test_what_is_named_comes_first(project, file):
    project.run("add", json.dumps(WHERE), "--config", ".customtools")
    project.run("add", json.dumps(python_tool("", "mine")), "--user")
    project.define(python_tool("", "named"))
    assert (names(project), names(project, "--user")) == (["where"], ["mine"])
    assert names(project, "--config", project.config) == ["named"]
    assert names(project, env={"CUSTOMTOOLS_CONFIG": str(project.config)}) == ["named"]
    assert project.run("list", "--user", "--config", project.config).returncode == 2


@pytest.mark.parametrize("config", [".customtools", ".customtools/tools.yaml"])
def test_a_clone_is_only_pointed_out_until_it_is_served(project, file, config):
    clone(file)
    project.run("test", "where", "--config", config)
    project.run("add", json.dumps(python_tool("", "more")), "--config", config)
    done = project.run("test", "where")
    assert (done.returncode, done.stdout, "--config .customtools" in done.stderr) == (1, "", True)
    assert project.serve("--config", config).call("where").code is None
    assert project.run("test", "where").returncode == 0


@pytest.mark.posix
def test_a_clone_borrows_nothing_from_a_project_that_it_lies_in_or_links_to(project, file):
    project.run("init", "--project")
    project.workspace /= "vendored"
    clone(project.workspace / ".customtools" / "tools.yaml")
    assert names(project) == []
    shutil.rmtree(project.workspace / ".customtools")
    (project.workspace / ".customtools").symlink_to(file.parent)
    assert names(project) == []


@pytest.mark.posix
def test_a_waiting_change_is_shown_and_runs_only_after_a_yes(project, file):
    project.run("init", "--project")
    ran = project.workspace / "ran"
    file.with_name("more.yaml").write_text(json.dumps(python_tool("open('ran', 'w')")))
    done = project.run("test", "probe")
    assert (done.returncode, "open('ran', 'w')" in done.stderr, ran.exists()) == (1, True, False)
    answer_at_terminal(project, "test", "probe", answer="n")
    assert not ran.exists()
    assert (answer_at_terminal(project, "test", "probe", answer="y").returncode, ran.exists()) == (0, True)
    assert project.run("test", "probe").returncode == 0
