"""The pieces and parameters: what is drawn is what would run, and a change of mind loses nothing."""

import json
import re
import sys

import pytest
from playwright.sync_api import expect

from tests.page.visitor import add_piece, boxes, button, field, pieces
from tests.support.project import tool

COUNT = {"type": "integer", "min": 1, "max": 9, "default": 3}
WORD = {"type": "string", "pattern": "[a-z]+", "description": "A word"}
TWO_VALUES = {"parameters": {"count": COUNT, "word": WORD}, "args": [{"arg": "count"}, {"arg": "word"}]}


@pytest.fixture
def opened(project, visit):
    def open_tool(**keys):
        project.define(tool(**{"executable": "echo", **keys}))
        visitor = visit()
        return visitor, visitor.open("probe")

    return open_tool


def saved(project):
    return json.loads(project.config.read_text())["tools"][0]


def test_two_variables_share_a_name_visibly_and_part_again(project, opened):
    visitor, card = opened(**TWO_VALUES)
    name = field(pieces(card).nth(1), "Name")
    name.fill("count")
    expect(pieces(card).nth(0)).to_contain_text("Shares its value with piece 2")
    field(card, "Title").fill("Edited")
    name.fill("other")
    expect(boxes(card)).to_have_text(["echo", "<count>", "<other>"])
    expect(card.locator(".sharing")).to_have_count(0)
    name.fill("word")
    visitor.save()
    assert saved(project) == tool(executable="echo", **TWO_VALUES, title="Edited")


def test_a_renamed_parameter_is_renamed_wherever_it_is_named(project, opened):
    parameters = {"word": {**WORD, "requires": ["out"]}, "out": {"type": "path", "required": True}}
    keys = {"parameters": parameters, "args": [{"arg": name} for name in parameters], "output": {"file": "out"}}
    visitor, card = opened(**keys)
    field(pieces(card).last, "Name").fill("target")
    visitor.save()
    assert saved(project) == json.loads(json.dumps(tool(executable="echo", **keys)).replace('"out"', '"target"'))


def test_a_type_that_is_changed_back_has_its_limits(project, opened):
    many = {"type": "array", "minItems": 1, "default": ["a"]}
    visitor, card = opened(
        parameters={"count": COUNT, "many": many}, args=[{"arg": "count"}, {"arg": "many", "join": ":"}]
    )
    before = saved(project)
    for first, second in (("number", "string"), ("array", "path"), ("integer", "array")):
        field(pieces(card).first, "Type").select_option(first)
        field(pieces(card).last, "Type").select_option(second)
    field(card, "Title").fill("Edited")
    visitor.save()
    assert saved(project) == {**before, "title": "Edited"}


def test_a_default_is_drawn_as_there_and_a_new_joined_piece_as_empty(opened):
    parameters = {
        "loud": {"type": "boolean", "default": True},
        "quiet": {"type": "boolean"},
        "many": {"type": "array", "default": ["a"]},
    }
    args = [{"flag": "loud", "as": "-v"}, {"flag": "quiet", "as": "-q"}, {"arg": "many", "repeat": True}]
    _, card = opened(parameters=parameters, args=args)
    add_piece(card, "Joined")
    expect(boxes(card)).to_have_text(["echo", "-v", "-q", "<many>", ""])
    styles = boxes(card).evaluate_all("boxes => boxes.map(box => getComputedStyle(box).borderStyle)")
    assert styles[1:] == ["solid", "dashed", "solid", "solid"]


def test_a_command_line_is_split_into_what_it_means(opened):
    visitor, card = opened()
    drawn_by_line = {
        "rg -n {pattern}": ["rg", "-n", "<pattern>"],
        'git show --format=<style> "{{rev}}:{file}"': ["git", "show", "--format=<style>", "<rev>:<file>"],
        "git log @{u} --format='%an|%h' {}": ["git", "log", "@{u}", "--format=%an|%h", "{}"],
        'rg "a {word}" | head -n {most}': [
            "bash",
            "-c",
            'rg "a ""$1" | head -n "$2"',
            "custom-tool",
            "<word>",
            "<most>",
        ],
        "wc -l *.py": ["bash", "-c", "wc -l *.py", "custom-tool"],
    }
    for line, drawn in drawn_by_line.items():
        field(card, "Program").fill(line)
        card.locator(".fix").click()
        expect(boxes(card)).to_have_text(drawn)
        expect(field(card, "Source" if drawn[0] == "bash" else "Program")).to_be_focused()
        expect(visitor.save_button).to_be_enabled()
        button(visitor.page, "Discard").click()
        button(visitor.dialog, "Discard").click()
        expect(boxes(card)).to_have_text(["echo"])


def test_a_literal_is_no_argument_until_something_is_typed(project, opened):
    visitor, card = opened(args=["last"])
    field(card, "Literal").press("Enter")
    visitor.type("one\ntwo\n\n")
    expect(pieces(card)).to_have_count(4)
    field(card, "Literal").press("Enter")
    visitor.type("between\n")
    visitor.save()
    assert saved(project)["args"] == ["last", "between", "one", "two"]


def test_an_exported_script_runs_once_its_download_is_added_elsewhere(project, opened):
    (project.config.parent / "hello.py").write_text("print('hello')")
    visitor, card = opened(executable=None, mode="script", interpreter=sys.executable, script="hello.py")
    button(card, "Export this tool").click()
    visitor.download().save_as(project.folder / "downloads" / "probe.json")
    project.config = project.folder / "elsewhere.yaml"
    assert project.run("add", project.folder / "downloads" / "probe.json").returncode == 0
    assert project.serve().call("probe").text.strip() == "hello"


