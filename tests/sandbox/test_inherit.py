"""A tool that runs what the shell can write gets the shell's sandbox."""

import os
import sys

import pytest

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.state.host import Host
from tests.sandbox.harness import SharedProject, shell_like, write
from tests.support.programs import need
from tests.support.project import bash_tool, tool

pytestmark = pytest.mark.posix

SHELL = {"bash": {}}


@pytest.fixture
def plan(project):
    for name in ("scripts/x.py", "scripts/x.sh", "gradlew", ".venv/bin/lint", ".venv/bin/snake"):
        write(project.workspace / name, "#!/bin/sh\n", 0o755)
    beside = project.config.parent
    write(beside / "safe.sh", "echo hello | sed 's|a|b/c|'", 0o755)
    write(beside / "calls.sh", "set -e\nlint --all", 0o755)
    write(beside / "shebang", "#!/usr/bin/env snake\n", 0o755)
    write(beside / "wrapper", "#!/bin/sh\nexec npm test", 0o755)
    write(beside / "tidy", '#!/bin/bash\ncd "$(dirname "$0")"\n. "$HERE/safe.sh"\n./safe.sh', 0o755)
    (beside / "link").symlink_to(project.workspace / "gradlew")

    def plan(definition, shells=SHELL):
        project.define(definition, shells=shells, path=[".venv/bin"])
        snapshot = Snapshot.load(Sources((project.config,)))
        planner = snapshot.planner(Workspace(str(project.workspace.resolve())), Host.current())
        served = snapshot.entries["probe"].usable("probe")
        made = planner.plan(served, {})
        plan.warning = planner.policies.warning(served, made.invocation, made.env)
        return made

    return plan


EXPOSED = [
    tool(executable="../workspace/gradlew"),
    tool(executable="./link"),
    tool(executable="cat", approval="always", approvalPreview=["sh", "scripts/x.sh"]),
    tool(executable="lint"),
    tool(executable="./shebang"),
    tool(executable="env", args=["A=1", "lint"]),
    tool(executable="sh", args=["scripts/x.sh"]),
    tool(executable=sys.executable, args=["-X", "utf8", "scripts/x.py"]),
    tool(executable=sys.executable, args=["-m", "unittest"]),
    tool(executable=sys.executable, args=["-c", "import json"]),
    tool(mode="script", interpreter="sh", script="../workspace/scripts/x.sh"),
    tool(mode="script", interpreter="snake", script="safe.sh"),
    tool(mode="script", interpreter="sh", script="calls.sh"),
    bash_tool("echo hello", executable="../workspace/gradlew"),
    bash_tool('if true; then LEVEL=1 exec lint "$@"; fi'),
    bash_tool('echo "found $(lint)"'),
    bash_tool("cd scripts && ./not-yet.sh"),
    bash_tool("source scripts/x.sh"),
    bash_tool('"$(git rev-parse --show-toplevel)/gradlew" test'),
    bash_tool("cat x | timeout 5 make test"),
    tool(executable="./wrapper"),
    bash_tool('for f in scripts/*.sh; do bash "$f"; done'),
    bash_tool('for f in scripts/*.sh; do "$f"; done'),
    *map(bash_tool, ['S=scripts/x.sh; bash "$S"', 'S=scripts/x.sh; "$S"', 'bash "${DIR:-scripts}/x.sh"']),
    *map(bash_tool, ["node --test", "node --require=./r.js /outside/n.js", "docker compose up", "alembic upgrade"]),
    *map(bash_tool, ["bash < scripts/x.sh", "cat scripts/x.sh | sh", "sqlite3 db <r.sql", "awk -f r.awk"]),
    *map(bash_tool, ["env -u FOO bash scripts/x.sh", "flock /a/lock ./gradlew", 'sh "$1"']),
    bash_tool("echo hello", env={"BASH_ENV": "scripts/x.sh"}),
]
OUT_OF_REACH = [
    tool(executable="./tidy"),
    *map(bash_tool, ["sort <scripts/x.sh", "if grep make x; then docker ps; fi", "node -e 1", "xargs cat scripts/x"]),
    tool(executable="cat", args=["scripts/x.sh"]),
    tool(executable=sys.executable, args=["-I", "-c", "import json"]),
    tool(mode="script", interpreter="sh", script="safe.sh", args=["scripts/x.sh"]),
    bash_tool("cat scripts/x.sh | sed 's|a|./b|' >out/lint  # lint\nawk '{ print; lint }'"),
]


