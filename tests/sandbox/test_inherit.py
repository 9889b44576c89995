"""The server has one sandbox, and one rule says which tools inherit it."""

import json
import os

import pytest

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.failures import Failure
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.host import Host
from tests.sandbox.harness import SharedProject, shell_like, write
from tests.support.programs import need
from tests.support.project import bash_tool, tool

pytestmark = pytest.mark.posix

SHELL = {"bash": {}}
OFF = {"mode": "danger-full-access"}
CAT = tool(executable="cat")


@pytest.fixture
def plan(project):
    """Plans a call of `name`, with `other` as the text of a second file."""
    write(project.workspace / ".venv/bin/lint", "#!/bin/sh\n", 0o755)

    def plan(*definitions, name="probe", other="", **settings):
        project.define(*definitions, **settings)
        write(project.config.with_name("other.yaml"), other)
        plan.snapshot = Snapshot.load(Sources((project.config.parent,)))
        planner = plan.snapshot.planner(Workspace(str(project.workspace.resolve())), Host.current())
        arguments = {} if name == "probe" else {"command": "true"}
        return planner.plan(plan.snapshot.entries[name].usable(name), arguments)

    return plan


def summary(plan):
    return plan.policy and (plan.policy.origin, plan.policy.mode, plan.policy.network)


@pytest.mark.parametrize(
    ("settings", "inherits"),
    [
        ({}, False),
        ({"sandbox": {}}, True),
        ({"sandbox": None}, True),
        ({"sandbox": OFF}, False),
        ({"shells": SHELL}, True),
        ({"shells": {"bash": {"sandbox": "read-only"}}}, True),
        ({"shells": {"bash": {"sandbox": "danger-full-access"}}}, False),
        ({"shells": SHELL, "sandbox": OFF}, False),
        ({"other": "sandbox: {}"}, False),
        ({"other": "shells: {bash: {}}"}, True),
        ({"other": "shells: {bash: {netwrk: true}}"}, True),
        ({"other": "shels: {bash: {}}"}, True),
        ({"other": "shells: {bsah: {}}"}, True),
        ({"other": "shells: {bash: {}}\ntools: ["}, True),
        ({"other": "shells: {bash: {}}\nunknown: key"}, True),
        ({"other": "# shells: {bash: {}}\ntools: ["}, False),
    ],
)
@pytest.mark.parametrize("definition", [CAT, bash_tool("make test"), CAT | {"interactive": True}])
def test_a_tool_with_no_mode_inherits_whatever_it_runs(plan, definition, settings, inherits):
    expected = ("default", "workspace-write", False) if inherits else None
    assert summary(plan(definition, **settings)) == expected


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, ("inherit", "workspace-write", False)),
        ({"other": "sandbox: {mode: read-only, network: true}"}, ("inherit", "read-only", True)),
        ({"other": "sandbox: {mode: read-only, hdie: [a]}"}, ("inherit", "read-only", False)),
        ({"sandbox": OFF}, None),
        ({"sandbox": OFF | {"network": False}}, ("inherit", "danger-full-access", False)),
        ({"sandbox": OFF, "shells": {"bash": {"sandbox": "workspace-write"}}}, ("inherit", "workspace-write", False)),
        ({"sandbox": {}, "shells": {"bash": {"network": True}}}, ("inherit", "workspace-write", True)),
        ({"shells": {"bash": {"sandbox": "danger-full-access"}}}, ("inherit", "workspace-write", False)),
        ({"sandbox": {"mode": "workspace-write-partial"}}, ("inherit", "workspace-write", False)),
    ],
)
def test_inherit_is_the_shells_sandbox_or_else_the_server_s(plan, settings, expected):
    assert summary(plan(CAT | {"sandbox": "inherit"}, **settings)) == expected


def test_a_stated_mode_holds(plan):
    assert plan(CAT | {"sandbox": "danger-full-access"}, sandbox={}, shells=SHELL).policy is None
    assert summary(plan(CAT | {"sandbox": "read-only"}, sandbox={})) == ("tool", "read-only", True)


def test_in_too_wide_a_workspace_an_inheriting_tool_fails_and_is_not_freed(project):
    project.define(CAT, sandbox={})
    snapshot = Snapshot.load(Sources((project.config,)))
    planner = snapshot.planner(Workspace(os.sep, is_boundary=False), Host.current())
    with pytest.raises(Failure, match="pass --workspace"):
        planner.plan(snapshot.served["probe"], {})


def test_it_is_the_tightest_of_the_shells_and_then_what_the_tool_states(plan):
    shells = {"bash": {"network": True, "writableRoots": ["/a", "/b"]}, "pwsh": {"writableRoots": ["/b"]}}
    policy = plan(CAT, shells=shells).policy
    assert (policy.network, policy.writable[1:]) == (False, ("/b",))
    policy = plan(CAT | {"network": True, "writableRoots": ["/c"]}, shells=shells).policy
    assert (policy.network, policy.writable[1:]) == (True, ("/b", "/c"))


