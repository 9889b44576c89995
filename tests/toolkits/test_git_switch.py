"""A confined `git_switch` to a branch whose protected files differ."""

import os
import sys

import pytest

from tests.support.programs import need_bubblewrap
from tests.toolkits.shop import Agent, git, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these run under bubblewrap")

HOOKS = ".pre-commit-config.yaml"


def commit(shop, files):
    """None removes a file."""
    for name, text in files.items():
        if text is None:
            git(shop.workspace, "rm", "--quiet", name)
        else:
            write(shop.workspace, {name: text})
    git(shop.workspace, "add", "--all")
    git(shop.workspace, "commit", "--allow-empty", "--message=Change")


def branch_with(shop, files):
    git(shop.workspace, "switch", "--create", "other")
    commit(shop, files)
    git(shop.workspace, "switch", "main")


def confined_agent(shop, overrides="{}", env=None):
    need_bubblewrap()
    shop.save(f"use: {{git: {{tools: {{git_switch: {overrides}}}}}}}\nshells: {{bash: {{}}}}")
    return Agent(shop, env=env)


def status(shop):
    return git(shop.workspace, "status", "--short", "--branch")


def program(file, source):
    write(file.parent, {file.name: f"#!/bin/sh\n{source}\n"})
    file.chmod(0o755)


@pytest.mark.parametrize(
    ("on_main", "on_other"),
    [
        ({}, {HOOKS: "new\n", "a.txt": "ordinary\n"}),
        ({HOOKS: "old\n"}, {HOOKS: "new\n"}),
        ({}, {"pkg/.vscode/settings.json": "new\n", ".github/hooks/a.json": "new\n"}),
        ({".vscode/a.json": "old\n", ".vscode/b.json": ""}, {".vscode/a.json": None, ".vscode/c/d": "new\n"}),
    ],
    ids=["a new file", "a changed file", "new folders", "in a protected folder"],
)
def test_the_checkout_is_clean_there_and_back(shop, on_main, on_other):
    commit(shop, on_main)
    branch_with(shop, on_other)
    agent = confined_agent(shop)
    agent.read("git_switch", branch="other")
    assert status(shop) == "## other"
    agent.read("git_switch", branch="main")
    assert status(shop) == "## main"
    there, back = agent.approved
    assert "| +new\n" in there
    assert "| -new\n" in back
    assert "ordinary" not in there


def test_the_files_are_shut_again_after_the_call(shop):
    branch_with(shop, {HOOKS: "new\n"})
    agent = confined_agent(shop)
    agent.read("git_switch", branch="other")
    agent.call("bash", command=f"echo planted >{HOOKS}")
    assert status(shop) == "## other"


def test_a_hooks_folder_that_the_config_names_is_shown_too(shop):
    commit(shop, {"scripts/hooks/pre-push": "old\n"})
    branch_with(shop, {"scripts/hooks/pre-push": "new\n"})
    git(shop.workspace, "config", "core.hooksPath", "scripts/hooks")
    agent = confined_agent(shop)
    agent.read("git_switch", branch="other")
    assert status(shop) == "## other"
    assert "| -old\n| +new\n" in agent.approved[0]


def test_a_protected_symlink_is_shown_and_made(shop):
    git(shop.workspace, "switch", "--create", "other")
    (shop.workspace / ".envrc").symlink_to("Makefile")
    commit(shop, {})
    git(shop.workspace, "switch", "main")
    agent = confined_agent(shop)
    for branch in ("other", "main"):
        agent.read("git_switch", branch=branch)
        assert status(shop) == f"## {branch}"
    assert "| +++ .envrc (symlink)\n| @@ -0,0 +1 @@\n| +Makefile\n" in agent.approved[0]


def test_a_remote_branch_is_found_as_git_finds_it(shop):
    branch_with(shop, {HOOKS: "new\n"})
    git(shop.workspace, "remote", "add", "origin", ".")
    git(shop.workspace, "fetch", "origin")
    git(shop.workspace, "branch", "-D", "other")
    agent = confined_agent(shop)
    assert "neither a local branch" in agent.call("git_switch", branch="missing").text
    assert "no upstream" in agent.read("git_switch", branch="other")
    assert status(shop) == "## other"


