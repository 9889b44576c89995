"""Errors, outside edits, imports and leaving: the ways that work could be lost or a file spoiled."""

import json
import sys

import pytest
from playwright.sync_api import expect

from tests.page.visitor import boxes, button, field, pieces, remarks_on
from tests.support.project import argv_tool, tool
from tests.support.waiting import eventually

ONE, TWO = tool("one", executable=sys.executable), tool("two", executable=sys.executable)


@pytest.fixture
def visitor(project, visit):
    project.define(ONE, TWO)
    return visit()


def tools_in(project):
    return json.loads(project.config.read_text())["tools"]


def test_an_error_shows_at_its_field_and_turns_save_off(visitor):
    card = visitor.open("two")
    mistakes = [
        ("Name", "Two", "must start with a lower-case letter"),
        ("Name", "one", "one is already declared"),
        ("Timeout (ms)", "5", "must be greater than or equal to 1000"),
        ("Other keys", "graceMS: 5", "Did you mean graceMs?"),
        ("Other keys", "env: {A: [", "line 1"),
    ]
    for label, text, message in mistakes:
        control = field(card, label)
        before = control.input_value()
        control.fill(text)
        expect(remarks_on(control)).to_contain_text(message)
        expect(control).to_have_attribute("aria-invalid", "true")
        expect(visitor.save_button).to_be_disabled()
        expect(boxes(card)).to_have_text([sys.executable])
        control.fill(before)
        expect(visitor.save_button).to_be_enabled()


def test_a_program_that_is_not_installed_only_warns(visitor):
    program = field(visitor.open("one"), "Program")
    program.fill("no-such-program")
    expect(remarks_on(program).locator(".warning")).to_contain_text("no-such-program")
    visitor.save()


def test_the_save_bar_leads_to_an_error_that_is_out_of_sight(project, visit):
    sound = [tool(f"sound_{number}", executable="echo") for number in range(60)]
    parameters = {"count": {"type": "integer", "default": "many"}}
    project.define(*sound, tool("faulty", executable="echo", parameters=parameters, args=[{"arg": "count"}]))
    visitor = visit()
    field(visitor.page, "Filter tools").fill("SOUND _59")
    expect(visitor.page.locator("article.tool .name")).to_have_text(["sound_59"])
    button(visitor.page, "1 thing to fix before saving").click()
    expect(field(pieces(visitor.card("faulty")), "Default")).to_be_focused()


def test_a_tool_too_misshapen_for_the_form_is_mended_as_text(project, visit):
    project.save("- {name: odd, description: Odd., executable: echo, args: hello}\n")
    visitor = visit()
    card = visitor.open("odd")
    text = card.get_by_role("textbox")
    expect(remarks_on(text)).to_contain_text("must be a list")
    text.fill(text.input_value().replace("hello", "[hello]"))
    visitor.save()
    expect(boxes(card)).to_have_text(["echo", "hello"])


def test_an_unreadable_file_shows_its_error_until_it_is_mended(project, visit):
    project.save("tools:\n\t- name: one\n")
    visitor = visit()
    expect(visitor.page.locator("main .banner")).to_contain_text("tools.yaml:2:1: SYNTAX_ERROR")
    expect(visitor.save_button).to_be_disabled()
    project.define(ONE)
    button(visitor.page, "Changed on disk · Reload").click()
    expect(visitor.page.locator("article.tool .name")).to_have_text(["one"])


def test_the_draft_outlasts_a_spell_without_the_server(project, visitor):
    title = field(visitor.open("two"), "Title")
    visitor.page.context.set_offline(True)
    title.fill("Mine")
    expect(visitor.status).to_contain_text("server has stopped")
    visitor.page.context.set_offline(False)
    expect(visitor.status).to_have_text("Unsaved changes")
    visitor.save()
    assert tools_in(project) == [ONE, {**TWO, "title": "Mine"}]


def test_an_import_lists_what_it_would_replace_and_touches_only_the_draft(project, visitor):
    imported = [tool("two", executable="git"), tool("three", executable="echo", args=["x"])]
    button(visitor.page, "Import").click()
    text, confirm = visitor.dialog.get_by_role("textbox"), button(visitor.dialog, "Add to the draft")
    text.fill('{"name": "three"}')
    expect(visitor.dialog).to_contain_text("MISSING_KEY")
    expect(confirm).to_be_disabled()
    text.fill(json.dumps({"tools": imported}))
    expect(visitor.dialog.locator(".replaces li")).to_have_text(["two"])
    expect(visitor.dialog.locator(".adds li")).to_have_text(["three"])
    confirm.click()
    expect(boxes(visitor.open("two"))).to_have_text(["git"])
    assert tools_in(project) == [ONE, TWO]
    visitor.save()
    assert tools_in(project) == [ONE, *imported]


def test_an_export_holds_the_draft_of_a_card_or_of_all(visitor):
    card = visitor.open("two")
    field(card, "Title").fill("3.10")
    button(card, "Export this tool").click()
    assert json.loads(visitor.dialog.get_by_role("textbox").input_value()) == {**TWO, "title": "3.10"}
    visitor.page.keyboard.press("Escape")
    button(visitor.page, "Export").click()
    assert json.loads(visitor.download().path().read_text()) == {"tools": [ONE, {**TWO, "title": "3.10"}]}


def test_leaving_asks_first_only_with_unsaved_changes(visitor):
    asked = []
    visitor.page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    visitor.open("one")
    visitor.page.reload()
    assert asked == []
    title = field(visitor.open("one"), "Title")
    title.fill("Mine")
    with visitor.page.expect_event("dialog"):
        visitor.page.close(run_before_unload=True)
    assert asked == ["beforeunload"]
    expect(title).to_have_value("Mine")


def test_going_to_another_file_asks_first(project, visit):
    project.define(ONE)
    project.save(json.dumps([TWO]), project.config.with_name("work.json"))
    visitor = visit("--config", project.config.parent)
    field(visitor.open("one"), "Title").fill("Mine")
    files = field(visitor.page, "Definitions file")
    files.select_option(label="work.json")
    button(visitor.dialog, "Keep editing").click()
    expect(files).to_have_value(str(project.config))
    files.select_option(label="work.json")
    button(visitor.dialog, "Discard").click()
    expect(visitor.page.locator("article.tool .name")).to_have_text(["two"])


def test_a_card_shows_its_last_good_state_and_recent_calls(project, visit):
    probe = argv_tool(parameters={"word": {"type": "string"}}, args=[{"arg": "word"}])
    project.define(probe)
    project.serve().call("probe", word="<b>hello</b>")
    project.define({**probe, "timeoutMs": 1})
    eventually(lambda: project.json("status")[0]["troubled"], "the server to see the error")
    card = visit().open("probe")
    expect(card.locator(".chips")).to_contain_text("Last good version")
    expect(card.locator(".calls li")).to_contain_text(['OK{"word":"<b>hello</b>"}'])