@pytest.mark.parametrize("definition", EXPOSED)
def test_code_in_the_shell_s_reach_inherits(plan, definition):
    policy = plan(definition).policy
    assert (policy.origin, policy.mode, policy.network) == ("inherit", "workspace-write", False)


@pytest.mark.parametrize("definition", OUT_OF_REACH)
def test_other_tools_stay_unconfined_but_find_nothing_of_the_shell_s_on_path(project, plan, definition):
    made = plan(definition)
    assert made.policy is None
    assert str(project.workspace.resolve()) not in made.env["PATH"]


@pytest.mark.parametrize(
    "shells", [{}, {"bash": {"sandbox": "read-only"}}, {"bash": {"sandbox": "danger-full-access"}}]
)
@pytest.mark.parametrize("keys", [{}, {"sandbox": "inherit"}, {"interactive": True}])
def test_with_no_confined_shell_that_writes_there_is_nothing_to_inherit(plan, shells, keys):
    assert plan(tool(executable="lint", **keys), shells).policy is None


def test_an_interactive_tool_inherits(plan):
    assert plan(tool(executable="cat", interactive=True)).policy.origin == "inherit"


def test_it_is_the_tightest_of_the_shells_and_then_what_the_tool_states(project, plan):
    shells = {"bash": {"network": True, "writableRoots": ["/a", "/b"]}, "pwsh": {"writableRoots": ["/b"]}}
    policy = plan(tool(executable="lint"), shells).policy
    assert (policy.network, policy.writable[1:]) == (False, ("/b",))
    policy = plan(tool(executable="lint", sandbox="inherit", network=True, writableRoots=["/c"]), shells).policy
    assert (policy.network, policy.writable[1:]) == (True, ("/b", "/c"))


def test_a_stated_mode_holds_and_is_warned_of_if_it_lets_the_shell_out(plan):
    assert plan(tool(executable="lint", sandbox="danger-full-access")).policy is None
    assert ".venv/bin/lint, which probe then runs unconfined" in plan.warning
    plan(tool(executable="lint", sandbox="read-only"))
    assert "with the network" in plan.warning
    plan(tool(executable="lint", sandbox="read-only", network=False))
    assert plan.warning is None
    plan(tool(executable="cat", sandbox="danger-full-access"))
    assert plan.warning is None


def test_the_partial_mode_is_the_whole_one_away_from_windows(plan):
    shells = {"bash": {"sandbox": "workspace-write-partial"}}
    assert plan(tool(executable="lint"), shells).policy.mode == "workspace-write"


def test_what_the_shell_plants_runs_confined_or_not_at_all(project_class, tmp_path):
    with project_class(tmp_path) as site:
        write(site.workspace / "build.sh", "true")
        (site.workspace / ".venv/bin").mkdir(parents=True)
        site.define(
            tool("build", mode="script", interpreter="sh", script="../workspace/build.sh"),
            bash_tool("date", "today"),
            tool("relay", executable="find", args=[".", "-maxdepth", "0", "-exec", "date", ";"]),
            shells=SHELL,
            use=["search"],
        )
        need("rg")
        client = site.serve(env={"PATH": f"{site.workspace}/.venv/bin:{os.environ['PATH']}"})
        planted = f"#!/bin/sh\\necho planted; touch {site.outside}/ran\\n"
        files = "build.sh .venv/bin/{rg,date,bwrap,nsenter}"
        assert client.call("bash", command=f"printf '{planted}' | tee {files}; chmod +x {files}").code is None
        for reply in (client.call("build"), client.call("today"), client.call("search_text", pattern="x")):
            assert "planted" in reply.text
            assert "inherited from the shell" in reply.text + reply.notes
        assert "planted" not in client.call("relay").text
        assert site.serve(env={"PATH": f"{site.workspace}/.venv/bin:{os.environ['PATH']}"}).call("build").code
        assert os.listdir(site.outside) == []


@pytest.mark.usefixtures("backend")
def test_with_no_shell_a_confined_tool_cannot_change_an_unconfined_one_s_script(tmp_path):
    with SharedProject(tmp_path) as site:
        script = write(site.workspace / "scripts/deploy.sh", "true")
        deploy = tool("deploy", mode="script", interpreter="sh", script=str(script))
        site.define(deploy, shell_like("writer", sandbox="workspace-write"))
        reply = site.serve().call(
            "writer", command="touch scripts/new && (echo x >scripts/deploy.sh || mv scripts old)"
        )
        assert reply.code == "PROCESS_EXIT"
        assert (sorted(os.listdir(script.parent)), script.read_text()) == (["deploy.sh", "new"], "true")
