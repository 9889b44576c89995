"""Edits while a real client is connected."""

import json
import sys
import threading

import anyio
import pytest

from customtools_mcp.state.folders import Folders
from tests.support.project import gated_tool, python_tool, tool
from tests.support.raw_client import LEGACY
from tests.support.sdk import connect, every_connection
from tests.support.waiting import eventually, is_alive

LIST_CHANGED = "notifications/tools/list_changed"


def named(*names):
    return json.dumps([python_tool("pass", name) for name in names])


def awake(project, *arguments, **options):
    """A client whose server has finished starting."""
    client = project.serve(*arguments, **options)
    client.request("ping")
    return client


def expect_tools(client, change, *names):
    heard = len(client.heard(LIST_CHANGED))
    change()
    eventually(lambda: len(client.heard(LIST_CHANGED)) > heard, "a list change")
    assert [name for name in client.tools() if not name.startswith(("job_", "custom_"))] == list(names)


@every_connection
async def test_every_kind_of_client_hears_of_a_change(project, transport, revision):
    project.save(named("one"))
    heard = anyio.Event()

    async def on_message(message):
        if getattr(message, "method", None) == LIST_CHANGED:
            heard.set()

    async with connect(project, transport, revision, message_handler=on_message) as client:
        await client.call_tool("one")
        with anyio.fail_after(30):
            if revision == LEGACY:
                project.save(named("two"))
                await heard.wait()
            else:
                async with client.listen(tools_list_changed=True) as changes:
                    project.save(named("two"))
                    await anext(aiter(changes))
        assert (await client.list_tools()).tools[0].name == "two"
        assert not (await client.call_tool("two")).is_error


def test_rename_over_saves_in_a_row(project):
    project.save(named("a"))
    client = awake(project)
    for name in "bcd":
        expect_tools(client, lambda name=name: project.save(named(name)), name)


@pytest.mark.posix
def test_symlinks_that_are_edited_through_or_repointed(project):
    for name in "ab":
        (project.folder / name).mkdir()
        (project.folder / name / "real.yaml").write_text(named(name))
    (project.folder / "current").symlink_to("a")
    project.config.symlink_to("../current/real.yaml")
    client = awake(project)

    def repoint(link, target):
        link.with_name("draft").symlink_to(target)
        link.with_name("draft").replace(link)

    expect_tools(client, lambda: project.config.write_text(named("edited")), "edited")
    expect_tools(client, lambda: repoint(project.folder / "current", "b"), "b")
    expect_tools(client, lambda: project.save(named("c"), project.folder / "b" / "real.yaml"), "c")
    expect_tools(client, lambda: repoint(project.config, "../a/real.yaml"), "edited")


def test_files_come_and_go_in_a_config_folder(project):
    project.save(named("a"))
    client, more = awake(project, "--config", project.config.parent), project.config.with_name("z.json")
    project.config.with_name("notes.txt").write_text("not definitions")
    expect_tools(client, lambda: more.write_text(named("z")), "a", "z")
    expect_tools(client, more.unlink, "a")


def test_the_default_file_and_its_folder_may_appear_later(project):
    (project.workspace / "tools.yaml").write_text(named("planted"))
    client, file = awake(project, env={"CUSTOMTOOLS_CONFIG": ""}), Folders.current().default_definitions_file
    expect_tools(client, lambda: (file.parent.mkdir(parents=True), file.write_text(named("late"))), "late")


def test_a_compatible_edit_disturbs_no_call_and_is_announced_only_if_the_list_changed(project):
    project.define(gated_tool(after="print('old')", concurrency="parallel"))
    client = awake(project)
    running = client.start_call("probe")
    project.started()
    project.let_go("now")
    project.define(gated_tool(after="print('new')", concurrency="parallel"))
    eventually(lambda: "new" in client.call("probe", tag="now").text)
    project.let_go()
    assert (client.result(running).text.split(), client.heard(LIST_CHANGED)) == (["started", "old"], [])


