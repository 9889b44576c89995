"""A command line that is typed as the program."""

import json
import os

import pytest
from playwright.sync_api import expect

from tests.page.visitor import boxes, button, field, remarks_on
from tests.support.project import tool

pytestmark = pytest.mark.skipif(os.name == "nt", reason="these lines are those of a POSIX shell")

SPLIT = "Split it into the program and its pieces"


def test_a_line_is_split_as_a_shell_reads_it(project, visit):
    words_by_line = {
        "./run.sh {target}": ["./run.sh", {"arg": "target"}],
        "./run.sh out/all.txt": ["./run.sh", "out/all.txt"],
        "rg -n '{pattern}' src": ["rg", "-n", {"arg": "pattern"}, "src"],
        r'curl -d "{\"q\": 1}" {url}': ["curl", "-d", '{"q": 1}', {"arg": "url"}],
        r"ls my\ dir": ["ls", "my dir"],
        "ls -l \\\n  -a  # it's all": ["ls", "-l", "-a"],
        r"C:\bin\rg.exe -n src\lib": [r"C:\bin\rg.exe", "-n", r"src\lib"],
    }
    project.define(*(tool(f"tool{number}", executable="echo") for number in range(len(words_by_line))))
    visitor = visit()
    for number, (line, words) in enumerate(words_by_line.items()):
        card = visitor.open(f"tool{number}")
        field(card, "Program").fill(line)
        button(card, SPLIT).click()
        expect(field(card, "Program")).to_have_value(words[0])
        card.locator(".opener").click()
    visitor.save()
    saved = json.loads(project.config.read_text())["tools"]
    assert [[each["executable"], *each["args"]] for each in saved] == list(words_by_line.values())
    assert saved[2]["parameters"] == {"pattern": {"type": "string", "required": True}}


def test_an_unclosed_quote_is_an_error_at_the_field_until_it_is_closed(project, visit):
    project.define(tool(executable="echo"))
    visitor = visit()
    card = visitor.open("probe")
    program = field(card, "Program")
    program.fill("echo 'a b")
    expect(remarks_on(program)).to_contain_text("' is never closed")
    expect(program).to_have_value("echo 'a b")
    expect(button(card, SPLIT)).to_have_count(0)
    expect(visitor.save_button).to_be_disabled()
    visitor.type("'")
    button(card, SPLIT).click()
    expect(boxes(card)).to_have_text(["echo", "a b"])


def test_a_program_with_a_space_in_its_path_is_not_offered_a_split(project, visit):
    program = project.workspace / "My Tools" / "Run"
    program.parent.mkdir()
    program.touch(0o755)
    project.define(tool(executable=str(program)))
    expect(button(visit().open("probe"), SPLIT)).to_have_count(0)
