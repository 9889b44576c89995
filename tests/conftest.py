import os
import sys
import sysconfig

import pytest
from hypothesis import HealthCheck, settings

from tests.support.project import Project
from tests.support.serving import ways_of_serving

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, max_examples=200, suppress_health_check=list(HealthCheck)
)
settings.register_profile("fuzz", settings.get_profile("quick"), derandomize=False, max_examples=20_000)
settings.load_profile(os.environ.get("CUSTOMTOOLS_TEST_PROFILE", "quick"))

# Tests find python, pytest, ruff and this command by name, whether or not the environment was activated.
os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])

# Many containers forbid bytecode. Each of the thousands of processes would then compile all that
# it imports, which takes longer than most tests.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


def pytest_configure(config):
    """A run that names neither a path nor a marker leaves out the slow tests."""
    if config.args_source is pytest.Config.ArgsSource.TESTPATHS and not config.option.markexpr:
        config.option.markexpr = "not slow"


def pytest_terminal_summary(terminalreporter, config):
    if config.option.markexpr == "not slow":
        terminalreporter.write_line("The slow tests were left out. `pytest -m slow` runs them.")


def pytest_xdist_auto_num_workers(config):
    """A run that names only files stays in one process: workers would cost more than they save."""
    if all(os.path.isfile(argument.partition("::")[0]) for argument in config.args):
        return 0
    return None


def pytest_generate_tests(metafunc):
    if "serving" in metafunc.fixturenames:
        ways = ways_of_serving(metafunc.definition.nodeid)
        if ways != ["alone"]:
            metafunc.parametrize("serving", ways, indirect=True)


def pytest_runtest_setup(item):
    marks = {mark.name for mark in item.iter_markers()}
    if marks & {"windows", "real_windows"} and sys.platform != "win32":
        pytest.skip("needs Windows Python")
    if "real_windows" in marks and _is_wine():
        pytest.skip("needs Windows itself: Wine gets this wrong")
    if "posix" in marks and sys.platform == "win32":
        pytest.skip("needs a POSIX system")


def _is_wine():
    import ctypes

    return hasattr(ctypes.windll.ntdll, "wine_get_version")


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(autouse=True)
def _scratch_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the real user's config, state or keyring."""
    home = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith("XDG_") or (name.startswith("CUSTOMTOOLS_") and not name.startswith("CUSTOMTOOLS_TEST_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("WIN_PD_OVERRIDE_LOCAL_APPDATA", str(home / "AppData" / "Local"))
    monkeypatch.setenv("CUSTOMTOOLS_STATE", str(home / "state"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")


@pytest.fixture
def serving(request):
    return getattr(request, "param", "alone")


@pytest.fixture
def project(tmp_path, serving, _scratch_home):
    with Project(tmp_path.resolve(), shared=serving == "shared") as project:
        yield project
