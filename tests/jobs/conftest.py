import pytest

from tests.sandbox.harness import SharedProject


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """For a module's shared server."""
    with SharedProject(tmp_path_factory.mktemp("site")) as site:
        yield site
