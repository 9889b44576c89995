"""Making tools with the page's controls."""

import sys
import textwrap

from playwright.sync_api import expect

from tests.page.visitor import add_piece, boxes, button, field, pieces, remarks_on
from tests.support.programs import need
from tests.support.project import tool
from tests.support.waiting import eventually


def drag(page, piece, onto):
    piece.locator(".handle").hover()
    target = onto.bounding_box()
    page.mouse.down()
    page.mouse.move(target["x"] + 20, target["y"] + 2, steps=4)
    page.mouse.up()


def test_a_ripgrep_tool_built_from_an_empty_file_reaches_a_connected_client(project, visit):
    need("rg")
    (project.workspace / "notes.md").write_text("first\nA Needle\n")
    (project.workspace / "notes.txt").write_text("needle\n")
    visitor = visit(viewport={"width": 1100, "height": 1600})
    client = project.serve()
    assert "search_code" not in client.tools()

    visitor.page.locator(".welcome .tile", has_text="Run git, rg").click()
    visitor.type("search_code")
    card = visitor.card("search_code")
    field(card, "Description").fill("Search the project's files.")
    field(card, "Program").fill("rg")
    pattern = add_piece(card, "Variable")
    visitor.type("pattern")
    field(pattern, "Required").check()
    add_piece(card, "Literal")
    visitor.type("--line-number")
    add_piece(card, "Switch")
    visitor.type("ignore_case")
    globs = add_piece(card, "Variable")
    visitor.type("globs")
    field(globs, "Type").select_option("array")
    expect(field(globs, "Items go as")).to_have_value("each")
    field(globs, "Option before it").fill("-g")
    expect(boxes(card)).to_have_text(["rg", "<pattern>", "--line-number", "--ignore-case", "-g", "<globs>"])

    pattern.locator(".handle").focus()
    for _ in range(3):
        visitor.page.keyboard.press("ArrowDown")
    drag(visitor.page, pieces(card).nth(2), onto=pieces(card).nth(1))
    expect(boxes(card)).to_have_text(["rg", "--line-number", "-g", "<globs>", "--ignore-case", "<pattern>"])
    visitor.save()

    eventually(lambda: client.heard("notifications/tools/list_changed"), "word of the new tool")
    assert (
        client.call("search_code", pattern="needle", ignore_case=True, globs=["*.md"]).text == "notes.md:2:A Needle\n"
    )
    assert project.config.read_text() == textwrap.dedent("""\
        tools:
          - name: search_code
            description: Search the project's files.
            executable: rg
            parameters:
              pattern: {type: string, required: true}
              ignore_case: {type: boolean}
              globs: {type: array}
            args:
              - --line-number
              - {arg: globs, repeat: true, option: -g}
              - {flag: ignore_case, as: --ignore-case}
              - {arg: pattern}
        """)


def test_a_command_line_typed_as_the_program_is_split_on_request(visit):
    visitor = visit()
    card = visitor.start_tool("Program", "log")
    field(card, "Program").fill("git log --format='%h %s' -n 3.10")
    button(card, "Split it into the program and its pieces").click()
    expect(boxes(card)).to_have_text(["git", "log", "--format=%h %s", "-n", "3.10"])
    expect(visitor.save_button).to_be_enabled()


def test_an_array_goes_one_per_value_or_joined_or_as_json(project, visit):
    project.define(tool(executable=sys.executable))
    visitor = visit()
    piece = add_piece(visitor.open("probe"), "Variable")
    field(piece, "Type").select_option("array")
    argv_by_layout = {"each": ["a", "b"], "joined": ["a,b"], "json": ['["a","b"]']}
    for layout, argv in argv_by_layout.items():
        field(piece, "Items go as").select_option(layout)
        visitor.save()
        assert project.json("preview", "probe", '{"value": ["a", "b"]}')["argv"][1:] == argv


