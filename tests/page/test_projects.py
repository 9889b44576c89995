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
