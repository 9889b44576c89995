"""In the daemon, a call's sandbox comes from its own client's environment."""

import shutil

import pytest

from tests.sandbox.harness import repository, shell_like, write
from tests.support.programs import need
from tests.support.project import Project

pytestmark = pytest.mark.posix


@pytest.fixture
def shared(backend, tmp_path):
    with Project(tmp_path.resolve(), shared=True) as project:
        repository(project.workspace)
        project.define(shell_like("looker", sandbox="inherit", readOnly=True), shells={"bash": {}})
        yield project


def test_the_hooks_that_a_later_client_s_git_names_are_protected(shared):
    hook = write(shared.workspace / "tools/hooks/pre-commit", "true")
    config = write(shared.folder / "gitconfig", "[core]\nhooksPath = tools/hooks\n")
    assert shared.serve().call("bash", command=f"touch {hook}").code is None
    later = shared.serve(env={"GIT_CONFIG_GLOBAL": str(config)})
    assert later.call("bash", command=f"echo x >{hook}").code == "PROCESS_EXIT"
    assert hook.read_text() == "true"


def test_a_first_client_without_the_back_end_unconfines_no_later_one(shared):
    (shared.folder / "bin").mkdir()
    (shared.folder / "bin/bash").symlink_to(need("bash"))
    assert shared.serve(env={"PATH": str(shared.folder / "bin")}).call("looker", command="true").code is None
    assert shared.serve().call("looker", command="echo x >../outside").code == "PROCESS_EXIT"
    assert not (shared.folder / "outside").exists()


def test_nor_does_one_whose_temp_folder_is_gone(shared):
    (shared.folder / "gone").mkdir()
    shared.serve(env={"TMPDIR": str(shared.folder / "gone")}).tools()
    shutil.rmtree(shared.folder / "gone")
    assert shared.serve().call("looker", command="echo x >../outside").code == "PROCESS_EXIT"
    assert not (shared.folder / "outside").exists()
