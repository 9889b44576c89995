"""A draft outlasts reloads, restarts and lost replies, and merges with what an editor saves."""

import json
import socket
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.page.visitor import boxes, button, field, remarks_on
from tests.support.project import tool

ONE, TWO = tool("one", executable="echo"), tool("two", executable="echo")
ANCHORED = """\
x-env: &env {MODE: old}
tools:
  - name: one
    description: The first.
    executable: echo
    env: *env
"""


@pytest.fixture
def visitor(project, visit):
    project.define(ONE, TWO)
    return visit()


def saved(project):
    return json.loads(project.config.read_text())


def test_a_draft_survives_a_reload(project, visitor):
    field(visitor.open("two"), "Title").fill("Mine")
    field(visitor.card("two"), "Other keys").fill("graceMs: 5")
    field(visitor.start_tool("Program", "three"), "Program").fill("echo")
    button(visitor.open("one"), "Remove this tool").click()
    visitor.reload()
    expect(visitor.status).to_contain_text("Your unsaved changes are back")
    expect(field(visitor.card("two"), "Title")).to_have_value("Mine")
    visitor.save()
    assert saved(project)["tools"] == [{**TWO, "title": "Mine", "graceMs": 5}, tool("three", executable="echo")]


def test_a_draft_saves_after_a_restart_with_what_was_typed_meanwhile(project, ui, visitor):
    card = visitor.open("two")
    field(card, "Title").fill("Before")
    visitor.settle()
    ui.stop()
    field(card, "When to use it").fill("Meanwhile")
    expect(visitor.status).to_contain_text("paste its link")
    link = ui.start()
    expect(visitor.status).to_contain_text("only in this tab")
    visitor.go_to(link)
    expect(visitor.status).to_have_text("Unsaved changes")
    button(card, "Export this tool").click()
    assert "Meanwhile" in visitor.dialog.get_by_role("textbox").input_value()
    visitor.page.keyboard.press("Escape")
    visitor.save()
    assert saved(project)["tools"] == [ONE, {**TWO, "title": "Before", "whenToUse": "Meanwhile"}]


def test_a_new_tab_on_another_port_has_the_draft_and_the_preferences(project, ui, visit, visitor):
    field(visitor.open("two"), "Title").fill("Mine")
    button(visitor.page, "Dark theme").click()
    with visitor.page.expect_response("**/api/preferences"):
        button(visitor.page, "中文").click()
    visitor.settle()
    visitor.page.close()
    ui.stop()
    project.define({**ONE, "title": "Theirs"}, TWO)
    with socket.create_server(("127.0.0.1", urlsplit(visitor.url).port)):
        again = visit()
    expect(again.page.locator("html")).to_have_css("color-scheme", "dark")
    button(again.page, "English").click()
    again.merge()
    again.save()
    assert saved(project)["tools"] == [{**ONE, "title": "Theirs"}, {**TWO, "title": "Mine"}]


@pytest.mark.parametrize("ending", ["saved", "discarded"])
def test_a_draft_that_has_ended_does_not_come_back(ending, visit, visitor):
    field(visitor.open("two"), "Title").fill("Mine")
    if ending == "saved":
        visitor.save()
    else:
        button(visitor.page, "Discard").click()
        button(visitor.dialog, "Discard").click()
        expect(field(visitor.card("two"), "Title")).to_have_value("")
        visitor.settle()
    expect(visit().status).to_have_text("No unsaved changes")


def test_a_save_whose_reply_is_lost_is_seen_as_saved(project, visitor):
    field(visitor.start_tool("Program", "three"), "Program").fill("echo")
    visitor.settle()
    with visitor.losing_the_reply("save"):
        visitor.save_button.click()
    expect(visitor.status).to_contain_text("Saved to")
    expect(visitor.page.locator("article.tool .name")).to_have_text(["one", "two", "three"])
    expect(visitor.page.locator(".moved")).to_be_empty()
    assert len(saved(project)["tools"]) == 3


def test_what_is_typed_after_a_lost_reply_is_no_conflict(project, visitor):
    title = field(visitor.open("two"), "Title")
    title.fill("One")
    visitor.settle()
    visitor.page.route("**/api/pulse", lambda route: route.abort())
    with visitor.losing_the_reply("save"):
        visitor.page.keyboard.press("Control+s")
    visitor.type(" more")
    with visitor.page.expect_response("**/api/carry-over"):
        visitor.page.unroute("**/api/pulse")
    visitor.save()
    assert saved(project)["tools"] == [ONE, {**TWO, "title": "One more"}]


def test_both_sides_changes_to_one_tool_are_kept_without_a_question(project, visitor):
    card = visitor.open("two")
    field(card, "Description").fill("Mine.")
    theirs = [tool("zero", executable="echo"), ONE, {**TWO, "approval": "always", "args": ["x"], "graceMs": 5}]
    project.define(*theirs)
    visitor.page.keyboard.press("Control+s")
    expect(visitor.status).to_contain_text("not saved yet")
    assert saved(project)["tools"] == theirs
    expect(field(card, "Approval")).to_have_value("always")
    expect(field(card, "Other keys")).to_have_value("graceMs: 5")
    expect(boxes(card)).to_have_text(["echo", "x"])
    visitor.save()
    assert saved(project)["tools"] == [*theirs[:2], {**theirs[2], "description": "Mine."}]


