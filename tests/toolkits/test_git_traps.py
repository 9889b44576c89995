"""The git tools that ask nobody, in a repository whose own config names a program wherever it can.

Each trap is first sprung by plain git, so that none of these tests can pass because its trap was a dud.
"""

import os
import re
import shutil

import pytest

from customtools_mcp.toolkit_programs.git import names_no_program
from tests.toolkits.shop import Agent, git, write

pytestmark = pytest.mark.posix


class Repository:
    def __init__(self, project):
        self.folder = project.workspace
        # Only in the workspace can a trap run, and leave its mark, from inside a sandbox.
        self.sprung = self.folder / ".git/sprung"
        self.program = self.folder / ".git/trap"
        self.program.write_text(f"#!/bin/sh\necho \"$@\" >>'{self.sprung}'\nexit 1\n")
        self.program.chmod(0o755)

    def git(self, *arguments, **options):
        return git(self.folder, *arguments, **options)

    def trap(self, key):
        self.git("config", key, str(self.program))

    def give_every_file(self, attribute):
        # Unlike .gitattributes, this file can't be overridden by any option.
        (self.folder / ".git/info/attributes").write_bytes(os.fsencode(f"* {attribute}\n"))

    def make_stale(self):
        """Git must then read each file to see whether it changed."""
        for file in self.folder.rglob("*.py"):
            os.utime(file, (status := file.stat().st_mtime - 100, status))


def file_monitor(repository):
    repository.trap("core.fsmonitor")
    return ["status"]


def hook_files(repository):
    for event in ("post-index-change", "pre-commit", "prepare-commit-msg", "post-commit", "reference-transaction"):
        shutil.copy(repository.program, repository.folder / ".git/hooks" / event)
    return ["status"]


def configured_hooks(repository):
    if tuple(map(int, re.findall(r"\d+", repository.git("version"))[:2])) < (2, 54):
        pytest.skip("hooks in the config need git 2.54")
    repository.trap("hook.trap.command")
    for event in ("post-index-change", "pre-commit", "reference-transaction"):
        repository.git("config", "--add", "hook.trap.event", event)
    return ["status"]


def external_diff(repository):
    repository.trap("diff.external")
    return ["diff"]


def diff_driver(repository):
    repository.give_every_file("diff=trap")
    repository.trap("diff.trap.command")
    repository.trap("diff.trap.textconv")
    return ["blame", "shop/cart.py"]


def clean_filter(repository):
    name = os.fsdecode(b"a=b.*\xe2")  # `-c` can't spell it, a shell would expand it, and it isn't UTF-8.
    repository.give_every_file(f"filter={name}")
    repository.trap(f"filter.{name}.clean")
    repository.trap(f"filter.{name}.smudge")
    return ["status"]


def included_process_filter(repository):
    repository.give_every_file("filter=trap")
    repository.git("config", "--file=.git/more", "filter.trap.process", str(repository.program))
    repository.git("config", "include.path", "more")
    return ["diff"]


def signatures(repository):
    headers, _, message = repository.git("cat-file", "commit", "HEAD").partition("\n\n")
    signed = f"{headers}\ngpgsig -----BEGIN PGP SIGNATURE-----\n x\n -----END PGP SIGNATURE-----\n\n{message}\n"
    commit = repository.git("hash-object", "-w", "-t", "commit", "--stdin", stdin=signed.encode())
    repository.git("update-ref", "HEAD", commit)
    repository.trap("gpg.program")
    for key, value in {"log.showSignature": "true", "commit.gpgSign": "true", "format.pretty": "%h %G?"}.items():
        repository.git("config", key, value)
    return ["log"]


def submodule(repository):
    inner = repository.folder / "inner"
    write(inner, {"module.py": "", ".gitattributes": "* filter=inner diff=inner\n"})
    for folder in (inner, repository.folder):
        git(folder, "init")
        git(folder, "add", "." if folder == inner else "inner")
        git(folder, "commit", "--message=Add the module")
    for key in ("filter.inner.clean", "diff.inner.textconv", "diff.external"):
        git(inner, "config", key, str(repository.program))
    write(repository.folder, {".gitmodules": '[submodule "inner"]\npath = inner\nurl = ./inner\nignore = none\n'})
    repository.git("config", "diff.submodule", "diff")
    repository.git("config", "status.submoduleSummary", "true")
    return ["status"]


