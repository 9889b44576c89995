"""Our reading of a repository agrees with git's."""

import os

import pytest

from customtools_mcp.policy.repositories import Repository, settings_in
from tests.sandbox.harness import git, repository, write

pytestmark = pytest.mark.posix


@pytest.mark.parametrize(
    "text",
    [
        "[core]\n\thooksPath = a b  # why\n",
        '\ufeff[Core] HooksPath="a;b" ; why\r\n',
        "[core]\nhookspath = a\\\nb\n",
        '[core]\nhookspath = a"\\\\ \\""b\n[other "x]"]\nhookspath = c\n',
    ],
)
def test_a_value_is_read_as_git_reads_it(tmp_path, text):
    file = write(tmp_path / "config", text)
    assert dict(settings_in(str(file)))["core.hookspath"] + "\n" == git(
        tmp_path, "config", "-f", file, "core.hooksPath"
    )


def test_a_named_pipe_holds_nothing_up(tmp_path):
    os.mkfifo(tmp_path / ".git")
    assert Repository.at(str(tmp_path)) is None


def test_only_a_pointer_that_is_pointed_back_to_is_genuine(tmp_path):
    folder = tmp_path.resolve()
    main = repository(folder / "main")
    git(main, "worktree", "add", folder / "linked")
    git(main, "submodule", "add", repository(folder / "library"), "library")
    write(folder / "to_main/.git", f"gitdir: {main}/.git")
    write(folder / "to_linked/.git", (folder / "linked/.git").read_text())
    write(folder / "own/.git", "gitdir: store")
    write(folder / "own/store/commondir", f"{main}/.git")
    write(folder / "own/store/gitdir", f"{folder}/own/.git")
    tops = ["main", "linked", "main/library", "to_main", "to_linked", "own"]
    assert [top for top in tops if Repository.at(str(folder / top)).is_genuine()] == tops[:3]
