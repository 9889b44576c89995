import os
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.clients.known import CLIENTS
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.failures import Failure
from customtools_mcp.policy.protected import PROTECTED
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.host import Host
from tests.sandbox.harness import git, repository, write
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


@pytest.fixture
def writer(project):
    """Plans calls of a tool with two paths, beside a tool that runs a script of the workspace."""
    top = repository(project.workspace, "README", "sub/deploy.sh", "configs/mcp.json")
    git(top, "config", "core.hooksPath", "tools/hooks")
    write(top / "tools/hooks/pre-commit")
    (top / ".mcp.json").symlink_to("configs/mcp.json")
    (top / "detour").symlink_to(".git")
    for name in ("deploy.sh", "scripts/x.sh", "bare/HEAD", "etc/.env", "private/a", ".venv/bin/other"):
        write(top / name)
    write(Path.home() / ".aws/credentials")

    def writer(*, keys=None, shells=None, **parameter):
        parameters = {name: {"type": "path", **parameter} for name in ("p", "q")}
        copy = tool(executable="cp", parameters=parameters, args=[{"arg": "p"}, {"arg": "q"}], **keys or {})
        scripts = [
            tool(name, mode="script", interpreter="sh", script=str(top / script))
            for name, script in {"deploy": "deploy.sh", "x": "scripts/x.sh", "later": "absent/x.sh"}.items()
        ]
        settings = {"path": [".venv/bin"], "credentialsFile": str(top / "etc/.env"), "shells": shells or {}}
        project.define(copy, *scripts, **settings)
        snapshot = Snapshot.load(Sources((project.config,)))
        planner = snapshot.planner(Workspace(str(top.resolve())), Host.current())
        return lambda p, q="new": planner.plan(snapshot.served["probe"], {"p": p, "q": q}).invocation.argv[1:]

    return writer


def test_a_writable_value_names_nothing_that_is_run_later(writer):
    plan = writer()
    for value in [
        *PROTECTED,
        *(file for client in CLIENTS.values() for file in client.project_files),
        *(".git", ".git/config", ".GIT/hooks/new", "detour/config", "new/.git", "new/.git/config", "bare/config"),
        *("deep/.VSCode/tasks.json", ".github", "configs/mcp.json", "configs", "tools/hooks/new", "tools"),
        *("deploy.sh", "scripts/x.sh", "absent", ".venv/bin/cp", ".venv/bin/sh", "etc"),
    ]:
        with pytest.raises(Failure, match="must not name"):
            plan(value)


def test_it_may_name_their_neighbours(writer):
    plan = writer()
    names = (".", ".gitignore", ".github/workflows/a.yml", "scripts", "tools/a", "config", "node_modules/p/a")
    assert [plan(name)[0] for name in names] == list(names)


@pytest.mark.parametrize("values", [("sub/deploy.sh", "."), (".", "sub/deploy.sh"), ("sub/", "."), ("x.sh", "scripts")])
def test_nor_can_it_be_copied_over_a_script_by_way_of_its_folder(writer, values):
    with pytest.raises(Failure, match="could overwrite"):
        writer()(*values)
    assert writer()("sub/other.sh", ".") == ("sub/other.sh", ".")


def test_a_protected_name_is_not_carried_out_of_a_dependency(project, writer):
    write(project.workspace / "vendor/k/deep/.mcp.json")
    write(project.workspace / "vendor/plain/a")
    plan = writer()
    for values in [("vendor/k/deep/.mcp.json", "."), ("vendor/k", "k"), ("k", "vendor")]:
        with pytest.raises(Failure, match="run later"):
            plan(*values)
    assert plan("vendor/plain", "plain") == ("vendor/plain", "plain")


def test_a_script_that_would_run_confined_may_be_written(writer):
    assert writer(shells={"bash": {}})("deploy.sh")[0] == "deploy.sh"


def test_a_root_opens_what_it_names_and_no_more(writer):
    plan = writer(roots=[".vscode", "deploy.sh", ".git/hooks", "~"])
    assert [plan(name)[0] for name in (".vscode/a", "deploy.sh", ".git/hooks/a")]
    for value in (".git/config", "~/.bashrc", "~/.aws/credentials"):
        with pytest.raises(Failure, match="must not name"):
            plan(value)


def test_a_reading_value_may_name_what_is_protected_but_not_what_is_hidden(writer):
    plan = writer(keys={"readOnly": True}, shells={"bash": {"hide": ["private"]}}, roots=["~"])
    assert plan(".git/config", "deploy.sh") == (".git/config", "deploy.sh")
    for value in ("private/a", "etc/.env", "~/.aws/credentials"):
        with pytest.raises(Failure, match="must not name"):
            plan(value)


def test_a_config_folder_is_known_however_its_accents_are_spelled(planned, project):
    project.config = write(project.workspace / "caf\u00e9/tools.yaml")
    with pytest.raises(Failure, match="must not name a definitions file"):
        planned(path_tool(), config=project.config.parent)(p="cafe\u0301/new.yaml")


def test_must_not_exist_counts_a_dangling_symlink_and_planning_creates_nothing(planned, tree):
    (tree / "stale").symlink_to("gone")
    plan = planned(path_tool(mustNotExist=True, createParents=True))
    for value in ("dir", "dir/file", "stale"):
        with pytest.raises(Failure, match="must not exist"):
            plan(p=value)
    assert plan(p="new/deeper/file").new_folders == (str(tree.resolve() / "new/deeper"),)
    assert not (tree / "new").exists()


def test_moving_into_a_folder_that_is_not_there_loses_nothing(project):
    parameters = {name: {"type": "path"} for name in ("source", "target")}
    project.define(tool("move", executable="mv", parameters=parameters, args=[{"arg": "source"}, {"arg": "target"}]))
    client = project.serve()
    for name in ("a.txt", "b.txt"):
        write(project.workspace / name)
        assert client.call("move", source=name, target="archive/").code == "PROCESS_EXIT"
    assert sorted(os.listdir(project.workspace)) == ["a.txt", "b.txt"]
