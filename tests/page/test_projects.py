"""Toolkits in `use`, and changes that wait to be accepted."""

import json

import pytest
from playwright.sync_api import expect

from tests.page.visitor import button, field, remarks_on
from tests.support.project import python_tool
from tests.support.terminal import answer_at_terminal


def row_of(card, name):
    return card.locator("li.shell").filter(has=card.page.get_by_label(name, exact=True))


def test_a_toolkit_is_used_in_place_from_an_empty_file(project, visit):
    visitor = visit()
    button(visitor.page, "git").click()
    expect(field(visitor.card("git"), "git_status")).to_be_checked()
    visitor.save()
    assert project.config.read_text() == "use: {git: {}}\n"
    assert "git_status" in project.serve().tools()


def test_changes_to_a_toolkits_tools_are_written_as_overrides(project, visit):
    project.define(use=["git", "search"])
    visitor = visit()
    card = visitor.open("git")
    field(card, "git_diff").uncheck()
    log = row_of(card, "git_log")
    button(log, "More options").click()
    field(log, "Approval").select_option("always")
    field(log, "Timeout (ms)").fill("5")
    expect(remarks_on(field(log, "Timeout (ms)"))).to_contain_text("1000")
    field(log, "Timeout (ms)").fill("5000")
    field(log, "Other keys").fill("maxOutputBytes: 900")
    visitor.save()
    git_log = {"approval": "always", "timeoutMs": 5000, "maxOutputBytes": 900}
    overrides = {"git_diff": {"enabled": False}, "git_log": git_log}
    assert json.loads(project.config.read_text())["use"] == {"git": {"tools": overrides}, "search": {}}

    field(card, "git_diff").check()
    button(card, "Remove this toolkit").click()
    button(visitor.page, "Undo").click()
    expect(field(log, "Other keys")).to_have_value("maxOutputBytes: 900")
    button(visitor.open("search"), "Remove this toolkit").click()
    visitor.save()
    assert json.loads(project.config.read_text())["use"] == {"git": {"tools": {"git_log": git_log}}}


def test_a_tool_that_only_leaves_out_is_off_until_it_is_taken_in(project, visit):
    project.save("use:\n  git: {only: [git_log]}  # enough\n")
    visitor = visit()
    card = visitor.open("git")
    expect(card.get_by_role("switch", checked=True)).to_have_count(1)
    field(card, "git_status").check()
    visitor.save()
    assert project.config.read_text() == "use:\n  git: {only: [git_log, git_status]}  # enough\n"


@pytest.mark.posix
def test_a_save_accepts_its_own_changes_but_shows_anothers_as_waiting(project, visit):
    project.config = project.workspace / "tools.yaml"
    ours = python_tool("print('ours')", "ours")
    project.define(ours, python_tool("print('before')", "theirs"))
    assert project.serve().call("ours").code is None
    project.define(ours, python_tool("print('after')", "theirs"))
    visitor = visit()
    waiting = visitor.page.locator(".waiting")
    expect(waiting).to_contain_text("customtools-mcp trust")
    expect(waiting).to_contain_text("print('after')")
    field(visitor.open("ours"), "Timeout (ms)").fill("9000")
    visitor.save()
    client = project.serve()
    assert (client.call("ours").code, client.call("theirs").code) == (None, "APPROVAL_UNAVAILABLE")
    expect(visitor.card("theirs").locator(".chips")).to_contain_text("Waits for your yes")
    expect(visitor.card("ours").locator(".chips")).not_to_contain_text("Waits")
    answer_at_terminal(project, "trust", answer="y")
    expect(waiting).to_have_count(0)


def overrides_of(visitor, entry, tool):
    row = row_of(visitor.open(entry), tool)
    button(row, "More options").click()
    return row


def use_in(project):
    return json.loads(project.config.read_text())["use"]


