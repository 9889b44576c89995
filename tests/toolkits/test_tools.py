"""Each toolkit's parameters and guards, against the real programs."""

import json
import os
import subprocess

import pytest

from tests.support.programs import need
from tests.toolkits.shop import SHOP, Agent, add_toolkits, write


def program(file, source):
    write(file.parent, {file.name: f"#!/bin/sh\n{source}\n"})
    file.chmod(0o755)


def test_a_glob_only_narrows_and_no_search_reads_a_file_of_secrets(shop):
    secrets = ["conf/my [keys].txt", ".env", ".env.local", "conf/.envrc", "conf/prod.env"]
    others = [".git/notes", "__pycache__/a.py", ".venv/a.txt", "conf/plain.txt"]
    write(shop.workspace, dict.fromkeys([*secrets, *others], "NEEDLE=1\n"))
    shop.save(json.dumps({"use": ["search"], "credentialsFile": str(shop.workspace / secrets[0])}))
    need("rg")
    agent = Agent(shop)

    def found(**arguments):
        text = agent.read("search_text", pattern="NEEDLE", files_only=True, **arguments)
        return sorted(text.replace("\\", "/").splitlines())

    for globs in ([], ["*"], ["**/*"], ["conf/**"], ["*.txt", "!*.py"], [".env", "*keys*", "plain.*"]):
        assert found(globs=globs) == ["conf/plain.txt"], globs
    assert found(path="conf") == ["conf/plain.txt"]
    assert found(globs=[".venv/**"]) == found(path=".venv") == [".venv/a.txt"]
    assert agent.call("search_text", pattern=".", path=secrets[0]).code == "INVALID_ARGUMENT"
    assert "notes" not in agent.read("find_files", globs=["*"])


def test_a_search_of_the_home_folder_leaves_out_the_usual_homes_of_secrets(project):
    write(project.workspace, dict.fromkeys([".ssh/id_ed25519", ".aws/credentials", ".netrc", ".plain"], "NEEDLE\n"))
    add_toolkits(project, "search", "files")
    home = dict.fromkeys(["HOME", "USERPROFILE"], str(project.workspace))
    client = project.serve("--workspace", project.workspace, env=home)
    assert client.call("search_text", pattern="NEEDLE", globs=[".*", ".*/**"]).text == ".plain:1:NEEDLE\n"
    for path in (".ssh/id_ed25519", ".aws/credentials", ".netrc"):
        for tool, arguments in {"search_text": {"pattern": "."}, "read_file": {}, "query_json": {}}.items():
            assert client.call(tool, path=path, **arguments).code == "INVALID_ARGUMENT"
    assert "NEEDLE" not in client.call("search_text", pattern="NEEDLE", path=".ssh").text


def test_search_follows_no_link_even_if_ripgrep_is_configured_to(shop):
    write(shop.folder, {"outside/notes.txt": "discount code\n", "ripgreprc": "--follow\n"})
    try:
        (shop.workspace / "link").symlink_to(shop.folder / "outside", target_is_directory=True)
    except OSError:
        pytest.skip("this user can't make links")
    agent = Agent(shop, "search", env={"RIPGREP_CONFIG_PATH": str(shop.folder / "ripgreprc")})
    assert "Nothing found" in agent.call("search_text", pattern="discount code").notes
    assert "Nothing found" in agent.call("find_files", globs=["*.txt"]).notes
    assert agent.read("search_text", pattern="-> INT", ignore_case=True, files_only=True).endswith("cart.py\n")


