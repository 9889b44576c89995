"""Themes, languages, narrow screens and the keyboard."""

import pytest
from playwright.sync_api import expect

from customtools_mcp.definitions.model import Tool
from tests.page.visitor import button, field
from tests.support.programs import need_node_package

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
args:
  - --line-number
  - {flag: ignore_case, as: -i}
  - {concat: [--max-depth=, {arg: depth}]}
  - {arg: globs, env: GLOBS, join: ","}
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
    audit(visitor)


def test_the_language_and_the_theme_can_be_switched_and_are_remembered(project, visit):
    project.save(EVERY_PIECE)
    visitor = visit(color_scheme="light")
    card = visitor.open("search_code")
    button(card, "Help: Working folder").click()
    expect(card.locator(".help-text")).to_have_text(Tool.model_fields["cwd"].description)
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
