"""The page can't get stuck: each fault and outage shows, and no edit is lost."""

import json
import re
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.page.ui import Ui
from tests.page.visitor import button, field
from tests.support.project import tool

ONE, TWO = tool("one", executable="echo"), tool("two", executable="echo")
BREAK_A_CARD = """async () => {
    const { state } = await import("./state.js");
    Object.defineProperty(state.draft.cards[0], "mode", { get() { throw new Error("on purpose"); } });
}"""
HEAR_OF_A_NEW_STATE = """() => {
    window.usualFetch = fetch;
    window.fetch = async (path, options) => {
        const response = await usualFetch(path, options);
        if (!path.endsWith("pulse")) return response;
        const troubled = [{ tool: "one", state: "novel", why: "" }];
        return Response.json({ ...(await response.json()), troubled });
    };
}"""
FAULTS = {
    "timer": "setTimeout(() => { throw new Error('on purpose'); })",
    "promise": "void Promise.reject(new Error('on purpose'))",
    "action": "dom.act(() => { throw new Error('on purpose'); })",
    "dialog": "state.dialog = () => { throw new Error('on purpose'); }",
    "patch": """state.dialog = () => dom.h("p", { created() {
        state.dialog = null;
        throw new Error("on purpose");
    } })""",
}


@pytest.fixture
def visitor(project, visit):
    project.define(ONE, TWO)
    return visit()


def saved_tools(project):
    return json.loads(project.config.read_text())["tools"]


def take_the_fault(visitor, words="on purpose"):
    assert [words in fault for fault in visitor.faults] == [True]
    visitor.faults.clear()


def follow_the_advice(visitor, ui):
    expect(visitor.status).to_contain_text("paste its link")
    command = visitor.status.locator("code", has_text="customtools-mcp ui").text_content()
    visitor.go_to(ui.start(*command.split()[2:]))
    expect(visitor.status).to_have_text("Unsaved changes")


def test_a_disabled_tool_in_a_broken_file_says_so_in_both_languages(project, visit):
    project.define({**ONE, "enabled": False}, TWO)
    project.serve().tools()
    visitor = visit()
    card = visitor.open("one")
    project.save("tools: [")
    expect(card.locator(".chips")).to_contain_text("Still disabled")
    expect(card).to_contain_text("keeps this tool off")
    button(visitor.page, "中文").click()
    expect(card.locator(".chips")).to_contain_text("仍处于停用状态")
    button(visitor.page, "English").click()
    project.define(TWO)
    button(visitor.page, "Changed on disk · Reload").click()
    expect(visitor.page.locator("article.tool .name")).to_have_text(["two"])


def test_a_state_that_has_no_text_shows_as_its_name(project, visitor):
    visitor.page.evaluate(HEAR_OF_A_NEW_STATE)
    expect(visitor.card("one").locator(".chips")).to_contain_text("state.novel")
    visitor.page.evaluate("() => { window.fetch = usualFetch; }")
    expect(visitor.card("one").locator(".chips")).not_to_contain_text("state.novel")
    assert set(visitor.faults) == {"There is no text named state.novel"}
    visitor.faults.clear()


def test_a_fault_in_one_card_shows_there_and_the_rest_works(project, visitor):
    visitor.page.evaluate(BREAK_A_CARD)
    faulty = visitor.page.locator("article", has_text="can't be shown")
    expect(faulty).to_have_text(re.compile("^one.*on purpose"))
    field(visitor.open("two"), "Title").fill("Mine")
    visitor.save()
    assert saved_tools(project) == [ONE, {**TWO, "title": "Mine"}]
    take_the_fault(visitor)


@pytest.mark.parametrize("where", FAULTS)
def test_any_other_fault_shows_and_the_page_goes_on(where, project, visitor):
    field(visitor.open("two"), "Title").fill("Mine")
    imports = "const dom = await import('./dom.js'), { state } = await import('./state.js')"
    visitor.page.evaluate(f"async () => {{ {imports}; {FAULTS[where]}; }}")
    alert = visitor.page.get_by_role("alert")
    expect(alert).to_contain_text("Reloading keeps your changes. Error: on purpose")
    button(alert, "Close").click()
    project.define(TWO)
    visitor.merge()
    visitor.save()
    assert saved_tools(project) == [{**TWO, "title": "Mine"}]
    expect(visitor.page.locator("#page > p")).to_have_count(0)
    take_the_fault(visitor)