def test_a_shell_starts_from_the_server_s_sandbox_in_any_file_and_describes_the_sum(plan):
    other = "sandbox: {network: true, writableRoots: [/a], hide: [/b, /c], reveal: [/d, /e]}"
    own = {"writableRoots": ["/f"], "hide": ["/d"], "reveal": ["/c"]}
    made = plan(name="bash", shells={"bash": own}, other=other)
    assert (summary(made), made.policy.writable[1:]) == (("shell", "workspace-write", True), ("/a", "/f"))
    assert {"/b", "/c", "/d", "/e"} & set(made.policy.hidden) == {"/b", "/d"}
    assert {"/b", "/c", "/d", "/e"} & set(made.policy.revealed) == {"/c", "/e"}
    assert "Sandbox: workspace-write. It can write only in the workspace, /a, /f and" in made.tool.description


def test_a_shell_may_ask_for_what_is_wider_than_the_server_s_mode(plan):
    made = plan(name="bash", shells=SHELL, sandbox={"mode": "read-only"})
    assert made.tool.parameters["sandbox_permissions"].enum == ("read-only", "workspace-write", "danger-full-access")
    made = plan(name="bash", shells=SHELL, sandbox=OFF)
    assert (made.policy, "sandbox_permissions" in made.tool.parameters) == (None, False)


@pytest.mark.parametrize("keys", [{"hide": ["a"]}, {"writableRoots": ["a"]}])
def test_a_sandbox_s_keys_need_a_sandbox(plan, keys):
    assert plan(CAT | keys, sandbox={}).policy
    with pytest.raises(Failure, match="CONFLICTING_KEYS"):
        plan(CAT | keys)


@pytest.mark.parametrize("executable", ["lint", "project:lint"])
@pytest.mark.parametrize("confined", [{"sandbox": {}, "use": ["make"]}, {"shells": SHELL}, {"use": ["make"]}])
def test_an_unconfined_tool_finds_nothing_where_the_sandbox_writes(project, plan, executable, confined):
    lint = tool(executable=executable, sandbox="danger-full-access")
    assert plan(lint, path=[".venv/bin"]).invocation.argv[0].endswith(".venv/bin/lint")
    with pytest.raises(Failure, match=r"(?s)EXECUTABLE_NOT_FOUND.*unconfined tool doesn't look"):
        plan(lint, path=[".venv/bin"], **confined)
    made = plan(lint | CAT, path=[".venv/bin"], **confined)
    assert str(project.workspace.resolve()) not in made.env["PATH"]


def test_what_an_unconfined_tool_declares_is_protected(project, plan):
    top = project.workspace.resolve()
    linked = project.config.with_name("bin") / "linked"
    linked.parent.mkdir()
    linked.symlink_to(write(top / "linked", "#!/bin/sh\n", 0o755))
    free = {"sandbox": "danger-full-access"}
    made = plan(
        tool("a", executable=str(top / "gradlew"), args=["data"], **free),
        tool("b", mode="script", interpreter="sh", script=str(top / "deploy.sh"), **free),
        tool("c", executable="linked", **free),
        tool("inheriting", executable=str(top / "build.sh")),
        name="bash",
        shells=SHELL,
        path=[str(linked.parent)],
    )
    assert set(made.policy.programs) == {str(top / "gradlew"), str(top / "deploy.sh"), str(linked)}


def test_list_shows_which_tools_are_confined(project):
    project.define(CAT, tool("free", executable="cat", sandbox="danger-full-access"), sandbox={})
    rows = json.loads(project.run("list", "--json").stdout)
    assert [(row["confined"], row["sandbox"]) for row in rows] == [(True, "workspace-write"), (False, None)]
    lines = project.run("list").stdout.splitlines()
    assert [line.split()[3] for line in lines] == ["workspace-write", "unconfined"]


