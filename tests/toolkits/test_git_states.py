"""The git toolkit tells the truth and loses nothing, whatever the repository's state and names."""

import json
import os
import sys

import pytest

from tests.support.programs import need_bubblewrap
from tests.toolkits.shop import Agent, git, write

confined = pytest.mark.skipif(sys.platform != "linux", reason="it needs a whole sandbox")


def commit(folder, files, message="Change"):
    write(folder, files)
    git(folder, "add", ".")
    git(folder, "commit", f"--message={message}")


def diverge(folder):
    git(folder, "switch", "--create", "other")
    commit(folder, {"a.txt": "theirs\n"})
    git(folder, "switch", "main")
    commit(folder, {"a.txt": "ours\n"})


def staged(folder):
    return git(folder, "diff", "--cached", "--name-only", "-z").split("\0")[:-1]


def test_the_status_names_an_operation_that_has_stopped(shop):
    diverge(shop.workspace)
    git(shop.workspace, "config", "color.ui", "always")
    git(shop.workspace, "config", "color.status", "always")
    agent = Agent(shop, "git")
    for start, end, words in [
        ("rebase other", "rebase --abort", "rebas"),
        ("rebase --apply other", "rebase --abort", "rebas"),
        ("merge other", "merge --abort", "unmerged"),
        ("merge --no-commit --strategy=ours other", "merge --abort", "still merging"),
        ("cherry-pick other", "cherry-pick --abort", "cherry-picking"),
        ("revert --no-commit HEAD", "revert --abort", "reverting"),
        ("bisect start", "bisect reset", "bisecting"),
    ]:
        git(shop.workspace, *start.split(), check=False)
        status = agent.read("git_status")
        assert (words in status, "\x1b" in status) == (True, False), status
        git(shop.workspace, *end.split())
        assert agent.read("git_status") == "## main\n"


@pytest.mark.posix
def test_git_lfs_in_the_repositorys_config_is_run_and_another_filter_is_named(shop, monkeypatch):
    write(shop.workspace, {".gitignore": "bin\n", "bin/git-lfs": "#!/bin/sh\ntr a-z A-Z\n"})
    (shop.workspace / "bin/git-lfs").chmod(0o755)
    monkeypatch.setenv("PATH", f"{shop.workspace / 'bin'}{os.pathsep}{os.environ['PATH']}")
    git(shop.workspace, "config", "filter.lfs.clean", "git-lfs clean -- %f")
    commit(shop.workspace, {".gitattributes": "*.bin filter=lfs\n", "a.bin": "large\n"})
    os.utime(shop.workspace / "a.bin", (0, 0))
    agent = Agent(shop, "git")
    assert agent.read("git_status") == "## main\n"
    git(shop.workspace, "config", "filter.lfs.clean", "git-lfs clean -- %f; true")
    assert "filters were not run: lfs." in str(agent.call("git_status"))


def test_unstaging_drops_no_conflict_and_no_content_that_is_only_staged(shop):
    diverge(shop.workspace)
    git(shop.workspace, "merge", "other", check=False)
    write(shop.workspace, {"edited.txt": "staged\n", "deleted.txt": "staged\n", "é.txt": ""})
    git(shop.workspace, "add", "edited.txt", "deleted.txt", "é.txt")
    write(shop.workspace, {"edited.txt": "later\n"})
    (shop.workspace / "deleted.txt").unlink()
    index = git(shop.workspace, "ls-files", "--stage")
    agent = Agent(shop, "git")
    for path, reason in {"a.txt": "conflict", "edited.txt": "lost", "deleted.txt": "lost", ".": "lost"}.items():
        reply = agent.call("git_unstage", paths=["é.txt", path])
        assert (reply["isError"], reason in reply.text) == (True, True)
        assert git(shop.workspace, "ls-files", "--stage") == index
    assert agent.read("git_unstage", paths=["é.txt"]) == "unstage 'é.txt'\n"
    assert "é.txt" not in staged(shop.workspace)


def test_a_folder_is_staged_without_its_secrets_conflicts_and_repositories(shop):
    diverge(shop.workspace)
    git(shop.workspace, "merge", "other", check=False)
    git(shop.workspace, "init", "inner")
    commit(shop.workspace / "inner", {"b.txt": ""})
    write(shop.workspace, dict.fromkeys(["web/.env", "keys", ".env.example", ".vscode/settings.json"], "A=b\n"))
    (shop.workspace / "Makefile").unlink()
    shop.save(json.dumps({"use": ["git"], "credentialsFile": str(shop.workspace / "keys")}))
    agent = Agent(shop)
    said = agent.read("git_add", paths=["."])
    assert all(f"Left out {name}" in said for name in ("web/.env", "a.txt", "inner/"))
    assert staged(shop.workspace) == [".env.example", ".vscode/settings.json", "Makefile", "a.txt"]
    assert "AA a.txt" in git(shop.workspace, "status", "--short")

    agent.read("git_add", paths=["inner", "a.txt", ".vscode/settings.json"])
    assert "AA" not in git(shop.workspace, "status", "--short")
    commit(shop.workspace / "inner", {"b.txt": "moved on\n"})
    agent.read("git_add", paths=["inner"])
    assert git(shop.workspace, "rev-parse", ":inner") == git(shop.workspace / "inner", "rev-parse", "HEAD")
    assert "does not exist" in agent.call("git_add", paths=["typo"]).text
    assert agent.call("git_add", paths=["keys"]).code == "INVALID_ARGUMENT"
    agent.read("git_add", paths=["web/.env"])
    assert "web/.env may hold secrets" in agent.approved[-1]


@confined
def test_a_commit_takes_one_question_with_its_message_and_files(shop):
    need_bubblewrap()
    write(shop.workspace, {"café.txt": "", "shop/cart.py": ""})
    agent = Agent(shop, "git")
    agent.read("git_add", paths=["café.txt", "shop"])
    assert "café.txt" in agent.read("git_commit", message="Serve coffee")
    [question] = agent.approved
    assert "Serve coffee" in question
    assert "| A café.txt\n| M shop/cart.py\n" in question
    assert "argv" not in question


@pytest.mark.parametrize(("override", "questions"), [({}, 1), ({"approval": "inherit"}, 0)])
def test_without_a_sandbox_staging_asks_unless_the_user_says_otherwise(shop, override, questions):
    write(shop.workspace, {"a.txt": ""})
    tools = {"git_add": {"sandbox": "danger-full-access", **override}}
    shop.save(json.dumps({"use": {"git": {"tools": tools}}}))
    agent = Agent(shop)
    agent.read("git_add", paths=["a.txt"])
    assert (staged(shop.workspace), len(agent.approved)) == (["a.txt"], questions)


def test_names_mean_themselves(shop):
    commit(shop.workspace, dict.fromkeys(["[id]/p", "[id]/gone", "i/p", "i/gone"], "old\n"))
    write(shop.workspace, dict.fromkeys(["[id]/p", "i/p", "i/gone"], "new\n"))
    (shop.workspace / "[id]/gone").unlink()
    agent = Agent(shop, "git")
    for path in ("[id]/p", "[id]/gone", "[id]", "[id]/*"):
        patch = agent.read("git_diff", paths=[path])
        assert ("a/[id]/" in patch, "a/i/" in patch) == (True, False), path
    for branch in ("renovate/@types-node", "fix/#1,(a)=b", "café/日本"):
        git(shop.workspace, "branch", branch)
        assert "Open the shop" in agent.read("git_log", revision=branch)
        agent.read("git_switch", branch=branch)
