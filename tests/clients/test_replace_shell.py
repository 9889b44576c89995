"""What `--replace-shell` does to a client's files, and what `--uninstall` gives back."""

import json
import os
import tomllib
from pathlib import Path

import pytest

from customtools_mcp.clients import jsonc
from customtools_mcp.clients.known import CLIENTS
from tests.clients.reading import installed_entry, user_file

SWITCHED = [name for name, client in CLIENTS.items() if client.shell]
OWN_SETTINGS = [
    ("claude-code", "{ }"),
    ("claude-code", '{"permissions": {"deny": [ ]}}'),
    ("claude-code", '{\n\t"permissions": {\n\t\t"deny": [\n\t\t\t"Bash"\n\t\t]\n\t}\n}\n'),
    ("gemini", '{"tools": {"exclude": [\n  "web_fetch", // mine\n]}}'),
    ("gemini", '{\r\n  "tools": {}\r\n}\r\n'),
    ("opencode", '{"permission": {"*": "ask", "bash": {"git *": "allow"}}}'),
    ("opencode", '{"permission": {"bash": "deny"}}'),
    ("codex", "[features]\nshell_tool = true # mine\n\n# next\n[tui]\nx = 1\n"),
    ("codex", "[features]\r\nother = true\r\n"),
    ("codex", "features.other = true\n"),
    ("codex", "features = { other = true }\n"),
    ("codex", "[features.other]\nenabled = true"),
    ("zed", '// mine\n{"agent": {"tool_permissions": {"default": "allow"}},}'),
]


def settings_file(client, text=None, encoding="utf-8"):
    file = Path.home() / ".claude/settings.json" if client == "claude-code" else user_file(client)
    if text is not None:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode(encoding))
    return file


@pytest.mark.parametrize("client", SWITCHED)
@pytest.mark.parametrize("scope", ["user", "project"])
def test_uninstall_deletes_what_was_made(install, client_home, project, client, scope):
    install(client, "--scope", scope, "--replace-shell")
    install(client, "--scope", scope, "--replace-shell", "--shared")
    install(client, "--scope", scope, "--uninstall")
    assert os.listdir(client_home) == []
    assert os.listdir(project) == ["tools.yaml"]


@pytest.mark.parametrize(("client", "text"), OWN_SETTINGS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_uninstall_restores_every_byte(install, client, text, encoding):
    file = settings_file(client, text, encoding)
    install(client, "--replace-shell")
    assert "own shell is off" in install(client).stderr
    assert ("mine" in file.read_text(encoding)) == ("mine" in text)
    if client == "codex":
        assert tomllib.loads(file.read_text(encoding))["features"]["shell_tool"] is False
    install(client, "--uninstall")
    assert file.read_bytes() == text.encode(encoding)


def test_rules_from_before_and_since_stay(install):
    file = settings_file("claude-code", '{"permissions": {"deny": ["Bash"]}}')
    install("claude-code", "--replace-shell")
    file.write_text(file.read_text().replace('"PowerShell"', '"WebFetch"'))
    install("claude-code", "--replace-shell")
    file.write_text(file.read_text().replace('"WebFetch"', '"WebFetch", "Edit"'))
    install("claude-code", "--uninstall")
    assert json.loads(file.read_text()) == {"permissions": {"deny": ["Bash", "WebFetch", "Edit"]}}


@pytest.mark.parametrize(("since", "left"), [('"deny", "edit": "ask"', "allow"), ('"ask"', "ask")])
def test_a_replaced_value_returns_unless_the_person_chose_another(install, since, left):
    file = settings_file("opencode", '{"permission": {"bash": "allow"}}')
    install("opencode", "--replace-shell")
    file.write_text(file.read_text().replace('"deny"', since))
    install("opencode", "--uninstall")
    assert jsonc.parse(file.read_text())["permission"]["bash"] == left


def test_a_shell_that_the_person_turned_off_stays_off(install):
    settings_file("codex", "[features]\nshell_tool = false\n")
    install("codex", "--replace-shell")
    assert "stays off: `features.shell_tool`" in install("codex", "--uninstall").stderr


@pytest.mark.parametrize(
    ("client", "text", "cause"),
    [
        ("claude-code", "{", "can't be parsed"),
        ("claude-code", "[]", "the top level should hold"),
        ("claude-code", '{"permissions": {"deny": "Bash"}}', "should be a list"),
        ("opencode", '{"permission": "allow"}', "`permission` should hold"),
        ("opencode", '{"permission": {"bash": "ask", "*": "allow"}}', "`*` comes after"),
    ],
)
def test_a_setting_that_would_not_take_effect_is_refused(install, client, text, cause):
    file = settings_file(client, text)
    assert cause in install(client, "--replace-shell", exit_code=1).stderr
    assert "stays on" in install(client).stderr
    install(client, "--uninstall")
    assert file.read_text() == text


@pytest.mark.parametrize("client", CLIENTS)
def test_install_says_when_the_shell_stays(install, client):
    assert install(client).stderr.count("stays on") == 1
    said = install(client, "--replace-shell").stderr
    assert ("Turned off" if client in SWITCHED else "can't turn it off") in said
    assert installed_entry(client)


def test_print_shows_the_setting_and_writes_nothing(install, client_home):
    printed = install("codex", "--replace-shell", "--print").stdout
    assert tomllib.loads(printed)["features"] == {"shell_tool": False}
    assert os.listdir(client_home) == []


def test_a_receipt_of_release_0_2_still_restores(install):
    file = settings_file("gemini", "{ }")
    install("gemini")
    (receipt,) = Path(os.environ["CUSTOMTOOLS_STATE"], "receipts").iterdir()
    receipt.write_text(json.dumps(json.loads(receipt.read_text())[:5]))
    install("gemini", "--replace-shell")
    install("gemini", "--uninstall")
    assert file.read_text() == "{ }"