def test_jq_reads_only_its_input(shop):
    write(shop.folder, {"outside/private.json": '"marmalade"', "outside/private.jq": 'def private: "marmalade";'})
    agent = Agent(shop, "search", env={"PLAIN_LOOKING": "marmalade"})
    search = json.dumps({"search": str(shop.folder / "outside")})
    for program in (f'import "private" as $p {search}; $p', f'include "private" {search}; private'):
        assert "marmalade" in subprocess.check_output(["jq", "-n", program], text=True)
        reply = agent.call("query_json", filter=program, text="0")
        assert reply.code == "PROCESS_EXIT"
        assert "marmalade" not in reply.text
    assert "marmalade" not in agent.read("query_json", filter="env, $ENV", text="0")
    assert agent.read("query_json", filter=".scripts | keys[]", path="package.json", raw=True) == "e2e\n"
    assert agent.read("query_json", filter="@csv", text="1 2", slurp=True, raw=True) == "1,2\n"
    assert agent.read("query_json", filter="def twice: 2 * .; -twice", text="2") == "-4\n"


def test_pytest_selects_tests(shop):
    agent = Agent(shop, "python")
    assert "1 passed, 1 deselected" in agent.read("pytest", keyword="not discount", paths=["tests"])
    assert agent.call("pytest", node_ids=["tests/test_cart.py::test_discount"]).run["exitCode"] == 1
    for node_id in ("/etc/x.py::test", "tests/../../x.py::test", "-p::x", "@options::x"):
        assert agent.call("pytest", node_ids=[node_id]).code == "INVALID_ARGUMENT"


def test_pytest_prints_no_escapes_whatever_the_project_asks_for(shop):
    write(shop.workspace, {"pytest.ini": "[pytest]\naddopts = --color=yes\npythonpath = .\n"})
    text = Agent(shop, "python").read("pytest")
    assert ("1 failed, 1 passed" in text, "\x1b" in text) == (True, False)


@pytest.mark.posix
def test_a_python_program_comes_from_the_venv_then_the_lock_files_manager_then_path(shop):
    for manager in ("uv", "poetry"):
        program(shop.folder / "bin" / manager, f'echo {manager} "$@"')
    agent = Agent(shop, "python", env={"PATH": f"{shop.folder / 'bin'}:{os.environ['PATH']}"})
    assert "1 passed" in agent.read("pytest")
    write(shop.workspace, {"poetry.lock": ""})
    assert agent.read("pytest").startswith("poetry run pytest ")
    (shop.workspace / "poetry.lock").rename(shop.workspace / "uv.lock")
    assert agent.read("pytest").startswith("uv run --frozen --quiet pytest ")
    assert not any(agent.read(tool).startswith("uv") for tool in ("ruff_check", "ruff_fix", "ruff_format"))
    program(shop.workspace / ".venv/bin/pytest", "neighbour")
    program(shop.workspace / ".venv/bin/neighbour", "echo from the venv")
    assert agent.read("pytest") == "from the venv\n"


@pytest.mark.posix
@pytest.mark.parametrize(("manager", "lock_file"), [("pnpm", "pnpm-lock.yaml"), ("yarn", "yarn.lock")])
def test_scripts_run_by_the_lock_files_package_manager(shop, manager, lock_file):
    program(shop.folder / "bin" / manager, f'echo {manager} "$@"')
    write(shop.workspace, {lock_file: ""})
    agent = Agent(shop, "node", env={"PATH": f"{shop.folder / 'bin'}:{os.environ['PATH']}"})
    assert agent.read("npm_run", script="e2e", paths=["Makefile"]) == f"{manager} run e2e {shop.workspace}/Makefile\n"
    assert "It has: e2e" in agent.call("npm_run", script="some-program").text