def test_a_choice_a_switch_with_else_and_a_picked_folder_are_made_with_controls(project, opened):
    visitor, card = opened()
    choice = add_piece(card, "Choice")
    visitor.type("speed")
    for row, (value, elements) in enumerate({"fast": "-O0", "slow": "-O\n3"}.items()):
        choice.get_by_role("textbox", name="Value", exact=True).nth(row).fill(value)
        choice.get_by_label("Arguments for this value").nth(row).fill(elements)
    switch = add_piece(card, "Switch")
    visitor.type("colour")
    button(switch, "More options").click()
    field(switch, "Adds when off").fill("--no-colour")
    field(card, "Folder is").select_option("model")
    field(card, "Approval").select_option("when")
    field(card, "Ask when speed is").fill("slow")
    expect(boxes(card)).to_have_text(["echo", "-O0", "-O", "3", "--colour", "--no-colour"])
    expect(card.locator(".shape.cwd .box")).to_have_text(["<folder>"])
    visitor.save()
    assert (saved(project)["cwd"], saved(project)["approval"]) == ({"arg": "folder"}, {"when": {"speed": "slow"}})
    assert project.json("preview", "probe", '{"speed": "slow", "colour": false}')["argv"][1:] == [
        "-O",
        "3",
        "--no-colour",
    ]


def test_a_secret_header_and_an_object_are_made_with_controls(project, opened):
    visitor, card = opened()
    file = add_piece(card, "File")
    visitor.type("Authorization: Bearer ")
    button(file, "Add: Secret").click()
    visitor.type("TRACKER_TOKEN")
    field(file, "Option before it").fill("-H")
    field(file, "Prefix").fill("@")
    body = add_piece(card, "Stdin")
    field(body, "Type").select_option("object")
    button(body, "More options").click()
    schema = {"required": ["title"], "properties": {"title": {"maxLength": 80}}}
    field(body, "JSON Schema").fill(json.dumps(schema))
    visitor.save()
    header = {"file": ["Authorization: Bearer ", {"credential": "TRACKER_TOKEN"}], "option": "-H", "prefix": "@"}
    assert saved(project)["args"][0] == header
    assert saved(project)["parameters"] == {"value": {"type": "object", "schema": schema}}
    assert json.loads(field(body, "JSON Schema").input_value()) == schema


SPEED = {"arg": "speed", "map": {"fast": "-O0", "slow": "-O3"}}


def new_value(choice):
    button(choice, "Value").click()
    return choice.get_by_role("textbox", name="Value", exact=True).last


def test_a_value_that_a_choice_already_has_is_an_error_at_its_field(project, opened):
    visitor, card = opened(parameters={"speed": {"type": "string"}}, args=[SPEED])
    box = new_value(pieces(card).first)
    visitor.type("fast")
    field(card, "Title").fill("Edited")
    visitor.settle()
    expect(box).to_have_value("fast")
    expect(box).to_have_accessible_description(re.compile("already has that value"))
    expect(card.get_by_text("already has that value")).to_have_count(1)
    expect(visitor.save_button).to_be_disabled()
    box.fill("faster")
    visitor.save()
    assert list(saved(project)["args"][0]["map"]) == ["fast", "slow", "faster"]


def test_the_limits_of_a_choice_and_of_a_switch_can_be_seen_and_edited(project, opened):
    parameters = {
        "speed": {"type": "string", "enum": ["fast", "slow"], "requires": ["word"]},
        "loud": {"type": "boolean", "requires": ["word"]},
        "word": WORD,
    }
    visitor, card = opened(parameters=parameters, args=[SPEED, {"flag": "loud", "as": "-v"}, {"arg": "word"}])
    choice, switch = pieces(card).nth(0), pieces(card).nth(1)
    new_value(choice).fill("medium")
    for piece in (choice, switch):
        button(piece, "More options").click()
        expect(field(piece, "Requires")).to_have_value("word")
        field(piece, "Requires").fill("")
    field(choice, "Allowed values").fill("fast\nslow\nmedium")
    visitor.save()
    assert saved(project)["parameters"] == {
        "speed": {"type": "string", "enum": ["fast", "slow", "medium"]},
        "loud": {"type": "boolean"},
        "word": WORD,
    }


@pytest.mark.parametrize("name", ["value", "count"])
def test_a_new_variable_has_none_of_the_limits_of_a_deleted_one(project, opened, name):
    visitor, card = opened(parameters={name: COUNT}, args=[{"arg": name}])
    field(card, "Type").select_option("array")
    button(card, "Remove this piece").click()
    piece = add_piece(card, "Variable")
    visitor.type(name)
    field(piece, "Type").select_option("array")
    field(piece, "Type").select_option("integer")
    visitor.save()
    assert saved(project)["parameters"] == {name: {"type": "integer"}}


def test_shelved_limits_follow_a_renamed_variable(project, opened):
    visitor, card = opened(parameters={"count": COUNT}, args=[{"arg": "count"}])
    field(card, "Type").select_option("string")
    field(pieces(card).first, "Name").fill("most")
    field(card, "Type").select_option("integer")
    visitor.save()
    assert saved(project)["parameters"] == {"most": COUNT}
