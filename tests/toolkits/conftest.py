import os
import sysconfig

import pytest

from tests.support.programs import need
from tests.toolkits.shop import SHOP, git, write


@pytest.fixture(autouse=True)
def _own_programs_on_path(monkeypatch):
    """pytest, ruff and mypy are installed beside the Python that runs these tests."""
    monkeypatch.setenv("PATH", os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]]))
    monkeypatch.delenv("PYTEST_ADDOPTS", raising=False)


@pytest.fixture
def shop(project):
    """A small committed project with one bug, of every kind that there is a toolkit for."""
    need("git")
    write(project.workspace, SHOP)
    git(project.workspace, "config", "--global", "user.name", "Ada")
    git(project.workspace, "config", "--global", "user.email", "ada@example.com")
    git(project.workspace, "init", "--initial-branch=main")
    git(project.workspace, "add", ".")
    git(project.workspace, "commit", "--message=Open the shop")
    return project
