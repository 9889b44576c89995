"""`node_test` runs the file that it is given, whatever its name and its runner."""

import json
import os

import pytest

from customtools_mcp.projects.node_tests import selecting
from tests.support.programs import need_node_package
from tests.toolkits.shop import Agent, write

# By npm package: the test script, and how a test file gets its `test` function.
RUNNERS = {
    "node": ("node --test", 'const {test} = require("node:test");'),
    "jest": ("jest", ""),
    "vitest": ("vitest run --globals", ""),
}
FOLDERS = ["(shop)", "shop", "[id]", "i", "[...slug]/a+b $c"]


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_path_is_never_read_as_a_pattern(project, runner):
    script, header = RUNNERS[runner]
    if runner != "node":
        modules = need_node_package(runner).resolve().parent
        (project.workspace / "node_modules").mkdir()  # Vitest writes here.
        try:
            for name in (".bin", runner):
                (project.workspace / "node_modules" / name).symlink_to(modules / name, True)
        except OSError:
            pytest.skip("this user can't make links")
    write(project.workspace, {"package.json": json.dumps({"scripts": {"test": script}})})
    for number, folder in enumerate(FOLDERS):
        source = f'{header} test("runs", () => require("fs").writeFileSync("ran{number}", ""));'
        write(project.workspace, {f"src/{folder}/a.test.js": source})
    project.save("use: [node]")
    paths = [f"src/{folder}/a.test.js" for folder in FOLDERS[::2]]
    text = Agent(project).read("node_test", paths=paths)
    assert {file.name for file in project.workspace.glob("ran*")} == {"ran0", "ran2", "ran4"}, text


@pytest.mark.parametrize(
    ("script", "ending"),
    [
        ("mocha", "src/[id]/a.js"),
        ("bun test", "./src/[id]/a.js"),
        ("ava", "src/[[]id[]]/a.js"),
        ("jasmine", "src/[[]id[]]/a.js"),
        ("jest", r"/src/\[id\]/a\.js$"),
        ("playwright test", r"[\\/]src[\\/]\[id\][\\/]a\.js$"),
    ],
)
def test_each_runner_gets_its_own_spelling_on_every_system(tmp_path, script, ending):
    path = os.path.join("src", "[id]", "a.js")
    assert selecting({"test": script}, tmp_path, None, [path]).args[-1].endswith(ending)


@pytest.mark.posix
def test_a_package_of_a_monorepo_runs_in_its_folder_with_a_hoisted_runner(project):
    files = {
        "package.json": json.dumps({"workspaces": ["apps/*"], "scripts": {"test": "npm test --workspaces"}}),
        "apps/cart/package.json": json.dumps({"name": "cart", "scripts": {"test": "mocha"}}),
        "apps/cart/test/a.js": "",
        "node_modules/.bin/mocha": '#!/bin/sh\necho "${PWD##*/}:" "$@"\n',
    }
    write(project.workspace, files)
    (project.workspace / "node_modules/.bin/mocha").chmod(0o755)
    agent = Agent(project, "node")
    assert agent.read("node_test", package="apps/cart", paths=["test/a.js"]) == "cart: test/a.js\n"
    assert agent.read("node_test", package="apps/cart").endswith("\ncart:\n")
    assert "set `package`" in agent.call("node_test", keyword="adds").text