def test_a_branch_that_moves_voids_the_yes_and_is_asked_about_again(shop):
    branch_with(shop, {HOOKS: "new\n"})

    def move():
        same_files = git(shop.workspace, "commit-tree", "-p", "other", "-m", "More", "other^{tree}")
        git(shop.workspace, "branch", "--force", "other", same_files)

    reply = confined_agent(shop).call("git_switch", branch="other", meanwhile=move)
    assert (reply["resultType"], status(shop)) == ("input_required", "## main")


def test_it_asks_for_protected_files_even_with_approval_off(shop):
    git(shop.workspace, "branch", "same")
    branch_with(shop, {HOOKS: "new\n"})
    agent = confined_agent(shop, "{approval: inherit}")
    agent.read("git_switch", branch="same")
    assert agent.approved == []
    agent.read("git_switch", branch="other")
    assert (len(agent.approved), status(shop)) == (1, "## other")


def test_no_hook_and_no_planted_git_runs_while_files_are_open(shop):
    git(shop.workspace, "branch", "same")
    branch_with(shop, {HOOKS: "new\n"})
    program(shop.workspace / ".git/hooks/post-checkout", "touch ran")
    program(shop.workspace / "bin/git", 'touch ran; PATH=${PATH#*/bin:} exec git "$@"')
    path = os.pathsep.join([str(shop.workspace / "bin"), os.environ["PATH"]])
    assert "No hook ran" in confined_agent(shop, env={"PATH": path}).read("git_switch", branch="other")
    assert status(shop) == "## other\n?? bin/"


def test_the_question_shows_what_attributes_and_control_characters_would_hide(shop):
    commit(shop, {".gitattributes": "* -diff\n"})
    branch_with(shop, {HOOKS: "# padding\n" * 1000 + "one\r-two\x00\n"})
    agent = confined_agent(shop)
    agent.read("git_switch", branch="other")
    assert "| +one\\r-two\\x00\n" in agent.approved[0]


def test_other_bytes_than_were_shown_do_not_stay(shop):
    commit(shop, {HOOKS: "old\n"})
    branch_with(shop, {HOOKS: "new\n"})
    git(shop.workspace, "config", "filter.loud.smudge", "tr a-z A-Z")
    write(shop.workspace, {".git/info/attributes": f"{HOOKS} filter=loud\n"})
    reply = confined_agent(shop).call("git_switch", branch="other")
    assert (reply.code, "was put back" in reply.text) == ("PROCESS_EXIT", True)
    assert (shop.workspace / HOOKS).read_text() == "old\n"


def test_line_ends_that_git_converts_are_no_difference(shop):
    branch_with(shop, {HOOKS: "new\n"})
    git(shop.workspace, "config", "core.autocrlf", "true")
    confined_agent(shop).read("git_switch", branch="other")
    assert (shop.workspace / HOOKS).read_bytes() == b"new\r\n"


@pytest.mark.parametrize(
    ("overrides", "files", "reason"),
    [
        ("{}", {HOOKS: "# padding\n" * 10_000}, "too long for a question"),
        ("{hide: [Makefile]}", {"Makefile": ""}, "out of the sandbox's reach"),
    ],
    ids=["too long", "hidden"],
)
def test_what_cannot_be_whole_is_refused_before_it_starts(shop, overrides, files, reason):
    branch_with(shop, files)
    agent = confined_agent(shop, overrides)
    assert reason in agent.call("git_switch", branch="other").text
    assert (agent.approved, status(shop)) == ([], "## main")


@pytest.mark.parametrize("is_ignored", [False, True])
def test_the_persons_own_version_is_never_overwritten(shop, is_ignored):
    branch_with(shop, {".envrc": "new\n"})
    write(shop.workspace, {".envrc": "mine\n", ".git/info/exclude": ".envrc" if is_ignored else ""})
    assert "would be overwritten" in confined_agent(shop).call("git_switch", branch="other").text
    assert (shop.workspace / ".envrc").read_text() == "mine\n"


def test_a_file_that_git_cannot_remove_is_a_failure(shop):
    commit(shop, {"locked/a.txt": ""})
    branch_with(shop, {"locked/a.txt": None})
    (shop.workspace / "locked").chmod(0o555)
    reply = confined_agent(shop).call("git_switch", branch="other")
    (shop.workspace / "locked").chmod(0o755)
    assert (reply.code, "The checkout is incomplete" in reply.text) == ("PROCESS_EXIT", True)