def test_an_alias_stays_when_the_editor_changed_its_anchor(project, visit):
    project.save(ANCHORED)
    visitor = visit()
    field(visitor.open("one"), "Description").fill("Mine.")
    project.save(ANCHORED.replace("old", "new"))
    visitor.merge()
    visitor.save()
    assert project.config.read_text() == ANCHORED.replace("old", "new").replace("The first.", "Mine.")


@pytest.mark.parametrize(("side", "title"), [("Mine", "In the page"), ("On disk", "In the editor")])
def test_one_key_changed_on_both_sides_asks_and_shows_both_values(side, title, project, visitor):
    card = visitor.open("two")
    field(card, "When to use it").fill("Mine")
    field(card, "Title").fill("In the page")
    project.define(ONE, {**TWO, "title": "In the editor", "approval": "always"})
    visitor.page.keyboard.press("Control+s")
    expect(visitor.dialog.locator("legend")).to_have_text(["two · title"])
    expect(visitor.dialog.locator("pre")).to_have_text(["In the page", "In the editor"])
    expect(button(visitor.dialog, "Merge")).to_be_disabled()
    visitor.dialog.get_by_role("radio", name=side).check()
    button(visitor.dialog, "Merge").click()
    expect(field(card, "Approval")).to_have_value("always")
    expect(field(card, "Title")).to_have_value(title)
    visitor.save()
    assert saved(project)["tools"] == [ONE, {**TWO, "title": title, "approval": "always", "whenToUse": "Mine"}]


def test_a_file_that_cannot_be_read_keeps_the_draft_until_it_is_mended(project, visitor):
    field(visitor.open("two"), "Title").fill("Mine")
    project.save("tools: [")
    visitor.merge()
    expect(visitor.dialog).to_contain_text("SYNTAX_ERROR")
    button(visitor.dialog, "Keep editing").click()
    project.define(TWO)
    visitor.merge()
    visitor.save()
    assert saved(project)["tools"] == [{**TWO, "title": "Mine"}]


def test_a_shell_that_an_editor_added_shows_as_on_and_keeps_its_limits(project, visitor):
    settings = visitor.open_settings()
    field(settings, "Calls at once").fill("4")
    shells = {"bash": {"sandbox": "read-only", "timeoutMs": 5000}}
    project.define(ONE, TWO, shells=shells)
    visitor.merge()
    expect(field(settings, "bash")).to_be_checked()
    expect(field(settings, "Sandbox")).to_have_value("read-only")
    visitor.save()
    assert saved(project) == {"tools": [ONE, TWO], "shells": shells, "maxConcurrent": 4}


def test_a_shell_that_is_turned_off_and_on_again_has_its_limits(project, visit):
    text = "shells:\n  bash:\n    sandbox: read-only  # on purpose\n    timeoutMs: 5000\n"
    project.save(text)
    visitor = visit()
    settings = visitor.open_settings()
    field(settings, "bash").uncheck()
    field(settings, "Calls at once").fill("4")
    visitor.reload()
    field(settings, "bash").check()
    visitor.save()
    assert project.config.read_text() == f"{text}maxConcurrent: 4\n"


def test_a_name_is_judged_against_the_other_files_as_they_are_now(project, visit):
    project.define(ONE)
    other = project.config.with_name("work.json")
    project.save("[]", other)
    visitor = visit("--config", project.config.parent)
    name = field(visitor.open("one"), "Name")
    name.fill("two")
    visitor.settle()
    project.save(json.dumps([TWO]), other)
    expect(remarks_on(name)).to_contain_text("work.json")
    expect(visitor.save_button).to_be_disabled()
    project.save("[]", other)
    expect(visitor.save_button).to_be_enabled()
    visitor.save()


def test_a_name_that_a_later_tool_has_is_wrong_where_it_was_typed(visitor):
    name = field(visitor.open("one"), "Name")
    name.fill("two")
    expect(remarks_on(name)).to_contain_text("two is already declared")
    expect(visitor.page.locator(".chip.error")).to_have_count(1)


def test_a_value_that_another_tool_inherits_names_that_tool_at_its_field(project, visit):
    project.save("- &one {name: one, description: Shared., executable: echo}\n- {<<: *one, name: two}\n")
    visitor = visit()
    card = visitor.open("one")
    description = field(card, "Description")
    description.fill("Mine.")
    expect(remarks_on(description)).to_contain_text("would also change two")
    expect(visitor.save_button).to_be_disabled()
    description.fill("Shared.")
    button(card, "Remove this tool").click()
    expect(card).to_contain_text("would also change two")
    button(card, "Undo").click()
    field(card, "Name").fill("uno")  # The other tool has a name of its own.
    visitor.save()
