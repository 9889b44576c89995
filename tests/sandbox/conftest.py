import os
import sys

import pytest

from tests.sandbox.harness import SharedProject, UnprivilegedProject
from tests.support.programs import need, need_bubblewrap


@pytest.fixture(scope="session")
def backend():
    if sys.platform == "win32":
        pytest.skip("tests/windows covers the token")
    return need("sandbox-exec") if sys.platform == "darwin" else need_bubblewrap()


@pytest.fixture(scope="module", params=["as this user", "as nobody"])
def project_class(request, backend):
    if request.param == "as this user":
        return SharedProject
    if sys.platform != "linux" or os.geteuid() != 0:
        pytest.skip("only root on Linux can become another user")
    return UnprivilegedProject
