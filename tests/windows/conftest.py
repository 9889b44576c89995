import ctypes
import subprocess
import sys
import sysconfig

import pytest

from tests.sandbox.harness import SharedProject


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """For a module's shared server."""
    with SharedProject(tmp_path_factory.mktemp("site")) as site:
        yield site


@pytest.fixture
def project(tmp_path):
    with SharedProject(tmp_path) as project:
        yield project


@pytest.fixture(scope="session")
def venv_python(tmp_path_factory):
    """A python.exe that only redirects to the real one, as under uvx or pipx. It has this interpreter's packages."""
    folder = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (folder / "Lib/site-packages/ours.pth").write_text(
        f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})"
    )
    return str(folder / "Scripts/python.exe")


@pytest.fixture
def wine():
    if not hasattr(ctypes.windll.ntdll, "wine_get_version"):
        pytest.skip("needs Wine, whose token enforces nothing")


@pytest.fixture
def unelevated():
    if ctypes.windll.shell32.IsUserAnAdmin():
        pytest.skip("an elevated process's temp folders belong to Administrators, whom the token disowns")
