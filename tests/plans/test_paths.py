import os
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from customtools_mcp.failures import Failure
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.state.host import Host
from tests.support.project import tool

pytestmark = pytest.mark.posix


def path_tool(piece=None, *, keys=None, **parameter):
    parameters = {"p": {"type": "path", **parameter}}
    return tool(executable=sys.executable, parameters=parameters, args=[piece or {"arg": "p"}], **keys or {})


@pytest.fixture
def tree(project):
    root = project.workspace
    (root / "dir").mkdir()
    (root / "dir" / "file").touch()
    (project.folder / "workspace-too").mkdir()
    for link, target in {"in": "dir", "out": "..", "link": "dir/file", "loop": "loop", "dangling": "../new"}.items():
        (root / link).symlink_to(target)
    return root


@pytest.mark.parametrize(
    ("value", "given_to_child"),
    [
        (".", "."),
        ("dir/../dir/./file", "dir/file"),
        ("dir/", "dir/"),
        ("absent/.", "absent/"),
        ("in/file", "dir/file"),
        ("link", "link"),
        ("new/deeper", "new/deeper"),
        ("-rf", "./-rf"),
        ("@list", "./@list"),
        ("http://host/x", "./http:/host/x"),
        ("out/workspace/dir", "dir"),
    ],
)
def test_a_path_inside_is_handed_over_plainly(planned, tree, value, given_to_child):
    assert planned(path_tool())(p=value).invocation.argv[1] == given_to_child


@pytest.mark.parametrize(
    "value", ["..", "/etc/passwd", "~", "out", "out/x", "dangling", "../workspace-too", "new/../../x", "loop/../out/x"]
)
@pytest.mark.parametrize(
    "piece", [{"arg": "p"}, {"arg": "p", "env": "P"}, {"stdin": "json"}, {"arg": "p", "json": True}]
)
def test_a_path_that_leads_outside_is_refused_however_it_travels(planned, tree, value, piece):
    with pytest.raises(Failure, match="INVALID_ARGUMENT"):
        planned(path_tool(piece))(p=value)


def test_the_suffix_is_confined_too(planned, tree):
    with pytest.raises(Failure, match="leads outside"):
        planned(path_tool({"arg": "p", "suffix": "t"}))(p="ou")


def test_roots_and_absolute(planned, tree):
    other = tree.parent / "workspace-too"
    assert planned(path_tool(roots=["../workspace-too"]))(p="../workspace-too/a").invocation.argv[1] == f"{other}/a"
    assert planned(path_tool(absolute=True))(p="dir").invocation.argv[1] == f"{tree}/dir"
    assert planned(path_tool(keys={"cwd": "dir"}))(p=f"{tree}/dir/file").invocation.argv[1] == "file"


def test_existence_and_kind(planned, tree):
    with pytest.raises(Failure, match="must exist"):
        planned(path_tool(mustExist=True))(p="new")
    with pytest.raises(Failure, match="must be a file"):
        planned(path_tool(kind="file"))(p="dir")
    assert planned(path_tool(kind="file"))(p="new").invocation.argv[1] == "new"


def test_the_servers_own_files_are_off_limits(planned, project):
    state, folder = os.environ["CUSTOMTOOLS_STATE"], project.config.parent
    (folder / ".env").touch()
    wide = {"roots": ["/"]}
    writer = planned(path_tool(**wide), config=folder, credentialsFile=".env")
    (project.workspace / "alias").symlink_to(project.config)
    os.link(project.config, project.workspace / "hard")
    for value in (project.config, "alias", "hard", folder, folder / "new.yaml", folder / ".env", f"{state}/token"):
        with pytest.raises(Failure, match="must not name"):
            writer(p=str(value))
    reader = planned(path_tool(keys={"readOnly": True}, **wide), config=folder, credentialsFile=".env")
    assert reader(p=str(project.config)).invocation.argv[1] == str(project.config)
    for value in (folder / ".env", state):
        with pytest.raises(Failure, match="must not name"):
            reader(p=str(value))


@pytest.mark.parametrize("folder", ["/", "~"])
def test_a_workspace_that_a_desktop_client_implied_is_no_boundary(planned, monkeypatch, folder):
    monkeypatch.chdir(Path(folder).expanduser())
    with pytest.raises(Failure, match=r"(?s)CWD_UNAVAILABLE.*--workspace"):
        planned(path_tool(), workspace=Workspace.choose(None, Host.current()))(p="a")
    assert planned(path_tool(), workspace=Workspace.choose(Path.cwd(), Host.current()))(p="a").invocation.argv[1] == "a"


def test_whatever_is_accepted_stays_inside_and_reads_as_no_option(planned, tree):
    plan = planned(path_tool())
    names = ["..", ".", "", "dir", "in", "out", "link", "loop", "dangling", "workspace", "-x", "@y", "new"]

    @given(st.lists(st.sampled_from(names), min_size=1, max_size=6).map("/".join).filter(bool))
    def check(value):
        try:
            handed = plan(p=value).invocation.argv[1]
        except Failure:
            return
        assert Path(os.path.realpath(tree / handed)).is_relative_to(tree)
        assert not handed.startswith(("-", "@"))

    check()
