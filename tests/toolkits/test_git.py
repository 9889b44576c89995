"""The git toolkit, against real repositories."""

import os
import subprocess

import pytest

from tests.support.programs import need
from tests.toolkits.shop import SHOP, Agent, git, write


def hook(shop, event, source):
    write(shop.workspace, {f".git/hooks/{event}": f"#!/bin/sh\n{source}\n"})
    (shop.workspace / ".git/hooks" / event).chmod(0o755)


def commits(shop):
    return int(git(shop.workspace, "rev-list", "--count", "HEAD"))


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
    assert agent.read("git_show", revision="HEAD^", path="shop/cart.py") == SHOP["shop/cart.py"]
    assert "+gone = True" in agent.read("git_show")
    for summary in (agent.read("git_show", stat=True), agent.read("git_diff", revision="HEAD~1..HEAD", stat=True)):
        assert "café.txt" in summary
        assert "+gone" not in summary
    assert agent.read("git_blame", path="café.txt", start_line=2).endswith(" 2) two\n")


def test_git_stages_exactly_the_files_named(shop):
    write(shop.workspace, {"[ab].txt": "", "a.txt": ""})
    (shop.workspace / "Makefile").unlink()
    agent = Agent(shop, "git")
    assert "Nothing is staged" in agent.call("git_commit", message="Too early").text
    agent.read("git_add", paths=["[ab].txt", "Makefile"])
    assert agent.read("git_status").splitlines()[1:] == ["D  Makefile", "A  [ab].txt", "?? a.txt"]
    assert "deleted file" in agent.read("git_diff", staged=True)


def test_since_a_day_means_from_its_start_and_paths_may_be_globs(shop, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-03-01T00:00:01")
    write(shop.workspace, {"src/deep/a.py": ""})
    git(shop.workspace, "add", ".")
    git(shop.workspace, "commit", "--amend", "--message=Work early")
    agent = Agent(shop, "git")
    assert "Work early" in agent.read("git_log", since="2020-03-01")
    for later in ("2020-03-01 00:00:02", "2020-03-02", "2 hours ago"):
        assert agent.read("git_log", since=later) == "(no output)"
    assert "Work early" in agent.read("git_log", paths=["src/*"])


def test_branches_are_made_listed_and_switched_and_files_unstaged(shop):
    agent = Agent(shop, "git")
    write(shop.workspace, {"a.txt": "a\n", "b.txt": "b\n"})
    git(shop.workspace, "add", ".")
    agent.read("git_switch", branch="fix/cart", create=True)
    agent.read("git_unstage", paths=["a.txt"])
    assert agent.read("git_status") == "## fix/cart\nA  b.txt\n?? a.txt\n"
    assert ("* fix/cart" in agent.read("git_branch"), agent.approved) == (True, [])
    agent.read("git_switch", branch="main")
    assert (git(shop.workspace, "branch", "--show-current"), len(agent.approved)) == ("main", 1)
    assert "already exists" in agent.call("git_switch", branch="fix/cart", create=True).text


def test_a_commit_goes_through_the_users_filters_and_hooks(shop):
    git(shop.workspace, "config", "--global", "filter.shout.clean", "tr a-z A-Z")
    write(shop.workspace, {".git/info/attributes": "*.txt filter=shout\n", "a.txt": "quiet\n"})
    hook(shop, "pre-commit", "echo the hook says no >&2; exit 1")
    agent = Agent(shop, "git")
    agent.read("git_add", paths=["a.txt"])
    refused = agent.call("git_commit", message="Add a")
    assert (refused.code, "the hook says no" in refused.text, commits(shop)) == ("PROCESS_EXIT", True, 1)
    hook(shop, "pre-commit", "exit 0")
    hook(shop, "commit-msg", 'echo "Checked: yes" >>"$1"')
    agent.read("git_commit", message="Add a")
    assert git(shop.workspace, "show", "HEAD:a.txt") == "QUIET"
    assert "Checked: yes" in git(shop.workspace, "log", "-1")
    os.utime(shop.workspace / "a.txt", (0, 0))
    assert agent.read("git_status") == "## main\n"


@pytest.mark.posix
def test_a_commit_is_signed_as_the_users_would_be_or_says_why_not(shop):
    key = shop.folder / "signing-key"
    for name, value in {"gpg.format": "ssh", "user.signingKey": str(key), "commit.gpgSign": "true"}.items():
        git(shop.workspace, "config", "--global", name, value)
    write(shop.workspace, {"a.txt": ""})
    git(shop.workspace, "add", ".")
    agent = Agent(shop, "git")
    assert ("signing-key" in agent.call("git_commit", message="Add a").text, commits(shop)) == (True, 1)
    subprocess.run([need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    agent.read("git_commit", message="Add a")
    assert "gpgsig" in git(shop.workspace, "cat-file", "commit", "HEAD")


@pytest.mark.parametrize("change", [{"other.txt": "x\n"}, {"a.txt": "two\n"}])
def test_an_approval_is_for_the_content_that_it_showed(shop, change):
    def stage(files):
        write(shop.workspace, files)
        git(shop.workspace, "add", ".")

    stage({"a.txt": "one\n"})
    agent = Agent(shop, "git")
    agent.call("git_commit", message="Add a", meanwhile=lambda: stage(change))
    assert ("a.txt" in agent.approved[0], commits(shop)) == (True, 1)
