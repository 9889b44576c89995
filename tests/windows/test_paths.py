"""A `path` value can't leave the workspace by any of Windows' spellings."""

import os

import pytest

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.failures import Code, Failure
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.host import Host
from tests.support.project import argv_tool

pytestmark = pytest.mark.windows


@pytest.fixture(scope="module")
def planned(site):
    """What the program would be given."""
    site.config = site.workspace / "definitions.yaml"
    site.define(argv_tool(parameters={"file": {"type": "path"}}, args=[{"arg": "file"}]))
    (site.workspace / "Sub").mkdir()
    snapshot = Snapshot.load(Sources((site.config,)))
    planner = snapshot.planner(Workspace.choose(site.workspace, Host.current()), Host.current())
    return lambda value: planner.plan(snapshot.served["probe"], {"file": value}).invocation.argv[-1]


def refusal(planned, value):
    with pytest.raises(Failure) as caught:
        planned(value)
    assert caught.value.code == Code.INVALID_ARGUMENT
    return caught.value.message


def test_slashes_and_case_do_not_matter_inside(site, planned):
    spellings = ["Sub/a.txt", "Sub\\a.txt", ".\\Sub\\..\\Sub\\a.txt", f"{str(site.workspace).upper()}\\Sub\\a.txt"]
    assert set(map(planned, spellings)) == {"Sub\\a.txt"}


@pytest.mark.parametrize("name", ["console.txt", "nullable", "com.example", ".gitignore"])
def test_a_name_that_only_resembles_a_device_is_fine(planned, name):
    assert planned(name) == name


@pytest.mark.parametrize(
    "value", ["..\\outside", "Sub/../../x", "..\\workspace2\\x", "\\x", "/x", "Q:\\x", "Q:x", "Q:"]
)
def test_other_folders_and_drives_are_outside(planned, value):
    assert "leads outside" in refusal(planned, value)


@pytest.mark.parametrize(
    "value",
    [
        "\\\\host.invalid\\share\\x",
        "//host.invalid/share/x",
        "\\\\?\\UNC\\host.invalid\\share\\x",
        "\\\\.\\pipe\\x",
        "\\\\?\\C:\\x",
    ],
)
def test_shares_and_device_paths_are_refused_before_they_are_looked_up(planned, value, monkeypatch):
    resolve = os.path.realpath

    def resolve_locally(path, **options):
        assert not any(part in str(path) for part in ("host.invalid", "\\pipe\\")), f"{path} was looked up"
        return resolve(path, **options)

    monkeypatch.setattr(os.path, "realpath", resolve_locally)
    assert "network or device path" in refusal(planned, value)


@pytest.mark.parametrize(
    "value",
    ["NUL", "con.txt", "Sub\\COM1", "aux .log", "CONOUT$", "LPT¹", "a.txt:hidden", "a::$DATA", "a.", "a ", ".. \\x"],
)
def test_devices_streams_and_trimmed_names_are_refused(planned, value):
    assert "a device or a data stream" in refusal(planned, value)


@pytest.mark.parametrize("value", ["*.yaml", "definition?.yaml", "<.yaml", "\\??\\C:\\x"])
def test_a_wildcard_cannot_stand_for_a_file_that_is_off_limits(planned, value):
    assert "hold a wildcard" in refusal(planned, value)


def test_the_definitions_file_is_refused_in_any_case(planned):
    assert "a definitions file" in refusal(planned, "DEFINITIONS.YAML")


def test_the_definitions_file_is_refused_by_its_short_name(site, planned):
    import win32api

    short = os.path.basename(win32api.GetShortPathName(str(site.config)))
    assert "a definitions file" in refusal(planned, short)


@pytest.mark.real_windows
def test_a_junction_does_not_lead_outside(site, planned):
    import _winapi

    _winapi.CreateJunction(str(site.outside), str(site.workspace / "junction"))
    assert "leads outside" in refusal(planned, "junction\\x")
