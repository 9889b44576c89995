"""Themes, languages, narrow screens and the keyboard."""

import pytest
from playwright.sync_api import expect

from customtools_mcp.definitions.model import Tool
from tests.page.visitor import button, field, pieces
from tests.support.programs import need_node_package
from tests.support.project import tool

EVERY_PIECE = """\
name: search_code
description: Search the project's files for a regular expression, and show each match with its line number.
executable: rg
parameters:
  pattern: {type: string, required: true, maxLength: 200}
  globs: {type: array}
  ignore_case: {type: boolean}
  depth: {type: integer}
  unbound: {type: number}
  sort: {type: string}
approval: {when: {sort: slow}}
args:
  - --line-number
  - {flag: ignore_case, as: -i}
  - {concat: [--max-depth=, {arg: depth}]}
  - {arg: globs, env: GLOBS, join: ","}
  - {arg: sort, map: {slow: [--sort, path], fast: []}}
  - {file: [{credential: TOKEN}]}
  - {arg: pattern}
  - {stdin: json}
"""
SERIOUS = """async () => (await axe.run({resultTypes: ['violations']})).violations
    .filter(each => ['serious', 'critical'].includes(each.impact))
    .flatMap(each => each.nodes.map(node => `${each.id}: ${node.html} ${node.failureSummary}`))"""


def audit(visitor):
    visitor.settle()
    visitor.page.evaluate((need_node_package("axe-core") / "axe.min.js").read_text("utf-8"))
    assert visitor.page.evaluate(SERIOUS) == []
    assert visitor.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize(("scheme", "locale", "width"), [("light", "en-US", 400), ("dark", "zh-CN", 1100)])
def test_every_view_passes_axe_and_fits_the_screen(scheme, locale, width, visit):
    visitor = visit(color_scheme=scheme, locale=locale, viewport={"width": width, "height": 900})
    page = visitor.page
    audit(visitor)

    page.locator(".toolbar > button").first.click()
    visitor.dialog.get_by_role("textbox").fill(EVERY_PIECE)
    expect(visitor.dialog.locator(".adds")).to_be_visible()
    audit(visitor)

    visitor.dialog.locator(".primary").click()
    card = visitor.open("search_code")
    card.locator(".piece-actions .in-use").click()
    card.locator(".help").nth(1).click()
    card.get_by_role("textbox").first.fill("Not a name")
    card.locator(".program-section textarea").fill("no-such-program")
    visitor.open_settings().get_by_role("switch").first.check()
    page.locator(".toolbar > .primary").click()
    button(visitor.dialog, "git").click()
    page.locator("article.toolkit .shell-head button").first.click()
    audit(visitor)


def test_the_language_and_the_theme_can_be_switched_and_are_remembered(project, visit):
    project.save(EVERY_PIECE)
    visitor = visit(color_scheme="light")
    card = visitor.open("search_code")
    button(card, "Help: Working folder").click()
    expect(card.locator(".help-text")).to_have_text(Tool.model_fields["cwd"].description.replace("`", ""))
    button(visitor.page, "Dark theme").click()
    button(visitor.page, "中文").click()
    expect(card.locator(".help-text")).to_contain_text("运行所在的目录")
    visitor.page.reload()
    expect(button(visitor.page, "保存")).to_be_visible()
    expect(visitor.page.locator("html")).to_have_attribute("lang", "zh-Hans")
    expect(visitor.page.locator("html")).to_have_css("color-scheme", "dark")


def test_a_tool_is_made_without_a_pointer(project, visit):
    visitor = visit()
    keyboard = visitor.page.keyboard

    def tab_to(control):
        for _ in range(30):
            keyboard.press("Tab")
            if control.evaluate("control => control === document.activeElement"):
                return
        pytest.fail(f"Tab does not lead to {control}")

    tab_to(button(visitor.page, "Add tool"))
    keyboard.press("Enter")
    expect(visitor.dialog).to_be_visible()
    keyboard.press("Enter")
    visitor.type("greet")
    for label, text in (("Description", "Says hello."), ("Program", "echo")):
        tab_to(field(visitor.page, label))
        visitor.type(text)
    tab_to(button(visitor.page, "Add: Literal"))
    visitor.type("\nworld\nhello")
    for key in ("Shift+Tab", "ArrowUp"):
        keyboard.press(key)
    expect(visitor.page.locator("[aria-live]")).to_have_text("Moved to place 1 of 2")
    visitor.settle()
    keyboard.press("Control+s")
    expect(visitor.status).to_contain_text("Saved to")
    assert project.json("export", "greet")["args"] == ["hello", "world"]


IS_IN_SIGHT = """element => {
    const {left, top, width, height} = element.getBoundingClientRect();
    return [top + 2, top + height - 2].every(y => element.contains(document.elementFromPoint(left + width / 2, y)));
}"""


def expect_in_sight(visitor, control):
    visitor.page.wait_for_function(IS_IN_SIGHT, arg=control.element_handle())


def test_the_focus_stays_in_sight_while_a_piece_moves_by_keyboard(project, visit):
    parameters = {f"value{number}": {"type": "string"} for number in range(12)}
    args = [{"arg": name, "option": f"--the-option-for-{name}"} for name in parameters]
    project.define(tool(executable="echo", parameters=parameters, args=args))
    visitor = visit(viewport={"width": 1280, "height": 800})
    pieces(visitor.open("probe")).last.locator(".handle").focus()
    for key in [*["ArrowUp"] * 11, "End", "Home"]:
        visitor.page.keyboard.press(key)
        expect_in_sight(visitor, visitor.page.locator(".handle:focus"))


def test_the_focus_is_kept_through_a_save_and_a_discard(project, visit):
    project.define(tool(executable="echo"))
    visitor = visit()
    title = field(visitor.open("probe"), "Title")
    title.fill("Mine")
    visitor.save_button.press("Enter")
    expect(visitor.status).to_contain_text("Saved to")
    expect(visitor.save_button).to_be_focused()
    title.fill("Other")
    button(visitor.page, "Discard").press("Enter")
    button(visitor.dialog, "Discard").press("Enter")
    expect(title).to_have_value("Mine")
    expect(visitor.save_button).to_be_focused()


def test_a_change_on_disk_is_in_sight_far_down_a_narrow_page(project, visit):
    project.save(EVERY_PIECE)
    visitor = visit(viewport={"width": 400, "height": 700})
    field(visitor.open("search_code"), "Other keys").fill("graceMs: 5")
    project.save(f"{EVERY_PIECE}graceMs: 6\n")
    expect_in_sight(visitor, button(visitor.page, "Changed on disk · Merge"))
    audit(visitor)
    visitor.merge()
    expect(visitor.dialog.locator("pre")).to_have_text(["5", "6"])
    audit(visitor)
