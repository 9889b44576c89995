import pytest

from tests.agents.desktop import Desktop


@pytest.fixture
def desktop(project):
    with Desktop(project.folder / "home", project.workspace) as desktop:
        yield desktop