def test_a_script_that_does_not_load_is_no_blank_page(visitor):
    visitor.page.route("**/views/tool.js", lambda route: route.abort())
    visitor.page.reload()
    expect(visitor.page.get_by_role("alert")).to_contain_text("could not start")


@pytest.mark.parametrize("edited_in", ["first", "second"])
def test_the_bars_advice_keeps_edits_after_two_runs_at_once(edited_in, project, ui, visitor):
    second = Ui(project)
    link = second.start()
    if edited_in == "second":
        visitor.go_to(link)
    card = visitor.open("two")
    second.stop()
    ui.stop()
    field(card, "Title").fill("Meanwhile")
    follow_the_advice(visitor, ui)
    visitor.save()
    assert saved_tools(project) == [ONE, {**TWO, "title": "Meanwhile"}]


def test_a_second_run_does_not_change_the_usual_port(project, ui):
    usual = urlsplit(ui.start()).port
    assert urlsplit(Ui(project).start()).port != usual
    ui.stop()
    assert urlsplit(ui.start()).port == usual


@pytest.mark.parametrize("ending", ["wakes", "is started again"])
def test_a_server_that_hangs_in_a_save_shows_and_loses_nothing(ending, project, ui, visitor):
    title = field(visitor.open("two"), "Title")
    title.fill("Before")
    visitor.settle()
    ui.process.suspend()
    visitor.page.keyboard.press("Control+s")
    expect(visitor.status).to_contain_text("isn't answering")
    visitor.type(" and after")
    if ending == "wakes":
        ui.process.resume()
    else:
        ui.stop()
        follow_the_advice(visitor, ui)
    expect(visitor.status).to_have_text("Unsaved changes")
    visitor.save()
    assert saved_tools(project) == [ONE, {**TWO, "title": "Before and after"}]


def test_show_more_moves_the_focus_to_the_first_card_that_it_shows(project, visit):
    project.define(*[tool(f"tool_{number}", executable="echo") for number in range(260)])
    visitor = visit()
    for first in ("tool_50", "tool_250"):
        visitor.page.get_by_role("button", name="Show more").press("Enter")
        opener = visitor.card(first).locator(".opener")
        expect(opener).to_be_focused()
        expect(opener).to_be_in_viewport()


def test_ctrl_s_saves_with_caps_lock_and_on_other_layouts(project, visitor):
    title = field(visitor.open("two"), "Title")
    for key, code in [("S", "KeyS"), ("ы", "KeyS"), ("s", "Semicolon")]:
        title.fill(key)
        visitor.settle()
        title.dispatch_event("keydown", {"key": key, "code": code, "ctrlKey": True})
        expect(visitor.status).to_contain_text("Saved to")
        assert saved_tools(project)[1]["title"] == key
    press = "keys => dispatchEvent(new KeyboardEvent('keydown', {...keys, cancelable: true}))"
    for others in ({"key": "o"}, {"key": "ś", "altKey": True}, {"key": "S", "shiftKey": True}):
        assert visitor.page.evaluate(press, {"code": "KeyS", "ctrlKey": True, **others})


def test_the_filter_leads_to_a_match_in_another_file(project, visit):
    project.define(ONE)
    theirs = [TWO, {**TWO, "name": "three", "description": "Ships it."}]
    project.save(json.dumps(theirs), project.config.with_name("work.json"))
    visitor = visit("--config", project.config.parent)
    field(visitor.page, "Filter tools").fill("ships")
    expect(visitor.page.locator(".nothing")).to_contain_text("in this file")
    button(visitor.page, "1 tool in work.json matches").click()
    expect(visitor.page.locator("article.tool .name")).to_have_text(["three"])
    expect(visitor.page.locator(".elsewhere")).to_have_count(0)
