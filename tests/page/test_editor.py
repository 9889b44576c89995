"""Drafts against each form of document, without a browser."""

import json

import pytest

from customtools_mcp.definitions.edits.saving import Stale
from customtools_mcp.definitions.reading import parse
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.definitions.tree import to_json
from customtools_mcp.failures import Refusal
from customtools_mcp.page.draft import Draft
from customtools_mcp.page.editor import Editor
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.host import Host

ONE = "{name: one, description: One., executable: echo}"
TWO = "{name: two, description: Two., executable: echo}"


def drafted(editor, *tools, **settings):
    opening = editor.open()
    return Draft(**{key: opening[key] for key in ("file", "revision", "base")}, tools=tools, settings=settings)


def setting(key, value, **options):
    return [{"verb": "set", "path": [key], "value": value, **options}]


def names_in(editor):
    return [tool["tree"]["name"] for tool in editor.open()["tools"]]


@pytest.mark.parametrize("text", [ONE, f"- {ONE}", f"tools: [{ONE}]", "name: one\ndescription: One.\nexecutable: x\n"])
@pytest.mark.parametrize(
    ("edit", "names"), [({"operations": setting("name", "uno")}, ["uno", "two"]), ({"removed": True}, ["two"])]
)
def test_a_tool_is_edited_or_removed_while_another_is_added(text, edit, names, project, editor):
    project.save(text)
    editor.save(drafted(editor, {"index": 0, **edit}, {"source": TWO}), seen=[])
    assert names_in(editor) == names


def test_an_absent_file_is_created_by_the_first_save_that_has_something(project, editor):
    editor.save(drafted(editor), seen=[])
    assert not project.config.exists()
    editor.save(drafted(editor, {"source": ONE}), seen=[])
    assert names_in(editor) == ["one"]


def test_text_stays_text_and_numbers_stay_numbers_in_json(project, editor):
    project.define({"name": "one", "description": "One.", "executable": "echo"})
    operations = setting("title", "3.10") + setting("successCodes", ["0", "1"], bare=True)
    editor.save(drafted(editor, {"index": 0, "operations": operations}), seen=[])
    [saved] = json.loads(project.config.read_text())["tools"]
    assert (saved["title"], saved["successCodes"]) == ("3.10", [0, 1])


def test_findings_and_shapes_go_by_card_while_another_is_removed(project, editor):
    project.save(f"[{ONE}, {TWO}]")
    draft = drafted(
        editor, {"index": 0, "removed": True}, {"index": 1, "open": True, "operations": setting("name", "!")}
    )
    review = editor.review(draft)
    assert [(each["card"], each["path"]) for each in review["findings"]] == [(1, ("name",))]
    assert [box["text"] for box in review["cards"][1]["shape"]] == ["echo"]


def test_the_server_itself_refuses_an_invalid_or_stale_draft(project, editor):
    project.save(ONE)
    with pytest.raises(Refusal, match="nothing was written: must start with a lower-case letter"):
        editor.save(drafted(editor, {"index": 0, "operations": setting("name", "!")}), seen=[])
    draft = drafted(editor, {"index": 0, "operations": setting("name", "uno")})
    project.save(TWO)
    with pytest.raises(Stale):
        editor.save(draft, seen=[])
    assert project.config.read_text() == TWO


def test_a_name_that_a_later_file_has_is_an_error(project):
    project.save(ONE)
    project.save(TWO, project.config.with_name("work.yaml"))
    editor = Editor(Sources((project.config.parent,)), Workspace(str(project.workspace)), Host.current())
    [finding] = editor.review(drafted(editor, {"index": 0, "operations": setting("name", "two")}))["findings"]
    assert (finding["card"], finding["code"]) == (0, "DUPLICATE_TOOL")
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
def test_a_list_in_other_keys_keeps_the_comments_of_its_items(typed, written, project, editor):
    head = "name: one\ndescription: One.\nexecutable: echo\npassEnv:\n"
    project.save(f"{head}  - A  # a\n  - B  # b\n  - C  # c\n")
    editor.save(drafted(editor, {"index": 0, "otherKeys": {"": f"passEnv: {typed}"}}), seen=[])
    assert project.config.read_text() == head + written


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("just text", "must be a mapping"),
        ("name: other", "`name` has a control of its own"),
        ("graceMs: 1\ngraceMs: 2", "`graceMs` is given twice"),
    ],
)
def test_other_keys_that_cannot_be_applied_are_an_error(typed, message, project, editor):
    project.save(ONE)
    [finding] = editor.review(drafted(editor, {"index": 0, "otherKeys": {"": typed}}))["findings"]
    assert (finding["card"], finding["message"], finding["severity"]) == (0, message, "error")


@pytest.mark.parametrize("damage", ["", "[1]", '{"file": "x", "revision": "", "base": "", "tools": [{"index": 7}]}'])
def test_a_damaged_draft_in_the_state_folder_is_passed_over(damage, project, editor):
    project.save(ONE)
    editor.review(drafted(editor, {"index": 0, "operations": setting("name", "uno")}))
    assert editor.open()["tools"][0]["edited"]["name"] == "uno"
    [kept] = Host.current().folders.private("page").iterdir()
    kept.write_text(damage)
    assert editor.open()["tools"] == [{"tree": to_json(parse(ONE).root), "fitsForm": True, "index": 0}]