def test_one_node_test_runs_by_its_name(shop):
    tests = """
        const {test} = require("node:test");
        test("adds (twice)", () => console.log("ran adding", process.env.MODE));
        test("subtracts", () => console.log("ran subtracting"));
    """
    scripts = {"test": "npm run unit", "unit": "cross-env MODE=unit node --test spec/*.js && echo done"}
    write(shop.workspace, {"spec/a.js": tests, "spec/b.js": "console.log('ran b')"})
    write(shop.workspace, {"package.json": json.dumps({"scripts": scripts})})
    agent = Agent(shop, "node")
    by_name = agent.read("node_test", keyword="adds (twice)")
    assert ("ran adding unit" in by_name, "ran subtracting" in by_name) == (True, False)
    by_file = agent.read("node_test", paths=["spec/b.js"])
    assert ("ran b" in by_file, "ran adding" in by_file) == (True, False)
    write(shop.workspace, {"package.json": json.dumps({"scripts": {"test": "echo all of them"}})})
    assert "tests can't be selected" in agent.call("node_test", keyword="x").text
    assert agent.read("node_test").endswith("\nall of them\n")
    write(shop.workspace, {"package.json": json.dumps({"scripts": {"test": "echo one failed && exit 1"}})})
    assert "\none failed\n" in agent.read("node_test")


def test_ruff_check_never_fixes_and_findings_are_no_failure(shop):
    untidy = 'import os\n\ncount: int = "one"\n'
    write(shop.workspace, {"ruff.toml": "fix = true\nfix-only = true\n", "untidy.py": untidy})
    agent = Agent(shop, "python")
    assert "untidy.py:1:8: F401" in agent.read("ruff_check", rules=["F401", "E9"])
    assert (shop.workspace / "untidy.py").read_text() == untidy
    assert "untidy.py:3: error" in agent.read("mypy", paths=["untidy.py"])
    agent.read("ruff_fix", paths=["untidy.py"])
    assert "import os" not in (shop.workspace / "untidy.py").read_text()


@pytest.mark.parametrize("tool", ["ruff_format", "ruff_fix"])
def test_ruff_rewrites_only_python(shop, tool):
    others = {"requirements.txt": "ruff==1.0\ntyping-extensions\n", "config.json": '{"a":1}', "notes": "import os\n"}
    write(shop.workspace, {**others, "lib.v2/untidy.py": "import os\nx=1\n"})
    agent = Agent(shop, "python")
    for name in others:
        assert "must be a folder or a .py" in agent.call(tool, paths=["lib.v2/untidy.py", name]).text
    agent.read(tool, paths=["lib.v2/untidy.py", "lib.v2", "."])
    assert (shop.workspace / "lib.v2/untidy.py").read_text() != "import os\nx=1\n"
    assert {name: (shop.workspace / name).read_text() for name in others} == others


def test_npm_runs_declared_scripts_on_files_of_the_project(shop):
    write(shop.workspace, {"cart/package.json": json.dumps({"name": "cart", "scripts": {"dev": "echo in the cart"}})})
    write(shop.workspace, {"package.json": json.dumps({**json.loads(SHOP["package.json"]), "workspaces": ["cart"]})})
    agent = Agent(shop, "node")
    assert list(json.loads(agent.read("npm_scripts"))) == ["e2e"]
    assert agent.read("npm_run", script="e2e", paths=["Makefile"]).endswith(f"\n{shop.workspace / 'Makefile'}\n")
    assert agent.read("npm_run", script="dev", package="cart").endswith("\nin the cart\n")
    for arguments in ({"script": "env"}, {"script": "--shell=sh"}, {"script": "e2e", "paths": ["--inspect"]}):
        assert agent.call("npm_run", **arguments).code == "INVALID_ARGUMENT"


@pytest.mark.posix
def test_make_builds_targets_and_takes_nothing_else(shop):
    agent = Agent(shop, "make")
    assert agent.read("make_targets") == "all: Build it all\nout/report.txt\n"
    assert not (shop.workspace / "out").exists()
    assert agent.read("make", targets=["out/report.txt", "all"], jobs=2) == "built nothing\n"
    assert (shop.workspace / "out" / "report.txt").read_text() == "report\n"
    for target in ("WHAT=x", "WHAT!=id", "$(shell id)", "--eval=x", "../notes.html", "out/../../notes.html", "/all"):
        assert agent.call("make", targets=[target]).code == "INVALID_ARGUMENT"
