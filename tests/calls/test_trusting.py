"""How long a yes holds: after a tightening, for a while, in a new worktree, and after an upgrade."""

import json
import os
import re
import shutil
import subprocess
from functools import partial
from pathlib import Path

import pytest

from customtools_mcp.catalog.acceptance import waiting_under
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.page.draft import Draft
from customtools_mcp.page.editor import Editor
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state import trusted_edits
from customtools_mcp.state.accepted import Accepted
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.host import Host
from tests.calls.test_accepting import ASKS, CAN_ASK, change
from tests.support.project import tool
from tests.support.terminal import answer_at_terminal
from tests.support.waiting import eventually

pytestmark = pytest.mark.posix

RELEASED = Path(__file__).with_name("accepted_by_0.2.0")


def echoes(word, name="probe", **keys):
    return tool(name, executable="echo", args=[word], **keys)


@pytest.fixture
def project(project):
    project.config = project.workspace / "tools.yaml"
    return project


def started(project, *tools, capabilities=None, **settings):
    project.define(*tools, **settings)
    client = project.serve(capabilities=capabilities or {})
    assert client.call(tools[0]["name"]).code is None
    return client


def edit(project, client, *tools, **settings):
    change(project, client, lambda: project.define(*tools, **settings))


def save_in_the_page(project, definition):
    editor = Editor(Sources((project.config,)), Workspace(str(project.workspace)), Host.current())
    opening = editor.open()
    base = {key: opening[key] for key in ("file", "revision", "base")}
    draft = Draft(**base, tools=[{"index": 0, "source": json.dumps(definition)}])
    assert "written" in editor.save(draft, seen=[])


def answer(client, **boxes):
    """Call the tool, tick these boxes, and return the boxes that were offered and the result."""
    before = len(client.heard("elicitation/create"))
    call = client.start_call("probe")
    (question,) = eventually(lambda: client.heard("elicitation/create")[before:], "a question")
    client.send({"id": question["id"], "result": {"action": "accept", "content": boxes}})
    return list(question["params"]["requestedSchema"]["properties"]), client.result(call)


def trust(project, *arguments):
    done = answer_at_terminal(project, "trust", *arguments, answer="y")
    assert done.returncode == 0, done.stderr


def waits(client, name="probe"):
    return "the definitions have changed" in client.call(name).text


@pytest.mark.parametrize("meanwhile", ["one", "somebody else's"])
def test_a_tightening_in_the_page_cannot_be_taken_back(project, meanwhile):
    client = started(project, echoes("one"))
    project.define(echoes(meanwhile))
    save_in_the_page(project, echoes(meanwhile, approval="always"))
    project.define(echoes("one"))  # So soon that the server may never see the page's version.
    assert waits(client)
    assert waits(project.serve())


def test_a_yes_forgets_only_the_versions_with_other_guards(project):
    client = started(project, echoes("one"))
    for definition in (echoes("two", passEnv=["A_TOKEN"]), echoes("three", passEnv=["A_TOKEN"])):
        project.define(definition)
        trust(project)
    project.define(echoes("two", passEnv=["A_TOKEN"]))
    eventually(lambda: client.call("probe").text == "two\n")
    project.define(echoes("one"))
    eventually(lambda: waits(client))


def test_a_tool_that_a_command_removed_needs_a_yes_to_come_back(project):
    client = started(project, echoes("one"))
    change(project, client, lambda: project.run("remove", "probe"))
    edit(project, client, echoes("one"))
    assert waits(client)


def test_a_tool_cannot_shed_its_guards_in_a_file_that_it_has_left(project):
    project.config = project.workspace / ".customtools"
    project.config.mkdir()
    first, second = project.config / "a.yaml", project.config / "b.yaml"
    first.write_text(json.dumps(echoes("one")))
    project.serve().close()
    first.rename(second)
    second.write_text(json.dumps(echoes("one", approval="always")))
    trust(project, "--for", "1h", "probe")
    assert not waits(project.serve())
    second.unlink()
    for file in (first, project.config / "c.yaml"):
        file.write_text(json.dumps(echoes("one")))
        trusted_edits.grant(str(file), Folders.current(), "probe")
        client = project.serve()
        # A daemon keeps serving a file that has just vanished for a moment, with its guards.
        assert client.call("probe").code == "APPROVAL_UNAVAILABLE"
        eventually(partial(waits, client))
        file.unlink()