def test_a_new_type_sheds_the_limits_of_the_old_and_a_removed_piece_takes_its_parameter(project, visit):
    parameters = {"count": {"type": "integer", "min": 1, "description": "How many"}, "other": {"type": "string"}}
    project.define(tool(executable="echo", parameters=parameters, args=[{"arg": "count"}, {"arg": "other"}]))
    visitor = visit()
    card = visitor.open("probe")
    field(card, "Type").select_option("string")
    button(pieces(card).last, "Remove this piece").click()
    visitor.save()
    saved = project.json("export", "probe")
    assert saved["parameters"] == {"count": {"type": "string", "description": "How many"}}
    assert saved["args"] == [{"arg": "count"}]


def test_a_powershell_tool_takes_its_values_by_variable_and_on_stdin(project, visit):
    visitor = visit()
    card = visitor.start_tool("PowerShell", "greet")
    field(card, "Source").fill("Write-Output $env:ARG_WHO")
    expect(button(card, "Add: Literal")).to_have_count(0)
    add_piece(card, "Variable")
    visitor.type("who")
    field(add_piece(card, "Stdin"), "Feeds").select_option("json")
    field(pieces(card).last, "Name").fill("extra")
    field(pieces(card).last, "Type").select_option("integer")
    field(pieces(card).last, "Default").fill("7")
    visitor.save()
    saved = project.json("export", "greet")
    assert saved["args"] == [{"arg": "who", "env": "ARG_WHO"}, {"stdin": "json"}]
    assert saved["parameters"] == {"who": {"type": "string"}, "extra": {"type": "integer", "default": 7}}


def test_a_joined_piece_is_one_box(project, visit):
    project.define(tool(executable="git"))
    visitor = visit()
    card = visitor.open("probe")
    joined = add_piece(card, "Joined")
    visitor.type("HEAD:")
    button(joined, "Add: Variable").click()
    visitor.type("file")
    expect(boxes(card)).to_have_text(["git", "HEAD:<file>"])


def test_another_mode_has_other_fields_and_going_back_loses_nothing(project, visit):
    project.define(tool(executable="git"))
    visitor = visit()
    card = visitor.open("probe")
    field(card, "Mode").select_option("bash")
    expect(remarks_on(field(card, "Source"))).to_have_text("Fill this in")
    field(card, "Source").fill("date")
    expect(boxes(card)).to_have_text(["bash", "-c", "date", "custom-tool"])
    field(card, "Mode").select_option("executable")
    expect(boxes(card)).to_have_text(["git"])
    expect(visitor.status).to_have_text("No unsaved changes")


def test_a_shell_and_a_setting_are_turned_on(project, visit):
    visitor = visit()
    settings = visitor.open_settings()
    field(settings, "bash").check()
    field(settings, "Sandbox").select_option("read-only")
    field(settings, "Calls at once").fill("4")
    visitor.save(loosens=True)
    assert project.config.read_text() == "shells:\n  bash: {sandbox: read-only}\nmaxConcurrent: 4\n"


def test_a_toolkit_is_copied_into_an_empty_file(project, visit):
    visitor = visit()
    button(visitor.page, "Import").click()
    button(visitor.dialog, "git").click()
    expect(visitor.dialog.locator(".adds")).to_contain_text("git_status")
    button(visitor.dialog, "Add to the draft").click()
    visitor.save()
    assert "git_status" in [each["name"] for each in project.json("export")["tools"]]


def test_a_powershell_tool_built_in_the_page_runs_with_its_values_as_data(project, visit):
    need("pwsh")
    visitor = visit()
    card = visitor.start_tool("PowerShell", "greet")
    field(card, "Source").fill(
        "$given = [Console]::In.ReadToEnd() | ConvertFrom-Json\n"
        'if ($given.times -lt 1) { exit 3 }\n1..$given.times | ForEach-Object { "Hello, $env:ARG_WHO" }'
    )
    add_piece(card, "Variable")
    visitor.type("who")
    field(add_piece(card, "Stdin"), "Feeds").select_option("json")
    field(pieces(card).last, "Name").fill("times")
    field(pieces(card).last, "Type").select_option("integer")
    field(pieces(card).last, "Default").fill("2")
    visitor.save()

    client = project.serve()
    who = 'Zoë 世界\'; "$(exit 9)" `n'
    assert client.call("greet", who=who).text.splitlines() == [f"Hello, {who}"] * 2
    assert client.call("greet", who=who, times=0)["isError"]
