"""What a server that is alone answers before it has loaded the SDK."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

import customtools_mcp
from customtools_mcp.server import card
from customtools_mcp.server.stdio import early
from tests.server.test_tasks import WITH_TASKS
from tests.support.openings import OPENINGS
from tests.support.project import python_tool
from tests.support.raw_client import LEGACY, MODERN
from tests.support.waiting import eventually

APPS = {"extensions": {card.EXTENSION: {"mimeTypes": [card.MIME_TYPE]}}}
RICH = python_tool(
    "print([])",
    title="T é",
    whenToUse="Often.",
    readOnly=True,
    destructive=False,
    parameters={"p": {"type": "array", "items": "number", "min": 0.5, "default": [1]}},
    args=[{"stdin": "json"}],
    output={"parse": "json", "schema": {"type": ["array", "null"], "default": None}},
)
HOLD_THE_SDK = """
import os, sys, time

class Hold:
    def find_spec(name, *_):
        if name == "mcp":
            open("sdk.held", "w").close()
            while not os.path.exists("sdk.go"):
                time.sleep(0.01)

sys.meta_path.insert(0, Hold)
"""
CHANGED = "notifications/tools/list_changed"


def launch_without_the_sdk(project, *, env=None, **options):
    """Its import waits for `project.let_go("sdk")`."""
    return project.launch(env=project.patched(HOLD_THE_SDK) | (env or {}), **options)


def early_list(project, **options):
    client = launch_without_the_sdk(project, **options)
    client.open()
    tools = client.tools()
    client.close()
    return tools


def listings():
    return list(Path(os.environ["CUSTOMTOOLS_STATE"]).glob("listings/[!.]*"))


def test_early_answers_know_the_revisions_that_the_sdk_serves():
    assert (early.HANDSHAKE_REVISIONS, (early.MODERN_REVISION,)) == (
        HANDSHAKE_PROTOCOL_VERSIONS,
        MODERN_PROTOCOL_VERSIONS,
    )


def test_early_answers_are_the_sdks_own(project):
    """One server can't load the SDK. The other is a daemon, which has nothing else to answer with."""
    project.define(RICH, instructions="Hello.", shells={"bash": {}})
    project.callback(project.run, "daemon", "stop")
    cases = [(each, {}) for each in (*HANDSHAKE_PROTOCOL_VERSIONS, MODERN)]
    cases += [(LEGACY, APPS), (MODERN, APPS), (LEGACY, WITH_TASKS), (MODERN, WITH_TASKS)]
    for revision, capabilities in cases:
        alone = launch_without_the_sdk(project, revision=revision, capabilities=capabilities)
        shared = project.launch("--shared", revision=revision, capabilities=capabilities)
        for client in alone, shared:
            client.open()
            if revision == MODERN:
                client.listen(resourcesListChanged=False, promptsListChanged=True)
            assert "probe" in client.tools()
        assert alone.received == shared.received
        assert len(alone.received) == (3 if revision == MODERN else 2)
        eventually((project.workspace / "sdk.held").exists, "the SDK's import to be held")
        alone.close()
        (project.workspace / "sdk.held").unlink()
    assert [daemon["clients"] for daemon in project.json("daemon", "status")] == [len(cases)]


@pytest.mark.parametrize("name", OPENINGS)
def test_each_real_clients_opening_gets_the_list_without_the_sdk(project, name):
    project.define(python_tool("pass"))
    client = launch_without_the_sdk(project)
    for message in OPENINGS[name]:
        count = len(client.received)
        client.send(message)
        if "id" in message:
            eventually(lambda count=count: client.received[count:], f"an answer to {message['method']}")
    assert client.received[-1]["result"]["tools"][0]["name"] == "probe"
    assert not [answer for answer in client.received if "error" in answer]


@pytest.mark.parametrize("revision", [LEGACY, MODERN])
def test_a_save_during_the_launch_is_announced_and_nothing_is_answered_twice(project, revision):
    project.define(python_tool("pass", "old"))
    client = launch_without_the_sdk(project, revision=revision)
    client.open()
    if revision == MODERN:
        client.listen()
    assert "old" in client.tools()
    answered_early = len(client.received)
    project.define(python_tool("pass", "new"))
    project.let_go("sdk")
    eventually(lambda: client.heard(CHANGED))
    assert "new" in client.tools()
    assert len(client.received) == answered_early + 2


@pytest.mark.parametrize("revision", [LEGACY, MODERN])
def test_a_call_that_is_cancelled_during_the_launch_never_runs(project, revision):
    project.define(python_tool("open('ran', 'w')", "doomed"), python_tool("pass"))
    client = launch_without_the_sdk(project, revision=revision)
    client.open()
    doomed = client.start_call("doomed")
    kept = client.start_call("probe")
    client.cancel(doomed)
    project.let_go("sdk")
    assert client.result(kept).code is None
    client.close()
    assert [call["tool"] for call in project.json("history")] == ["probe"]
    assert not client.has_reply(doomed)
    assert not (project.workspace / "ran").exists()


def test_the_list_is_never_a_remembered_one(project):
    project.define(python_tool("pass", "aaa"))
    first = project.serve()
    first.call("aaa")
    eventually(listings)
    assert next(iter(project.serve().tools())) == "aaa"
    stamp = project.config.stat()
    project.define(python_tool("pass", "bbb"))
    os.utime(project.config, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert next(iter(project.serve().tools())) == "bbb"


def test_a_damaged_listing_is_skipped(project):
    project.define(python_tool("pass"))
    tools = early_list(project)
    (file,) = listings()
    whole = file.read_bytes()
    for damaged in (b"[1]", b"", b"{}", b"[[1], null, {}]", whole[:-9], whole.replace(b"probe", b"other")):
        file.write_bytes(damaged)
        assert early_list(project) == tools


def test_the_list_follows_a_change_to_the_installation(project):
    """As after `git pull` in an editable one."""
    copy = project.folder / "customtools_mcp"
    shutil.copytree(Path(customtools_mcp.__file__).parent, copy, copy_function=shutil.copyfile)
    project.save("use: [make]\ntools: [{name: probe, description: Mine., executable: x}]")
    for file, old, new in [
        (copy / "server" / "tool_listing.py", '"description": description', '"description": "pulled code"'),
        (
            copy / "toolkits" / "make.yaml",
            "tools:\n",
            "tools:\n  - {name: pulled_tool, description: x, executable: x}\n",
        ),
    ]:
        before = json.dumps(early_list(project))
        assert old in file.read_text("utf-8")
        file.write_text(file.read_text("utf-8").replace(old, new, 1), "utf-8")
        assert json.dumps(early_list(project)).count("pulled") > before.count("pulled")


def test_the_list_follows_what_is_installed(project):
    project.define(python_tool("pass", needs=["madeup"]))
    folder = project.folder / "bin"
    folder.mkdir()
    program = folder / ("madeup.exe" if sys.platform == "win32" else "madeup")
    env = {"PATH": os.pathsep.join([str(folder), os.environ["PATH"]])}
    assert "probe" not in early_list(project, env=env)
    program.touch(0o755)
    assert "probe" in early_list(project, env=env)
    assert "probe" not in early_list(project)

    client = project.serve(env=env)
    assert client.call("probe").code is None
    program.unlink()
    eventually(lambda: client.heard(CHANGED))
    assert "probe" not in client.tools()
    assert "probe" not in early_list(project, env=env)