def test_an_override_that_is_saved_and_set_back_goes(project, visit):
    project.define(use=["git"])
    visitor = visit()
    row = overrides_of(visitor, "git", "git_switch")
    for label, choice in {"Approval": "always", "Sandbox": "read-only", "Network": "off"}.items():
        field(row, label).select_option(choice)
    field(row, "Timeout (ms)").fill("5000")
    visitor.save()
    changed = {"approval": "always", "sandbox": "read-only", "network": False, "timeoutMs": 5000}
    assert use_in(project) == {"git": {"tools": {"git_switch": changed}}}

    for label, choice in {"Approval": "when", "Sandbox": "inherit", "Network": ""}.items():
        field(row, label).select_option(choice)
    field(row, "Timeout (ms)").fill(field(row, "Timeout (ms)").get_attribute("placeholder"))
    visitor.save(loosens=True)
    assert use_in(project) == {"git": {}}
    assert project.json("show", "git_switch")["definition"]["approval"].keys() == {"when"}


@pytest.mark.parametrize(
    ("name", "written", "shown", "own"),
    [("git_commit", None, "inherit", "always"), ("git_switch", {"when": {"create": True}}, "written", "when")],
)
def test_an_override_that_is_no_word_shows_and_can_go(project, visit, name, written, shown, own):
    project.define(use={"git": {"tools": {name: {"approval": written, "approvalPreview": None}}}})
    visitor = visit()
    approval = field(overrides_of(visitor, "git", name), "Approval")
    expect(approval).to_have_value(shown)
    approval.select_option(own)
    visitor.save(loosens=written is not None)
    assert use_in(project) == {"git": {"tools": {name: {"approvalPreview": None}}}}


def test_a_file_is_used_by_its_path_and_its_tools_are_overridden(project, visit):
    hosts = ["a.example.com", "b.example.com"]
    team = project.config.parent.parent / "team.json"
    theirs = json.dumps([python_tool("pass", "lint", network=hosts), python_tool("pass", "build")])
    team.write_text(theirs)
    project.define(python_tool("pass"))
    visitor = visit()
    button(visitor.page, "Add tool").click()
    field(visitor.dialog, "Or use another file's tools:").fill("../team.json")
    button(visitor.dialog, "Use this file").click()
    card = visitor.card("../team.json")
    field(card, "build").uncheck()
    lint = row_of(card, "lint")
    button(lint, "More options").click()
    expect(field(lint, "Hosts")).to_have_value("\n".join(hosts))
    field(lint, "Hosts").fill(hosts[0])
    field(lint, "Other keys").fill("graceMs: 5")
    visitor.save()
    overrides = {"build": {"enabled": False}, "lint": {"network": hosts[:1], "graceMs": 5}}
    assert use_in(project) == {"../team.json": {"tools": overrides}}
    assert team.read_text() == theirs

    field(lint, "Hosts").fill("\n".join(hosts))
    visitor.save(loosens=True)
    assert use_in(project)["../team.json"]["tools"]["lint"] == {"graceMs": 5}


def test_a_used_files_card_follows_that_file(project, visit):
    team = project.config.parent.parent / "team.json"
    team.write_text(json.dumps([python_tool("pass", "lint")]))
    project.define(use=["../team.json"])
    card = visit().open("../team.json")
    expect(field(card, "lint")).to_be_checked()
    team.write_text(json.dumps([python_tool("pass", "build")]))
    expect(field(card, "build")).to_be_checked()
    expect(field(card, "lint")).to_have_count(0)


@pytest.mark.parametrize("use", ["./gone.yaml", ["git", "./gone.yaml"], {"./gone.yaml": {}}])
def test_a_used_file_that_is_unusable_says_so_on_its_card(project, visit, use):
    project.define(use=use)
    visitor = visit()
    card = visitor.open("./gone.yaml")
    expect(card.locator(".finding.error")).to_contain_text("gone.yaml can't be read")
    button(card, "Stop using this file").click()
    visitor.save()
    assert "gone.yaml" not in project.config.read_text()
