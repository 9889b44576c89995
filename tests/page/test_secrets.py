"""Secrets that are set up in the page, and then used through a real server."""

import json
import sys

from playwright.sync_api import expect

from customtools_mcp.page.draft import Draft
from tests.page.visitor import button, field, remarks_on
from tests.support.keyrings import scratch_keyring
from tests.support.project import python_tool

PRINT_BOTH_WAYS = "import os; print(os.environ['KEY'], os.environ['KEY'][::-1])"


def test_a_secret_from_the_keyring_reaches_the_program_and_is_redacted(project, visit):
    env = scratch_keyring(project.folder)
    assert project.run("credential", "set", "SERVICE", stdin="made-up\n", env=env).returncode == 0
    (project.config.parent / "show.py").write_text(PRINT_BOTH_WAYS)
    visitor = visit()
    card = visitor.start_tool("Script", "show")
    field(card, "Interpreter").fill(sys.executable)
    field(card, "Script").fill("show.py")
    button(card, "Add a secret").click()
    visitor.type("KEY")
    field(card, "Stored as").fill("SERVICE")
    visitor.save()
    assert project.serve(env=env).call("show").text.split() == ["[redacted:SERVICE]", "pu-edam"]


def test_a_secret_can_come_from_a_command(project, visit):
    stored = {"env": "KEY", "ref": "SERVICE"}
    project.define(python_tool(PRINT_BOTH_WAYS, credentials=[{"env": "OLD", "ref": "OLD"}, stored]))
    visitor = visit()
    card = visitor.open("probe")
    button(card, "Remove this secret").first.click()
    field(card, "Comes from").select_option("command")
    expect(visitor.save_button).to_be_disabled()
    command = [sys.executable, "-c", "print('made' + '-up')"]
    field(card, "Command, run unconfined").fill("\n".join(command))
    field(card, "Comes from").select_option("ref")
    expect(field(card, "Stored as")).to_have_value("SERVICE")
    field(card, "Comes from").select_option("command")
    visitor.save(loosens=True)
    saved = json.loads(project.config.read_text())["tools"][0]
    assert saved["credentials"] == [{"env": "KEY", "command": command}]
    assert project.serve().call("probe").text.split() == ["[redacted:KEY]", "pu-edam"]

    visitor.reload()
    card = visitor.open("probe")
    expect(field(card, "Command, run unconfined")).to_have_value("\n".join(command))
    button(card, "Remove this secret").click()
    visitor.save()
    assert "credentials" not in project.config.read_text()


def test_misshapen_secrets_are_mended_as_text(project, visit):
    project.define(python_tool("pass", credentials=["KEY"]))
    text = visit().open("probe").get_by_role("textbox")
    expect(text).to_have_count(1)
    assert "credentials" in text.input_value()


def test_secrets_that_an_older_draft_has_under_other_keys_are_still_there(project, editor, visit):
    project.define(python_tool("pass"))
    typed = "credentials: [{env: KEY, ref: SERVICE}]\n"
    opening = editor.open()
    base = {key: opening[key] for key in ("file", "revision", "base")}
    editor.review(Draft(**base, tools=[{"index": 0, "open": True, "otherKeys": {"": typed}}]))
    box = field(visit().card("probe"), "Other keys")
    expect(box).to_have_value(typed)
    expect(remarks_on(box)).to_contain_text("has a control of its own")
