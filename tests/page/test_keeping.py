"""Saving never changes what wasn't edited, and typing never loses anything."""

import pytest
from playwright.sync_api import expect

from tests.page.visitor import boxes, button, field, pieces
from tests.support.project import tool

IRREGULAR = """\
# Our tools.   Handle with care.
x-common: &common
    readOnly:   yes
    timeoutMs: 5000

tools:

-   name:   "versions"     # the first
    description: >
        Folded over
        two lines.
    <<: *common
    executable: 'echo'
    args: [ 3.10,0755 ,  no, {arg: path} , { arg: level, option: -l } ]
    parameters:
        path:  {type: path,   default: .}   # where
        level: {type: number, default: 1.50}
    env:
        MODE: 0644      # not octal
        # a remark
        ZONE: UTC
    examples:
        - {name: plain, args: {level: 2}}


# Between tools.
-   {name: terse, description: In flow style., enabled: on, mode: bash, command: 'echo "$1"', args: [~]}
-   name: last
    description: Goes last.
    mode: bash
    command: |
        echo one   # two

        echo three
shells: {bash: }
"""


@pytest.fixture
def visitor(project, visit):
    project.config.write_bytes(IRREGULAR.encode())
    return visit()


def saved(project):
    return project.config.read_bytes().decode()


def test_opening_every_card_and_saving_changes_no_byte(project, visitor):
    for name in ("versions", "terse", "last"):
        visitor.open(name)
    visitor.open_settings()
    for more in button(visitor.page, "More options").all():
        more.click()
    expect(boxes(visitor.card("versions"))).to_have_text(["echo", "3.10", "0755", "no", "<path>", "-l", "<level>"])
    expect(field(pieces(visitor.card("versions")).last, "Default")).to_have_value("1.50")
    visitor.save()
    assert saved(project) == IRREGULAR


def test_each_edit_changes_only_its_own_field(project, visitor):
    card, expected = visitor.open("versions"), IRREGULAR
    other_keys = field(card, "Other keys")
    edits = [
        (lambda: field(card, "Program").fill("printf"), "'echo'\n", "'printf'\n"),
        (lambda: field(card, "Literal").fill("3.20"), "[ 3.10,", '[ "3.20",'),
        (lambda: field(pieces(card).last, "Default").fill("2.50"), "1.50", "2.50"),
        (lambda: other_keys.fill(other_keys.input_value().replace("UTC", "CET")), "UTC", "CET"),
        (lambda: field(visitor.page, "Enable terse").uncheck(), "enabled: on", "enabled: false"),
        (lambda: field(card, "Timeout (ms)").fill("9000"), "level: 2}}\n", "level: 2}}\n    timeoutMs: 9000\n"),
    ]
    for edit, before, after in edits:
        edit()
        visitor.save()
        expected = expected.replace(before, after)
        assert saved(project) == expected


def test_a_name_typed_through_another_parameters_name_leaves_that_one_alone(project, visitor):
    name = field(pieces(visitor.open("versions")).last, "Name")
    name.fill("")
    visitor.type("path_depth")
    expect(name).to_be_focused()
    visitor.save()
    assert saved(project) == IRREGULAR.replace("level", "path_depth")


def test_a_change_that_is_taken_back_is_no_change(project, visitor):
    card = visitor.open("versions")
    field(card, "Program").fill("printf")
    field(visitor.page, "Enable terse").uncheck()
    expect(visitor.status).to_have_text("Unsaved changes")
    field(card, "Program").fill("echo")
    field(visitor.page, "Enable terse").check()
    expect(visitor.status).to_have_text("No unsaved changes")
    visitor.save()
    assert saved(project) == IRREGULAR


def test_typing_keeps_its_focus_text_and_caret_while_answers_come_late(visitor):
    name = field(visitor.open("last"), "Name")
    name.focus()
    visitor.page.keyboard.press("Home")
    with visitor.holding_back("review"):
        visitor.type("The very ")
    expect(name).to_have_attribute("aria-invalid", "true")
    visitor.settle()
    visitor.type("very ")
    expect(name).to_be_focused()
    expect(name).to_have_value("The very very last")


def test_a_name_that_looks_like_a_number_keeps_its_row_while_it_is_typed(project, visit):
    parameters = {"first": {"type": "string"}, "second": {"type": "string"}}
    project.define(tool(executable="cat", parameters=parameters, args=[{"stdin": "json"}]))
    visitor = visit()
    rows = visitor.open("probe").locator("ul.pieces > .piece")
    field(rows.nth(1), "Name").select_text()
    visitor.type("2")
    visitor.settle()
    expect(field(rows.nth(1), "Name")).to_be_focused()
    assert [field(row, "Name").input_value() for row in rows.all()] == ["first", "2"]


def test_what_is_typed_during_a_save_stays_in_the_draft(project, visitor):
    title = field(visitor.open("last"), "Title")
    title.fill("One")
    with visitor.holding_back("save"):
        visitor.page.keyboard.press("Control+s")
        visitor.type(" more")
    visitor.settle()
    assert "title: One\n" in saved(project)
    expect(visitor.status).to_have_text("Unsaved changes")
    visitor.save()
    assert "title: One more\n" in saved(project)


def test_a_removed_tool_can_be_brought_back_until_the_save(project, visitor):
    button(visitor.open("terse"), "Remove this tool").click()
    button(visitor.page, "Undo").click()
    button(visitor.open("versions"), "Remove this tool").click()
    field(visitor.open("last"), "Description").fill("Still last.")
    visitor.save()
    expect(visitor.page.locator("article.tool .name")).to_have_text(["terse", "last"])
    assert saved(project).endswith(IRREGULAR[IRREGULAR.index("# Between") :].replace("Goes last", "Still last"))
    assert "versions" not in saved(project)


def test_an_imported_tool_can_be_edited_before_it_replaces_one(project, visitor):
    button(visitor.page, "Import").click()
    visitor.dialog.get_by_role("textbox").fill("name: last\ndescription: New.\nexecutable: echo\nargs: [3.10]\n")
    button(visitor.dialog, "Add to the draft").click()
    field(visitor.open("last"), "Program").fill("printf")
    visitor.save()
    assert saved(project).startswith(IRREGULAR[: IRREGULAR.index("-   name: last")])
    assert project.json("preview", "last")["argv"][1:] == ["3.10"]
    assert project.json("export", "last")["executable"] == "printf"


def test_a_word_changed_in_a_block_keeps_its_comment_and_its_style(project, visit):
    text = IRREGULAR.replace("description: >\n", "description: >-  # note\n")
    project.config.write_bytes(text.encode())
    visitor = visit()
    field(visitor.open("versions"), "Description").fill("Wrapped over two lines.")
    visitor.save()
    assert saved(project) == text.replace("Folded", "Wrapped")
