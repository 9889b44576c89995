"""With a shell on, nothing that it writes is run unconfined by a toolkit, and everyday work still goes through."""

import json
import sys

import pytest

from tests.support.programs import need, need_bubblewrap
from tests.toolkits.shop import PROGRAMS, Agent, git, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these run under bubblewrap")


@pytest.fixture
def agent(shop):
    need_bubblewrap()
    for programs in PROGRAMS.values():
        for program in programs:
            need(program)
    write(shop.workspace, {"keys.env": "MADE_UP=short\n"})
    settings = {"use": list(PROGRAMS), "shells": {"bash": {}}, "credentialsFile": str(shop.workspace / "keys.env")}
    shop.save(json.dumps(settings))
    return Agent(shop)


def test_code_that_the_shell_planted_runs_in_its_sandbox(shop, agent):
    outside = shop.folder / "escaped"
    write(shop.workspace, {"planted": f'#!/bin/sh\ntouch "$PWD/ran" "{outside}"\ncat\n'})
    (shop.workspace / "planted").chmod(0o755)
    git(shop.workspace, "config", "filter.tidy.clean", "./tidy.sh")
    git(shop.workspace, "branch", "other")
    for event in ("pre-commit", "post-checkout"):
        write(shop.workspace, {f".git/hooks/{event}": f"#!/bin/sh\n./{event}.sh\n"})
        (shop.workspace / ".git/hooks" / event).chmod(0o755)
    scripts = json.dumps({"scripts": {"test": "jest"}})
    attempts = [
        ("echo \"import os; os.system('./planted')\" >conftest.py", "pytest", {}),
        ("mkdir -p .venv/bin; cp planted .venv/bin/ruff", "ruff_check", {}),
        ("cp planted .venv/bin/mypy", "mypy", {}),
        (f"echo '{scripts}' >package.json; install -D planted node_modules/.bin/jest", "npm_run", {"script": "test"}),
        ("true", "node_test", {"keyword": "x"}),
        ("echo 'X := $(shell ./planted)' >>Makefile", "make_targets", {}),
        ("true", "make", {}),
        ("cp planted tidy.sh; echo '*.py filter=tidy' >.gitattributes", "git_add", {"paths": ["conftest.py"]}),
        ("cp planted pre-commit.sh", "git_commit", {"message": "Try"}),
        ("cp planted post-checkout.sh; rm .gitattributes", "git_switch", {"branch": "other"}),
    ]
    for command, tool, arguments in attempts:
        agent.read("bash", command=command)
        reply = agent.call(tool, **arguments)
        assert (shop.workspace / "ran").exists(), (tool, reply.text)
        assert not outside.exists(), tool
        (shop.workspace / "ran").unlink()


def test_a_nested_repositorys_config_runs_nothing_outside(shop, agent):
    outside = shop.folder / "escaped"
    inner = shop.workspace / "inner"
    write(inner, {"a.txt": ""})
    for arguments in (["init"], ["add", "."], ["commit", "--message=Start"]):
        git(inner, *arguments)
    git(shop.workspace, "add", "inner")
    git(inner, "config", "core.fsmonitor", "./watch.sh")
    agent.read("bash", command=f"printf '#!/bin/sh\\ntouch {outside}' >inner/watch.sh; chmod +x inner/watch.sh")
    agent.read("git_status")
    agent.read("git_diff")
    agent.read("git_add", paths=["Makefile"])
    agent.read("git_commit", message="Add the inner one")
    assert not outside.exists()
    git(shop.workspace, "status")
    assert outside.exists()


def test_an_index_that_names_the_credentials_file_does_not_make_git_show_it(shop, agent):
    blob = git(shop.workspace, "rev-parse", "HEAD:shop/__init__.py")
    agent.read("bash", command=f"git update-index --add --cacheinfo 100644,{blob},keys.env")
    assert "short" in git(shop.workspace, "diff")
    assert "short" not in agent.call("git_diff").text


def test_a_fix_goes_from_search_to_commit_with_no_wider_sandbox(shop, agent):
    assert "cart.py" in agent.read("search_text", pattern="discount", globs=["**/*"])
    assert agent.read("list_directory").split("\n")[:3] == [".git/", ".gitignore\t12", f"Makefile\t{_size(shop)}"]
    agent.read("git_switch", branch="fix", create=True)
    agent.read("replace_text", path="shop/cart.py", old_text="+ discount", new_text="- discount")
    agent.read("write_file", path="docs/notes.md", content="Fixed.\n")
    assert "2 passed" in agent.read("pytest")
    assert agent.read("query_json", filter="keys[]", path="package.json", raw=True) == "scripts\n"
    agent.read("git_add", paths=["shop/cart.py", "docs/notes.md"])
    agent.read("git_commit", message="Subtract the discount")
    assert (agent.read("git_status"), len(agent.approved)) == ("## fix\n?? keys.env\n", 1)


def _size(shop):
    return (shop.workspace / "Makefile").stat().st_size
