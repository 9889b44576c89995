"""Each toolkit's parameters and guards, against the real programs."""

import json
import subprocess

import pytest

from tests.toolkits.shop import SHOP, Agent, git, write


def test_git_reads_history(shop):
    write(shop.workspace, {"café.txt": "one\ntwo\n", "shop/cart.py": "gone = True\n"})
    git(shop.workspace, "add", ".")
    git(shop.workspace, "commit", "--message=Close the shop [again]")
    agent = Agent(shop, "git")

    def subjects(**filters):
        return [line.partition(": ")[2] for line in agent.read("git_log", **filters).splitlines()]

    assert subjects(author="Ada", since="1 week ago") == ["Close the shop [again]", "Open the shop"]
    assert subjects(message="[again]") == subjects(changed_text="gone") == subjects(limit=1) == subjects()[:1]
    assert subjects(paths=["tests"]) == subjects(revision="@~1") == ["Open the shop"]
    assert agent.read("git_show", revision="HEAD^", file="shop/cart.py") == SHOP["shop/cart.py"]
    assert "+gone = True" in agent.read("git_show")
    for summary in (agent.read("git_show", stat=True), agent.read("git_diff", revision="HEAD~1..HEAD", stat=True)):
        assert "café.txt" in summary
        assert "+gone" not in summary
    assert agent.read("git_blame", file="café.txt", start_line=2).endswith(" 2) two\n")


def test_git_stages_exactly_the_files_named(shop):
    write(shop.workspace, {"[ab].txt": "", "a.txt": ""})
    (shop.workspace / "Makefile").unlink()
    agent = Agent(shop, "git")
    assert "Nothing is staged" in agent.call("git_commit", message="Too early").text
    agent.read("git_add", files=["[ab].txt", "Makefile"])
    assert agent.read("git_status").splitlines()[1:] == ["D  Makefile", "A  [ab].txt", "?? a.txt"]
    assert "deleted file" in agent.read("git_diff", staged=True)


def test_search_follows_no_link_even_if_ripgrep_is_configured_to(shop):
    write(shop.folder, {"outside/notes.txt": "discount code\n", "ripgreprc": "--follow\n"})
    try:
        (shop.workspace / "link").symlink_to(shop.folder / "outside", target_is_directory=True)
    except OSError:
        pytest.skip("this user can't make links")
    agent = Agent(shop, "search", env={"RIPGREP_CONFIG_PATH": str(shop.folder / "ripgreprc")})
    assert agent.read("search_text", pattern="discount code") == "(no output)"
    assert agent.read("find_files", globs=["*.txt"]) == "(no output)"
    assert agent.read("search_text", pattern="-> INT", ignore_case=True, files_only=True).endswith("cart.py\n")


def test_jq_reads_only_its_input(shop):
    write(shop.folder, {"outside/private.json": '"hidden"', "outside/private.jq": 'def private: "hidden";'})
    agent = Agent(shop, "search", env={"PLAIN_LOOKING": "hidden"})
    search = json.dumps({"search": str(shop.folder / "outside")})
    for program in (f'import "private" as $p {search}; $p', f'include "private" {search}; private'):
        assert "hidden" in subprocess.check_output(["jq", "-n", program], text=True)
        reply = agent.call("query_json", filter=program, text="0")
        assert reply.code == "PROCESS_EXIT"
        assert "hidden" not in reply.text
    assert "hidden" not in agent.read("query_json", filter="env, $ENV", text="0")
    assert agent.read("query_json", filter=".scripts | keys[]", file="package.json", raw=True) == "e2e\n"
    assert agent.read("query_json", filter="@csv", text="1 2", slurp=True, raw=True) == "1,2\n"
    assert agent.read("query_json", filter="def twice: 2 * .; -twice", text="2") == "-4\n"


def test_pytest_selects_tests(shop):
    agent = Agent(shop, "python")
    assert "1 passed, 1 deselected" in agent.read("pytest", keyword="not discount", paths=["tests"])
    assert agent.call("pytest", node_ids=["tests/test_cart.py::test_discount"]).run["exitCode"] == 1
    for node_id in ("/etc/x.py::test", "tests/../../x.py::test", "-p::x", "@options::x"):
        assert agent.call("pytest", node_ids=[node_id]).code == "INVALID_ARGUMENT"


def test_ruff_check_never_fixes_and_findings_are_no_failure(shop):
    untidy = 'import os\n\ncount: int = "one"\n'
    write(shop.workspace, {"ruff.toml": "fix = true\nfix-only = true\n", "untidy.py": untidy})
    agent = Agent(shop, "python")
    assert "untidy.py:1:8: F401" in agent.read("ruff_check", rules=["F401", "E9"])
    assert (shop.workspace / "untidy.py").read_text() == untidy
    assert "untidy.py:3: error" in agent.read("mypy", paths=["untidy.py"])
    agent.read("ruff_fix", paths=["untidy.py"])
    assert "import os" not in (shop.workspace / "untidy.py").read_text()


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
    assert agent.read("make_targets") == "all\nout/report.txt\n"
    assert not (shop.workspace / "out").exists()
    assert agent.read("make", targets=["out/report.txt", "all"], jobs=2) == "built nothing\n"
    assert (shop.workspace / "out" / "report.txt").read_text() == "report\n"
    for target in ("WHAT=x", "WHAT!=id", "$(shell id)", "--eval=x", "../notes.html", "out/../../notes.html", "/all"):
        assert agent.call("make", targets=[target]).code == "INVALID_ARGUMENT"