def test_twenty_edits_take_one_question(project):
    client = started(project, echoes("start"), capabilities=CAN_ASK, sandbox={})
    edit(project, client, echoes("0"), sandbox={})
    boxes, result = answer(client, approve=True, trustEdits=True)
    assert (boxes, result.text) == (["approve", "trustEdits"], "0\n")
    for number in range(1, 20):
        name = "probe" if number % 5 else f"new_{number}"
        edit(project, client, echoes(str(number), name, timeoutMs=5000 + number), sandbox={})
        assert client.call(name).text == f"{number}\n"
    assert len(client.heard("elicitation/create")) == 1


def test_the_second_box_alone_is_a_no_and_an_unconfined_tool_has_none(project):
    client = started(project, echoes("one"), capabilities=CAN_ASK, sandbox={})
    edit(project, client, echoes("two"), sandbox={})
    assert answer(client, approve=False, trustEdits=True)[1].code == "APPROVAL_REJECTED"
    edit(project, client, echoes("two", sandbox="danger-full-access"), sandbox={})
    assert answer(client, approve=True, trustEdits=True)[0] == ["approve"]
    assert trusted_edits.current(Folders.current()) == []


def test_approve_has_the_second_box(project):
    client = started(project, echoes("one"), sandbox={})
    edit(project, client, echoes("two"), sandbox={})
    wanted = re.search(r"customtools-mcp approve (\w+)", client.call("probe").text)[1]
    assert answer_at_terminal(project, "approve", wanted, answer="h").returncode == 0
    edit(project, client, echoes("three"), sandbox={})
    assert client.call("probe").text == "three\n"
    assert "Edits to sandboxed tools" in project.run("status").stdout


def test_guard_keys_and_settings_ask_even_of_a_named_tool(project):
    client = started(project, echoes("one"), sandbox={})
    trust(project, "--for", "1h", "probe")
    secret = tool(executable="echo", args=[{"file": [{"credential": "HOME"}]}])
    wide = {"parameters": {"p": {"type": "path", "roots": ["/"]}}, "args": [{"arg": "p"}]}
    keys = [{"network": True}, {"sandbox": "danger-full-access"}, {"passEnv": ["A_TOKEN"]}, wide]
    for definition in [secret, *(echoes("one") | each for each in keys)]:
        edit(project, client, definition, sandbox={})
        assert waits(client), definition
    for settings in [{"sandbox": {}, "env": {"A": "b"}}, {"sandbox": {"network": True}}, {}]:
        edit(project, client, echoes("two"), **settings)
        assert waits(client), settings


def test_a_tool_outside_the_plain_sandbox_must_be_named(project):
    def tools(word):
        return [echoes(word, name, **keys) for name, keys in kinds.items()]

    kinds = {"free": {"sandbox": "danger-full-access"}, "online": {"network": True}, "elsewhere": {"cwd": "/"}}
    client = started(project, *tools("one"), sandbox={})
    trust(project, "--for", "1h")
    edit(project, client, *tools("two"), sandbox={})
    assert [waits(client, name) for name in kinds] == [True, True, True]
    trust(project, "--for", "1h", "free")
    edit(project, client, *tools("three"), sandbox={})
    assert [waits(client, name) for name in kinds] == [False, True, True]