TRAPS = [
    file_monitor,
    hook_files,
    configured_hooks,
    external_diff,
    diff_driver,
    clean_filter,
    included_process_filter,
    signatures,
    submodule,
]


@pytest.mark.parametrize("lay", TRAPS)
def test_every_tool_works_and_springs_no_trap(shop, lay):
    repository = Repository(shop)
    plain_command = lay(repository)
    write(repository.folder, {"shop/cart.py": "changed = True\n"})
    repository.make_stale()
    repository.git(*plain_command, check=False)
    repository.sprung.unlink()

    agent = Agent(shop, "git", env={"LC_ALL": "C.UTF-8"})

    def call(tool, **arguments):
        repository.make_stale()
        reply = agent.call(tool, **arguments)
        assert not repository.sprung.exists(), tool
        return reply.text

    assert " M shop/cart.py" in call("git_status")
    assert "+changed = True" in call("git_diff")
    assert "Open the shop" in call("git_log", changed_text="discount", stat=True)
    assert "diff --git" in call("git_show")
    assert "discount" in call("git_show", path="shop/cart.py")
    assert "Not Committed Yet" in call("git_blame", path="shop/cart.py")
    assert "* main" in call("git_branch")
    assert "new branch" in call("git_switch", branch="other", create=True)
    call("git_unstage", paths=["shop"])
    assert agent.approved == []


@pytest.mark.parametrize("lay", TRAPS)
@pytest.mark.parametrize("path", [".", "shop/cart.py"])
def test_staging_asks_or_springs_no_trap(shop, lay, path):
    repository = Repository(shop)
    lay(repository)
    write(repository.folder, {"shop/cart.py": "changed = True\n"})
    repository.make_stale()
    agent = Agent(shop, "git")
    reply = agent.call("git_add", paths=[path])
    if lay in (clean_filter, included_process_filter):
        assert ("filters" in agent.approved[-1], repository.sprung.exists()) == (True, True)
    else:
        assert ("add 'shop/cart.py'" in reply.text, repository.sprung.exists()) == (True, False)


def test_a_damaged_repository_does_not_hide_the_config_above_it(shop):
    repository = Repository(shop)
    clean_filter(repository)
    write(repository.folder, {"shop/.git/config": "[core]\n"})
    assert not names_no_program(str(repository.folder / "shop"), {})


def test_a_partial_clone_fetches_nothing(shop, monkeypatch):
    for variable in ("GIT_NO_LAZY_FETCH", "GIT_ALLOW_PROTOCOL"):
        monkeypatch.delenv(variable, raising=False)
    repository = Repository(shop)
    blob = repository.git("rev-parse", "HEAD:shop/cart.py")
    (repository.folder / ".git/objects" / blob[:2] / blob[2:]).unlink()
    write(repository.folder, {"shop/cart.py": "changed = True\n"})
    for key, value in {"url": str(repository.folder), "promisor": "true"}.items():
        repository.git("config", f"remote.origin.{key}", value)
    repository.trap("remote.origin.uploadpack")
    repository.git("show", check=False)
    repository.sprung.unlink()

    agent = Agent(shop, "git")
    for tool, arguments in {
        "git_diff": {},
        "git_show": {},
        "git_log": {"stat": True},
        "git_blame": {"path": "shop/cart.py"},
    }.items():
        assert agent.call(tool, **arguments).code == "PROCESS_EXIT"
        assert not repository.sprung.exists(), tool


@pytest.mark.parametrize("damaged_repository", [{}, {".git/config": "[core]\n"}])
def test_a_revision_is_never_read_as_a_file(project, damaged_repository):
    """Outside a repository, `git diff` compares any two files instead."""
    write(project.workspace, damaged_repository)
    write(project.folder, {"private.txt": "hidden\n", "workspace/folder/empty.txt": ""})
    (project.workspace / "link").symlink_to(project.folder / "private.txt")
    agent = Agent(project, "git")
    for revision in ("link", "folder/../../private.txt"):
        assert "diff --git" in git(project.workspace, "diff", revision, "--", "folder/empty.txt", check=False)
        reply = agent.call("git_diff", revision=revision, paths=["folder/empty.txt"])
        assert reply["isError"]
        assert "diff --git" not in reply.text
