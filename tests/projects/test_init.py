"""`init --project`, and the commands that notice a project's definitions."""

import os
import stat

import jsonschema
import pytest

from customtools_mcp.definitions.tree import to_json
from customtools_mcp.projects.detection import fitting_toolkits
from tests.support.definitions import load
from tests.toolkits.shop import SHOP, write

ALWAYS = {"files": {}, "search": {"only": ["search_text", "find_files"]}}


def test_it_writes_a_short_valid_file_with_what_fits(project):
    write(project.workspace, {**SHOP, ".git/HEAD": ""})
    done = project.run("init", "--project")
    file = project.workspace / ".customtools" / "tools.yaml"
    assert (done.returncode, "install claude-code --scope project" in done.stderr) == (0, True)
    document = load(file.read_bytes())
    assert (document.diagnostics, list(document.root["use"])) == ([], ["files", "search", "git", "python", "packages"])
    assert [each.name for each in document.declarations if not each.toolkit] == ["make_all", "npm_e2e"]
    assert len(file.read_text("utf-8").partition("\ntools:")[0].splitlines()) < 30
    assert str(project.folder) not in file.read_text("utf-8")
    jsonschema.validate(to_json(document.root), project.json("schema"))
    if os.name == "posix":
        assert stat.S_IMODE(file.stat().st_mode) == stat.S_IMODE((project.workspace / "Makefile").stat().st_mode)

    before = file.read_bytes()
    assert (project.run("init", "--project").returncode, file.read_bytes()) == (1, before)
    for command in ("check", "list", "doctor"):
        assert "--config .customtools" in project.run(command, env={"CUSTOMTOOLS_CONFIG": ""}).stderr
        assert "definitions of its own" not in project.run(command, "--config", ".customtools").stderr
    assert project.serve(env={"CUSTOMTOOLS_CONFIG": ""}).tools().keys().isdisjoint({"read_file", "make_all"})


def test_a_task_file_that_cannot_be_read_costs_only_its_own_tools(project):
    write(project.workspace, {"package.json": "{", "Makefile": "test:\n\techo\n"})
    done = project.run("init", "--project")
    assert (done.returncode, "Skipped package.json" in done.stderr, "make_test" in done.stderr) == (0, True, True)


@pytest.mark.parametrize(
    ("files", "more"),
    [
        ({}, {}),
        ({"pyproject.toml": ""}, {"python": {}}),
        ({"setup.py": "", "tests/test_a.py": "", "mypy.ini": ""}, {"python": {"only": ["pytest", "mypy"]}}),
        ({"requirements-dev.txt": "pytest\nruff==1\nmypy\n"}, {"python": {}}),
        ({"package.json": '{"scripts": {"test": "c8 mocha"}}'}, {"node": {"only": ["node_test"]}, "packages": {}}),
        ({"package.json": '{"scripts": {"test": "./run.sh"}}'}, {"packages": {}}),
    ],
)
def test_which_toolkits_fit(tmp_path, files, more):
    write(tmp_path, files)
    assert fitting_toolkits(tmp_path) == ALWAYS | more


@pytest.mark.parametrize("command", [["init"], ["add", "--toolkit", "make"]])
@pytest.mark.parametrize("folder", [".customtools/", ".customtools", "my.tools/"])
def test_a_config_that_is_spelled_as_a_folder_becomes_one(project, command, folder):
    assert project.run(*command, "--config", folder).returncode == 0
    assert (project.workspace / folder / "tools.yaml").is_file()


def test_the_home_folder_is_no_project(project):
    done = project.run("init", "--project", env={"HOME": str(project.workspace), "USERPROFILE": str(project.workspace)})
    assert (done.returncode, "too wide" in done.stderr, os.listdir(project.workspace)) == (1, True, [])