@pytest.mark.posix
def test_a_breaking_edit_stops_and_drains_before_the_new_version_serves(project):
    deaf = "import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN)"
    project.define(gated_tool(before=deaf, graceMs=1000), gated_tool("other"))
    client = awake(project)
    running, queued, other = (client.start_call(name) for name in ("probe", "probe", "other"))
    pid = project.started()
    looking = python_tool(f"import psutil; print(psutil.pid_exists({pid}))", concurrency="parallel")
    expect_tools(client, lambda: project.define(looking, gated_tool("other")), "probe", "other")
    assert client.call("probe").text == "False\n"
    assert [client.result(each).code for each in (running, queued)] == ["TOOL_RELOADING"] * 2
    project.let_go("other")
    assert client.result(other).code is None


def test_a_save_during_the_launch_is_announced(project):
    project.save(named("a"))
    client = project.serve()
    assert "a" in client.tools()
    expect_tools(client, lambda: project.save(named("b")), "b")


@pytest.mark.parametrize("stage", ["truncated", "empty", "missing"])
def test_a_save_in_progress_interrupts_nothing_and_loosens_nothing(project, stage):
    without_approval = (
        f"- {json.dumps(gated_tool())}\n- name: careful\n  description: C.\n  executable: '{sys.executable}'\n"
    )
    whole, other = without_approval + "  approval: always\n", project.config.with_name("z.yaml")
    project.save(whole)
    client = awake(project, "--config", project.config.parent)
    running, pid = client.start_call("probe"), project.started()
    if stage == "missing":
        project.config.unlink()
    else:
        project.config.write_bytes(without_approval.encode() if stage == "truncated" else b"")
    # The other file's arrival shows that the server has looked at this one too.
    expect_tools(client, lambda: project.save(named("z"), other), "probe", "careful", "z")
    assert client.call("careful").code == "APPROVAL_UNAVAILABLE"
    project.config.write_bytes(whole.encode())
    assert is_alive(pid)
    project.let_go()
    assert client.result(running).code is None


def test_a_broken_save_keeps_the_last_good_version_and_status_says_why(project):
    project.save(named("probe"))
    client = awake(project)
    project.save("tools: [")
    assert "SYNTAX_ERROR" in eventually(lambda: client.call("probe").notes)
    eventually(lambda: "probe is on its last good version" in project.run("status").stdout)
    assert client.heard(LIST_CHANGED) == []
    suspending = python_tool("pass", approval="always", timeoutMs=1)
    expect_tools(client, lambda: project.define(suspending))
    assert "timeoutMs" in client.call("probe").text
    expect_tools(client, lambda: project.save(named("probe")), "probe")
    expect_tools(client, lambda: project.save(""))


@pytest.mark.posix
def test_under_load_200_edits_lose_no_reply_and_no_call_mixes_versions(project):
    def version(number):
        script = f'echo {number} "$V" "$1"'
        return tool(executable="sh", args=["-c", script, "sh", number], env={"V": number}, concurrency="parallel")

    project.define(version("0"))
    client, outputs = awake(project), []

    def load():
        while not outputs or outputs[-1] != "200 200 200\n":
            outputs.extend(client.result(each).text for each in [client.start_call("probe") for _ in range(4)])

    loading = threading.Thread(target=load)
    loading.start()
    for number in range(1, 201):
        project.define(version(str(number)))
        count = len(outputs)
        eventually(lambda count=count: len(outputs) > count)
    loading.join()
    assert outputs[-1] == "200 200 200\n"
    assert all(len(set(output.split())) == 1 and len(output.split()) == 3 for output in outputs)
    assert len(set(outputs)) > 5


@pytest.mark.posix
def test_a_change_of_the_sandbox_stops_the_calls_that_inherit_it(project):
    tools = gated_tool(), gated_tool("other", sandbox="danger-full-access")
    project.define(*tools, sandbox={"network": ["a.example.com", "b.example.com"]})
    client = awake(project, "--allow-unconfined")
    inheriting, other = client.start_call("probe"), client.start_call("other")
    project.started()
    project.started("other")
    project.define(*tools, sandbox={"network": ["a.example.com"]})
    assert client.result(inheriting).code == "TOOL_RELOADING"
    project.let_go("other")
    assert client.result(other).code is None
