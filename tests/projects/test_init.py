"""`init --project`, and the commands that notice a project's definitions."""

import json
import os
import stat

import jsonschema
import pytest

from customtools_mcp.definitions.tree import to_json
from customtools_mcp.projects.detection import fitting_toolkits
from tests.support.definitions import load
from tests.support.programs import need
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
    assert os.listdir(file.parent) == ["tools.yaml"]
    jsonschema.validate(to_json(document.root), project.json("schema"))
    if os.name == "posix":
        assert stat.S_IMODE(file.stat().st_mode) == stat.S_IMODE((project.workspace / "Makefile").stat().st_mode)

    before = file.read_bytes()
    assert (project.run("init", "--project").returncode, file.read_bytes()) == (1, before)
    for command in ("check", "list", "doctor"):
        assert "Using .customtools" in project.run(command, env={"CUSTOMTOOLS_CONFIG": ""}).stderr
        assert "Using" not in project.run(command, "--config", ".customtools").stderr
    assert project.serve(env={"CUSTOMTOOLS_CONFIG": ""}).tools().keys().isdisjoint({"read_file", "make_all"})


def test_a_task_file_that_cannot_be_read_costs_only_its_own_tools(project):
    write(project.workspace, {"package.json": "{", "Makefile": "test:\n\techo\n"})
    done = project.run("init", "--project")
    assert (done.returncode, "Skipped package.json" in done.stderr, "make_test" in done.stderr) == (0, True, True)


@pytest.mark.parametrize(
    ("files", "more"),
    [
        ({}, {}),
        ({"go.mod": ""}, {"go": {}}),
        ({"Cargo.toml": "["}, {"cargo": {}}),
        ({"pnpm-workspace.yaml": "packages: ["}, {}),
        (
            {"pyproject.toml": 'tool.uv.workspace.members = ["*"]', "a/pyproject.toml": "# pytest"},
            {"python": {"only": ["pytest"]}},
        ),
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


@pytest.mark.parametrize(
    ("toolkit", "manifest", "top"),
    [
        ("node", "package.json", {"pnpm-workspace.yaml": "packages:\n- 'p/**'\n- '!**/old/**'"}),
        ("node", "package.json", {"package.json": '{"workspaces": ["./p/*/", "!p/old", "../*"]}'}),
        ("node", "package.json", {"package.json": '{"workspaces": {"packages": ["p/a", "p/b"]}}'}),
        ("go", "go.mod", {"go.work": 'use ./p/a\nuse (\n\t"./p/b" // (new)\n\t// ./p/old\n)\n'}),
        ("cargo", "Cargo.toml", {"Cargo.toml": '[workspace]\nmembers = ["p/*"]\nexclude = ["p/old"]'}),
    ],
)
def test_one_tool_tests_each_package_of_a_monorepo(tmp_path, toolkit, manifest, top):
    for package in ("a", "b", "old", "a/node_modules/c"):
        write(tmp_path, {f"p/{package}/{manifest}": '{"scripts": {"test": "vitest"}}', **top})
    use = fitting_toolkits(tmp_path)
    package = use[toolkit]["tools"][f"{toolkit}_test"]["parameters"]["package"]
    assert package["description"].endswith(": p/a, p/b")
    assert load({"use": use}).diagnostics == []


@pytest.mark.posix
def test_a_packages_tests_run_in_its_folder(project):
    need("node"), need("npm")
    files = {
        "package.json": '{"workspaces": ["p/*"]}',
        "p/a/package.json": '{"scripts": {"test": "node --test"}}',
        "p/a/a.test.js": 'require("node:test")("adds up", () => {})',
    }
    write(project.workspace, files)
    assert "no way to test" not in project.run("init", "--project").stderr
    for selection in ({}, {"paths": ["a.test.js"]}):
        call = json.dumps({"package": "p/a", **selection})
        done = project.run("test", "--config", ".customtools", "node_test", call)
        assert "adds up" in done.stdout, done.stderr


@pytest.mark.parametrize(
    ("rule", "is_kept"),
    [
        ("test:\n\t@uv run pytest -q", False),
        ("lint:\n\truff check . && mypy", False),
        ("format:\n\tpython -m ruff format .", False),
        ("test:\n\tpytest --cov", True),
        ("test: _database\n\tpytest", True),
        ("lint:\n\truff check .\n\tcodespell", True),
        ("test:\n\tgo test ./...", True),
    ],
)
def test_a_task_that_a_toolkit_runs_anyway_is_skipped(project, rule, is_kept):
    write(project.workspace, {"pyproject.toml": "", "Makefile": rule})
    said = project.run("init", "--project").stderr
    assert ("make_" in said, "a toolkit's tool runs the same" in said) == (is_kept, not is_kept)


@pytest.mark.parametrize(("makefile", "is_said"), [("all:\n", True), ("test:\n\t./run\n", False)])
def test_it_says_when_it_found_no_way_to_test(project, makefile, is_said):
    write(project.workspace, {"Makefile": makefile})
    assert ("no way to test" in project.run("init", "--project").stderr) == is_said


@pytest.mark.parametrize("command", [["init"], ["add", "--toolkit", "make"]])
@pytest.mark.parametrize("folder", [".customtools/", ".customtools", "my.tools/"])
def test_a_config_that_is_spelled_as_a_folder_becomes_one(project, command, folder):
    assert project.run(*command, "--config", folder).returncode == 0
    assert (project.workspace / folder / "tools.yaml").is_file()


def test_the_home_folder_is_no_project(project):
    done = project.run("init", "--project", env={"HOME": str(project.workspace), "USERPROFILE": str(project.workspace)})
    assert (done.returncode, "too wide" in done.stderr, os.listdir(project.workspace)) == (1, True, [])