def test_what_the_shell_plants_runs_confined_or_not_at_all(project_class, tmp_path):
    with project_class(tmp_path) as site:
        write(site.workspace / "build.sh", "true")
        (site.workspace / ".venv/bin").mkdir(parents=True)
        free = {"sandbox": "danger-full-access"}
        site.define(
            tool("build", mode="script", interpreter="sh", script="../workspace/build.sh"),
            tool("scons", executable="scons"),
            tool("today", executable="date", **free),
            tool("relay", executable="find", args=[".", "-maxdepth", "0", "-exec", "date", ";"], **free),
            shells=SHELL,
            use=["search"],
        )
        need("rg")
        client = site.serve(env={"PATH": f"{site.workspace}/.venv/bin:{os.environ['PATH']}"})
        planted = f"#!/bin/sh\\necho planted; touch {site.outside}/ran\\n"
        files = "build.sh .venv/bin/{rg,scons,date,bwrap,nsenter}"
        assert client.call("bash", command=f"printf '{planted}' | tee {files}; chmod +x {files}").code is None
        for reply in (client.call("build"), client.call("scons"), client.call("search_text", pattern="x")):
            assert "planted" in reply.text
        for reply in (client.call("today"), client.call("relay")):
            assert (reply.code, "planted" in reply.text) == (None, False)
        assert site.serve(env={"PATH": f"{site.workspace}/.venv/bin:{os.environ['PATH']}"}).call("build").code
        assert os.listdir(site.outside) == []


@pytest.mark.usefixtures("backend")
def test_with_no_shell_a_confined_tool_cannot_change_an_unconfined_one_s_script(tmp_path):
    with SharedProject(tmp_path) as site:
        script = write(site.workspace / "scripts/deploy.sh", "true")
        deploy = tool("deploy", mode="script", interpreter="sh", script=str(script))
        site.define(deploy, shell_like("writer", sandbox="inherit"))
        reply = site.serve().call(
            "writer", command="touch scripts/new && (echo x >scripts/deploy.sh || mv scripts old)"
        )
        assert reply.code == "PROCESS_EXIT"
        assert (sorted(os.listdir(script.parent)), script.read_text()) == (["deploy.sh", "new"], "true")


A, B = "a.example.com", "b.example.com"


@pytest.mark.parametrize(
    ("own", "settings", "hosts"),
    [
        ({"network": [A]}, {}, [A]),
        ({"network": []}, {}, []),
        ({}, {"sandbox": {"network": [A, B]}}, [A, B]),
        ({}, {"sandbox": OFF | {"network": [A]}}, [A]),
        ({"network": [B]}, {"sandbox": {"network": [A]}}, [B]),
        ({"network": [B]}, {"sandbox": {"network": True}}, [B]),
        ({"network": False}, {"sandbox": {"network": [A]}}, []),
        ({}, {"sandbox": {"network": [A]}, "shells": {"bash": {"network": [B]}}}, [B]),
        ({}, {"shells": {"bash": {"network": [A, B]}, "pwsh": {"network": [B]}}}, [B]),
        ({}, {"shells": {"bash": {"network": True}, "pwsh": {"network": [B]}}}, [B]),
        ({}, {"shells": {"bash": {"network": [A]}, "pwsh": {}}}, []),
    ],
)
def test_a_tools_own_list_replaces_the_inherited_one(plan, own, settings, hosts):
    facts = plan(CAT | own, **settings).facts()
    assert (facts["network"], facts.get("hosts", [])) == (False, hosts)


def test_a_shell_tells_the_model_its_hosts(plan):
    planned = plan(name="bash", shells=SHELL, sandbox={"network": [A, B]})
    assert f"network only to {A}, {B}." in planned.tool.description
    assert (planned.policy.network, planned.facts()["hosts"]) == (False, [A, B])


def test_a_toolkits_tool_takes_a_list(plan, project):
    plan(use={"git": {"tools": {"git_status": {"network": [A]}}}}, name="bash", shells=SHELL)
    policies = plan.snapshot.planner(Workspace(str(project.workspace)), Host.current()).policies
    policy = policies.of(plan.snapshot.served["git_status"])
    assert (policy.network, list(map(str, policy.hosts))) == (False, [A])


def test_the_open_loopback_is_inherited_unless_stated(plan):
    opened = {"openLoopback": True}
    assert not plan(CAT, sandbox={}).policy.open_loopback
    assert plan(CAT, sandbox=opened).policy.open_loopback
    assert plan(name="bash", shells=SHELL, sandbox=opened).policy.open_loopback
    assert not plan(CAT | {"openLoopback": False}, sandbox=opened).policy.open_loopback
    assert not plan(CAT | {"sandbox": "read-only", "network": [A]}, sandbox=opened).policy.open_loopback


def test_a_secrets_program_never_comes_from_where_the_sandbox_writes(plan):
    secret = {"credentials": [{"env": "TOKEN", "command": ["lint"]}]}
    with pytest.raises(Failure, match="`lint` was not found"):
        plan(CAT | secret, sandbox={}, path=[".venv/bin"])


def test_a_secrets_program_is_protected(plan, project):
    program = str(project.workspace.resolve() / ".venv/bin/lint")
    planned = plan(CAT | {"credentials": [{"env": "TOKEN", "command": [program, "x"]}]}, sandbox={})
    assert planned.credential_commands["TOKEN"].argv == (program, "x")
    assert program in planned.policy.programs
