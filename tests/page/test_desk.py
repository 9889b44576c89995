"""Drafts against each form of document, without a browser."""

import json

import pytest

from customtools_mcp.definitions.edits.files import Stale
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.failures import Refusal
from customtools_mcp.page.desk import Desk
from customtools_mcp.page.wire import Draft
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.state.host import Host

ONE = "{name: one, description: One., executable: echo}"
TWO = "{name: two, description: Two., executable: echo}"


def drafted(desk, *tools, **settings):
    opening = desk.open()
    return Draft(file=opening["file"], revision=opening["revision"], tools=tools, settings=settings)


def setting(key, value, **options):
    return [{"verb": "set", "path": [key], "value": value, **options}]


def names_in(desk):
    return [tool["tree"]["name"] for tool in desk.open()["tools"]]


@pytest.mark.parametrize("text", [ONE, f"- {ONE}", f"tools: [{ONE}]", "name: one\ndescription: One.\nexecutable: x\n"])
@pytest.mark.parametrize(
    ("edit", "names"), [({"operations": setting("name", "uno")}, ["uno", "two"]), ({"removed": True}, ["two"])]
)
def test_a_tool_is_edited_or_removed_while_another_is_added(text, edit, names, project, desk):
    project.save(text)
    desk.save(drafted(desk, {"index": 0, **edit}, {"source": TWO}))
    assert names_in(desk) == names


def test_an_absent_file_is_created_by_the_first_save_that_has_something(project, desk):
    desk.save(drafted(desk))
    assert not project.config.exists()
    desk.save(drafted(desk, {"source": ONE}))
    assert names_in(desk) == ["one"]


def test_text_stays_text_and_numbers_stay_numbers_in_json(project, desk):
    project.define({"name": "one", "description": "One.", "executable": "echo"})
    operations = setting("title", "3.10") + setting("successCodes", ["0", "1"], bare=True)
    desk.save(drafted(desk, {"index": 0, "operations": operations}))
    [saved] = json.loads(project.config.read_text())["tools"]
    assert (saved["title"], saved["successCodes"]) == ("3.10", [0, 1])


def test_findings_and_shapes_go_by_position_among_the_tools_that_stay(project, desk):
    project.save(f"[{ONE}, {TWO}]")
    draft = drafted(desk, {"index": 0, "removed": True}, {"index": 1, "open": True, "operations": setting("name", "!")})
    review = desk.review(draft)
    assert [(each["card"], each["path"]) for each in review["findings"]] == [(0, ("name",))]
    assert [box["text"] for box in review["shapes"][0]] == ["echo"]


def test_the_server_itself_refuses_an_invalid_or_stale_draft(project, desk):
    project.save(ONE)
    with pytest.raises(Refusal, match="nothing was written: must start with a lower-case letter"):
        desk.save(drafted(desk, {"index": 0, "operations": setting("name", "!")}))
    draft = drafted(desk, {"index": 0, "operations": setting("name", "uno")})
    project.save(TWO)
    with pytest.raises(Stale):
        desk.save(draft)
    assert project.config.read_text() == TWO


def test_a_name_that_a_later_file_has_is_an_error(project):
    project.save(ONE)
    project.save(TWO, project.config.with_name("work.yaml"))
    desk = Desk(Sources((project.config.parent,)), Workspace(str(project.workspace)), Host.current())
    [finding] = desk.review(drafted(desk, {"index": 0, "operations": setting("name", "two")}))["findings"]
    assert (finding["card"], finding["code"]) == (None, "DUPLICATE_TOOL")
    assert "work.yaml" in finding["message"]


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("[A, B, C]", "  - A  # a\n  - B  # b\n  - C  # c\n"),
        ("[B, C]", "  - B  # b\n  - C  # c\n"),
        ("[A, X, B, C]", "  - A  # a\n  - X\n  - B  # b\n  - C  # c\n"),
        ("[A, B, X]", "  - A  # a\n  - B  # b\n  - X  # c\n"),
    ],
)
def test_a_list_in_the_free_form_block_keeps_the_comments_of_its_items(typed, written, project, desk):
    head = "name: one\ndescription: One.\nexecutable: echo\npassEnv:\n"
    project.save(f"{head}  - A  # a\n  - B  # b\n  - C  # c\n")
    desk.save(drafted(desk, {"index": 0, "remainder": f"passEnv: {typed}"}))
    assert project.config.read_text() == head + written


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("just text", "must be a mapping"),
        ("name: other", "`name` has a control of its own"),
        ("graceMs: 1\ngraceMs: 2", "`graceMs` is given twice"),
    ],
)
def test_a_free_form_block_that_cannot_be_applied_is_an_error(typed, message, project, desk):
    project.save(ONE)
    [finding] = desk.review(drafted(desk, {"index": 0, "remainder": typed}))["findings"]
    assert (finding["card"], finding["message"], finding["severity"]) == (0, message, "error")


@pytest.mark.parametrize(
    ("theirs", "removed", "place", "overwrites"),
    [
        (f"[{TWO}, {ONE}]", False, 1, False),
        (f"[{TWO}, {ONE.replace('One.', 'Uno.')}]", False, 1, True),
        (f"[{TWO}]", False, None, True),
        (f"[{TWO}]", True, None, False),
    ],
)
def test_an_edit_finds_its_tool_in_a_file_that_moved(theirs, removed, place, overwrites, project, desk):
    project.save(f"[{ONE}]")
    draft = drafted(desk, {"index": 0, "operations": setting("title", "Mine"), "removed": removed})
    project.save(theirs)
    [footing] = desk.rebase(draft)["footings"]
    assert (footing["place"], footing["overwrites"]) == (place, overwrites)