def test_edits_wait_where_the_sandbox_does_not_work(project):
    started(project, echoes("one"), sandbox={}).close()
    trust(project, "--for", "1h")
    project.define(echoes("two"), sandbox={})
    broken = "from customtools_mcp.sandbox import backend, fence\n"
    broken += "async def refuse(*_): raise fence.Unenforceable('it is missing')\n"
    broken += "backend.Sandbox.fence = refuse"
    assert waits(project.serve(env=project.patched(broken)))


@pytest.mark.parametrize("how", ["it runs out", "the person ends it"])
def test_what_was_let_through_is_not_accepted(project, how):
    client = started(project, echoes("one"))
    trust(project, "--for", "30m", "probe")
    edit(project, client, echoes("two"))
    assert client.call("probe").text == "two\n"
    if how == "it runs out":
        trusted_edits.grant(str(project.config), Folders.current(), "probe", seconds=-1)
    else:
        assert project.run("trust", "--for", "0").returncode == 0
    assert waits(client)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--for", "1h"], "terminal"), (["--for", "soon"], "such as 30m"), (["probe"], "needs a time")],
)
def test_trust_for_refuses_with_the_cause(project, arguments, cause):
    project.define(echoes("one"))
    done = project.run("trust", *arguments)
    assert (done.returncode != 0, cause in done.stderr) == (True, True)
    assert trusted_edits.current(Folders.current()) == []


@pytest.mark.parametrize("config", [".customtools", ".customtools/tools.yaml"])
@pytest.mark.parametrize("is_trusted", [False, True])
def test_a_new_worktree_starts_from_what_was_accepted(project, config, is_trusted):
    def git(*arguments):
        identity = ["-c", "user.name=n", "-c", "user.email=n@example.test"]
        subprocess.run(["git", *identity, *arguments], cwd=project.workspace, check=True, capture_output=True)

    project.config = project.workspace / ".customtools/tools.yaml"
    project.config.parent.mkdir()
    project.define(echoes("one"), echoes("same", "other"))
    assert project.serve("--config", ".customtools").call("probe").code is None
    project.define(echoes("planted"), echoes("same", "other"))
    worktree = project.folder / "worktree"
    git("init")
    git("add", ".")
    git("commit", "-m", "Add tools")
    git("worktree", "add", str(worktree))
    if is_trusted:
        trust(project, "--config", worktree / config)
    client = project.serve("--config", config, cwd=worktree)
    assert (client.call("other").text, waits(client)) == ("same\n", not is_trusted)


def test_an_unwritable_state_folder_is_named_as_the_cause(project):
    limited = "import resource, signal\nsignal.signal(signal.SIGXFSZ, signal.SIG_IGN)\n"
    limited += "resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    project.define(echoes("one"))
    result = project.serve(env=project.patched(limited), capabilities=CAN_ASK).call("probe")
    assert (result.code, "have changed" in result.text) == (ASKS, False)
    assert "can't be written: File too large" in result.text
    assert project.serve().call("probe").text == "one\n"


def test_what_the_last_release_accepted_needs_no_new_yes(project):
    """That release wrote the log, as the file went through each of these versions."""
    accepted = Accepted(Folders.current())
    accepted.note_served(project.config, [str(project.config)])
    Folders.current().private("accepted")
    shutil.copy(RELEASED / "log", accepted.log_of(str(project.config)))
    for name in ("first", "edited", "tightened"):
        shutil.copy(RELEASED / f"{name}.yaml", project.config)
        assert waiting_under([project.config], Folders.current()) == [], name

    assert not waits(project.serve())
    shutil.copy(RELEASED / "edited.yaml", project.config)
    assert waits(project.serve(alone=True))


def test_status_points_out_what_was_set_aside_and_leaves_it(project):
    assert "earlier version" not in project.run("status").stderr
    kept = Path(os.environ["CUSTOMTOOLS_STATE"], "set-aside/2026-01-02-x/.envrc")
    kept.parent.mkdir(parents=True)
    kept.write_text("mine")
    assert f"1 item out of your projects, to {kept.parents[1]}" in project.run("status").stderr
    assert (project.json("status"), kept.read_text()) == ([], "mine")
