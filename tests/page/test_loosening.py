"""No edit loosens approval or confinement without the person seeing that."""

import json

import pytest
from playwright.sync_api import expect

from customtools_mcp.page.draft import Draft
from tests.page.visitor import button, field, remarks_on
from tests.support.project import tool

PATH = {"parameters": {"file": {"type": "path"}}, "args": [{"arg": "file"}]}
WORD = {"parameters": {"file": {"type": "string"}}, "args": [{"arg": "file"}]}
WRITES = {"sandbox": "workspace-write"}


def loosened(editor, tools=(), settings=()):
    opening = editor.open()
    operations = [{"verb": "set" if value else "delete", "path": path, "value": value} for path, value in settings]
    base = {key: opening[key] for key in ("file", "revision", "base")}
    draft = Draft(**base, tools=tools, settings={"operations": operations})
    reply = editor.save(draft, seen=[])
    assert ("written" in reply) == (editor.open()["revision"] != draft.revision)
    return [(each["tool"], each["key"]) for each in reply.get("loosenings", [])]


@pytest.mark.parametrize(
    ("tight", "loose", "key"),
    [
        ({"approval": "always"}, {}, "approval"),
        ({**WORD, "approval": "always"}, {**WORD, "approval": {"when": {"file": "a"}}}, "approval"),
        (
            {**WORD, "approval": {"when": {"file": ["a", "b"]}}},
            {**WORD, "approval": {"when": {"file": "a"}}},
            "approval",
        ),
        ({"approval": "always", "approvalPreview": ["ls"]}, {"approval": "always"}, "approvalPreview"),
        ({"sandbox": "read-only"}, WRITES, "sandbox"),
        ({"sandbox": "inherit"}, {}, "sandbox"),
        ({"sandbox": "inherit"}, WRITES, "sandbox"),
        ({"network": False}, {}, "network"),
        ({"network": False}, {"network": ["a.example.com"]}, "network"),
        ({"network": ["a.example.com"]}, {"network": ["a.example.com", "b.example.com"]}, "network"),
        ({"network": ["a.example.com"]}, {"network": True}, "network"),
        ({"network": ["a.example.com"]}, {}, "network"),
        ({"network": False}, {"network": False, "openLoopback": True}, "openLoopback"),
        ({"sandbox": "inherit"}, {"sandbox": "inherit", "network": True}, "network"),
        (WRITES, {**WRITES, "writableRoots": ["/srv"]}, "writableRoots"),
        (WRITES, {**WRITES, "reveal": ["~/.ssh"]}, "reveal"),
        ({**WRITES, "hide": ["notes"]}, WRITES, "hide"),
        (PATH, WORD, "parameters.file.type"),
        (PATH, {**PATH, "parameters": {"file": {"type": "path", "roots": [".."]}}}, "parameters.file.roots"),
        (PATH, {**PATH, "cwd": ".."}, "cwd"),
    ],
)
def test_loosening_is_not_written_unseen_and_tightening_is(tight, loose, key, project, editor):
    tight, loose = tool(executable="echo", **tight), tool(executable="echo", **loose)
    project.define(tight)
    assert loosened(editor, [{"index": 0, "source": json.dumps(loose)}]) == [("probe", key)]
    assert loosened(editor, [{"index": 0, "source": json.dumps({**loose, "name": "other"})}]) == [("other", key)]
    assert loosened(editor, [{"index": 0, "removed": True}, {"source": json.dumps(loose)}]) == [("probe", key)]
    project.define(loose)
    assert loosened(editor, [{"index": 0, "source": json.dumps(tight)}]) == []


@pytest.mark.parametrize(
    ("settings", "change", "found"),
    [
        ({}, (["shells"], {"bash": {}}), ("bash", "")),
        ({"shells": {"bash": {}}}, (["shells", "bash", "network"], True), ("bash", "network")),
        ({"shells": {"bash": {}}}, (["shells"], None), ("probe", "sandbox")),
        ({"sandbox": {}}, (["sandbox"], None), ("probe", "sandbox")),
        ({"sandbox": {}}, (["sandbox", "network"], True), (None, "sandbox.network")),
        ({"sandbox": {"hide": ["notes"]}}, (["sandbox", "hide"], ["other"]), (None, "sandbox.hide")),
        ({"approvalVia": "terminal"}, (["approvalVia"], None), (None, "approvalVia")),
        ({"use": {"git": {"tools": {"git_log": {"approval": "always"}}}}}, (["use"], ["git"]), ("git_log", "approval")),
    ],
)
def test_a_setting_can_loosen_too(settings, change, found, project, editor):
    project.define(tool(executable="echo"), **settings)
    assert loosened(editor, settings=[change]) == [found]


def test_a_secrets_command_is_asked_about_when_it_is_new_or_changed(project, editor):
    def with_secret(**source):
        return tool(executable="echo", credentials=[{"env": "KEY", **source}])

    asked = [("probe", "credentials[0].command")]
    edited = {"source": json.dumps(with_secret(command=["echo", "b"]))}
    assert loosened(editor, [edited]) == asked
    for source in ({"ref": "SERVICE"}, {"command": ["echo", "a"]}):
        project.define(with_secret(**source))
        assert loosened(editor, [{"index": 0, **edited}]) == asked
    assert loosened(editor, [{"index": 0, "source": json.dumps(with_secret(ref="SERVICE"))}]) == []
    project.define({**with_secret(command=["echo", "b"]), "title": "Probe"})
    assert loosened(editor, [{"index": 0, **edited}]) == []


def test_a_save_keeps_the_servers_sandbox(project, editor):
    sandbox = {"mode": "read-only", "hide": ["notes"]}
    project.define(tool(executable="echo"), sandbox=sandbox)
    assert loosened(editor, settings=[(["instructions"], "Be brief.")]) == []
    saved = json.loads(project.config.read_text())
    assert (saved["sandbox"], saved["instructions"]) == (sandbox, "Be brief.")


def test_an_import_that_drops_an_approval_says_so_at_the_field_and_at_the_save(project, visit):
    project.define(tool(executable="echo", approval="always"))
    before, visitor = project.config.read_text(), visit()
    button(visitor.page, "Import").click()
    visitor.dialog.get_by_role("textbox").fill(json.dumps(tool(executable="echo")))
    button(visitor.dialog, "Add to the draft").click()
    button(visitor.page, "1 change loosens a safeguard").click()
    expect(remarks_on(field(visitor.card("probe"), "Approval"))).to_contain_text("always → Not set")
    visitor.page.keyboard.press("Control+s")
    expect(visitor.dialog.locator("li")).to_contain_text(["probe · approval"])
    button(visitor.dialog, "Keep editing").click()
    assert project.config.read_text() == before
    visitor.save(loosens=True)
    assert "approval" not in project.config.read_text()
