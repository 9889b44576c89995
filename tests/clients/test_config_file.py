import hashlib
import json
import os
import stat
import sys
import tomllib

import pytest

from customtools_mcp.clients.known import CLIENTS
from customtools_mcp.clients.standings import survey
from customtools_mcp.state.host import Host
from tests.clients.reading import installed_entry, user_file

COMMENTED_JSON = """\
// My servers.
{
\t"theme": "déjà // vu", /* inline */
\t"SERVERS": {
\t\t"other": {"command": "other", "args": ["a",],}, // keep me
\t},
}
"""
COMMENTED_TOML = """\
# My servers.
model = 'déjà # vu'

[mcp_servers.other]
command = "other"  # keep me

# About the terminal.
[tui]
"""
JSON_FILES = [
    *("", "\n", "// nothing yet", "{}", "{\n}\n", "\ufeff{}", '{"SERVERS":{}}', '{"a":1}', '{"SERVERS": { }}'),
    *(COMMENTED_JSON, "\ufeff" + COMMENTED_JSON.replace("\n", "\r\n")),
]
TOML_FILES = [
    *("", "\n", "# nothing yet", "a = 1", "a = 1\n\n\n", "[mcp_servers]\n", "mcp_servers = {}\n"),
    *('mcp_servers = { other = { command = "other" } }\n', 'mcp_servers.other.command = "other"\n'),
    *(COMMENTED_TOML, "\ufeff" + COMMENTED_TOML.replace("\n", "\r\n")),
]

COMMENTED_YAML = """\
# My settings.
extensions:
  developer:
    enabled: true  # keep me
    timeout: 300
    args: []
    description: null
GOOSE_MODEL: '3.10'
"""
YAML_FILES = [
    *("", "# nothing yet", "a: 1", "extensions:\n", "extensions: {}\nb:\n", "{}\n"),
    *(COMMENTED_YAML, "\ufeff" + COMMENTED_YAML.replace("\n", "\r\n")),
]


def write_file(client, content):
    file = user_file(client)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content.replace("SERVERS", CLIENTS[client].servers_key).encode(errors="surrogateescape"))
    return file


@pytest.mark.parametrize(
    ("client", "content"),
    [
        *((client, COMMENTED_JSON) for client in ("claude-code", "claude-desktop", "cursor", "gemini")),
        *((client, COMMENTED_JSON) for client in ("opencode", "copilot", "windsurf", "cline", "zed")),
        *(("goose", content) for content in YAML_FILES),
        *(("vscode", content) for content in JSON_FILES),
        *(("codex", content) for content in TOML_FILES),
    ],
)
def test_installing_twice_changes_nothing_and_uninstalling_restores_every_byte(install, project, client, content):
    file = write_file(client, content)
    original = file.read_bytes()
    install(client)
    installed = file.read_bytes()
    assert b"customtools" in installed
    assert "is up to date" in install(client).stderr
    assert file.read_bytes() == installed

    assert "Updated" in install(client, "--workspace", project).stderr
    install(client, "--uninstall")
    assert file.read_bytes() == original


@pytest.mark.parametrize(
    ("client", "content"), [("vscode", JSON_FILES[-1]), ("codex", TOML_FILES[-1]), ("goose", YAML_FILES[-1])]
)
def test_every_line_of_a_commented_windows_file_is_kept(install, client, content):
    file = write_file(client, content)
    lines = file.read_bytes().splitlines(keepends=True)
    install(client)
    installed = file.read_bytes().splitlines(keepends=True)
    assert set(lines) < set(installed)
    assert all(line.endswith(b"\r\n") for line in installed)


@pytest.mark.parametrize("client", CLIENTS)
def test_uninstalling_takes_away_the_file_and_folders_that_install_made(install, client_home, client):
    install(client)
    install(client, "--uninstall")
    assert list(client_home.iterdir()) == []
    assert "No `customtools` in" in install(client, "--uninstall").stderr
    assert list(client_home.iterdir()) == []


def test_what_the_client_wrote_in_the_meantime_survives_uninstalling(install):
    install("claude-code")
    file = user_file("claude-code")
    file.write_text(json.dumps({**json.loads(file.read_bytes()), "numStartups": 1}))
    install("claude-code", "--uninstall")
    assert json.loads(file.read_bytes()) == {"mcpServers": {}, "numStartups": 1}


def test_the_state_folder_gets_no_copy_of_the_file(install, monkeypatch, tmp_path):
    monkeypatch.setenv("CUSTOMTOOLS_STATE", str(tmp_path / "state"))
    write_file("claude-code", '{"token": "hunter2"}')
    install("claude-code")
    (receipt,) = (tmp_path / "state" / "receipts").iterdir()
    assert b"hunter2" not in receipt.read_bytes()


def test_an_update_keeps_what_the_user_added_to_a_json_entry(install):
    file = write_file(
        "gemini", '{"SERVERS": {"customtools": {"command": "old", /* mine */ "timeout": 5, "env": {"A": "1"}}}}'
    )
    install("gemini")
    entry = json.loads(file.read_text(encoding="utf-8").replace("/* mine */", '"seen": true,'))["mcpServers"]
    assert entry["customtools"].items() >= {"command": sys.executable, "seen": True, "timeout": 5}.items()
    assert entry["customtools"]["env"]["A"] == "1"


def test_an_update_keeps_what_the_user_added_to_a_toml_entry(install):
    mine = "tool_timeout_sec = 5  # mine\n"
    tools = '[mcp_servers.customtools.tools.deploy]\napproval_mode = "prompt"\n'
    file = write_file("codex", f'[mcp_servers.customtools]\ncommand = "old"\n{mine}\n[tui]\n\n{tools}')
    install("codex")
    text = file.read_text(encoding="utf-8")
    assert mine in text
    assert tools in text
    assert installed_entry("codex")["command"] == sys.executable
    install("codex", "--uninstall")
    assert tomllib.loads(file.read_text()) == {"tui": {}}


@pytest.mark.parametrize("options", [[], ["--uninstall"]])
@pytest.mark.parametrize(
    ("client", "content", "cause"),
    [
        ("cursor", '// one\n{"a": 1\n "b": 2}', "Expecting ',' delimiter: line 3 column 2"),
        ("cursor", "[]", "the top level should hold keys and values"),
        ("cursor", '{"SERVERS": null}', "`mcpServers` should hold keys and values"),
        ("cursor", '{"SERVERS": {"customtools": {"env": []}}}', "the `env` of `customtools` should hold"),
        ("cursor", '{"a": "\udce9"}', "can't decode byte 0xe9"),
        pytest.param("cursor", "[" * 200_000, "it can't be parsed", id="deep"),
        ("codex", "a = 1\nb = = 2\n", "line 2"),
        ("codex", "[a]\nb = 1\nb = 2\n", '"b" already exists'),
        ("goose", "a: 1\nb: [\n", "line 2"),
        ("goose", "- a\n", "the top level should hold keys and values"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_left_alone(install, client, content, cause, options):
    file = write_file(client, content)
    original = file.read_bytes()
    message = install(client, *options, exit_code=1).stderr
    assert f"{file} was left alone" in message
    assert cause in message
    assert file.read_bytes() == original


def test_an_http_entry_of_the_same_name_is_not_overwritten(install):
    write_file("cursor", '{"SERVERS": {"customtools": {"url": "http://localhost/mcp"}}}')
    assert "starts no program" in install("cursor", exit_code=1).stderr
    assert installed_entry("cursor") == {"url": "http://localhost/mcp"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks and modes")
def test_a_symlink_and_the_mode_are_kept(install, client_home):
    target = client_home / "dotfile"
    target.write_text("{}")
    target.chmod(0o640)
    (client_home / ".claude.json").symlink_to(target)
    install("claude-code")
    assert "customtools" in target.read_text()
    assert stat.S_IMODE(target.stat().st_mode) == 0o640


def test_the_survey_tells_installed_from_absent_from_unreadable(install):
    install("codex")
    write_file("cursor", "[]")
    write_file("gemini", "{}")
    standings = survey(Host.current())
    assert [standing.file for standing in standings] == [user_file(client) for client in CLIENTS]
    assert [standing.client for standing in standings if standing.installed] == ["codex"]
    assert {standing.client: standing.problem for standing in standings if standing.problem} == {
        "cursor": "it can't be parsed (the top level should hold keys and values)"
    }


def test_the_survey_sees_a_projects_entries(install, project, client_home):
    install("codex", "--scope", "project")
    installed = [standing for standing in survey(Host.current(), project) if standing.installed]
    assert [standing[:3] for standing in installed] == [("codex", "project", project / ".codex/config.toml")]
    install("cursor")
    assert {standing.scope for standing in survey(Host.current(), client_home)} == {"user"}


def test_servers_at_the_top_level_are_not_put_out_of_sight(install, project):
    bare = '{"other": {"command": "other"}}'
    (project / ".mcp.json").write_text(bare)
    assert "put them under `mcpServers`" in install("copilot", "--scope", "project", exit_code=1).stderr
    assert (project / ".mcp.json").read_text() == bare


def stored_receipt(file):
    name = hashlib.sha256(os.path.normcase(file).encode()).hexdigest()
    return Host.current().folders.private("receipts") / name


def test_a_receipt_of_the_first_version_still_restores_its_file(install):
    file = write_file("cursor", '{"a": 1, "mcpServers": {"customtools": {"command": "old"}}}')
    remainder = hashlib.sha256(b'{"a": 1, "mcpServers": {}}').hexdigest()
    stored_receipt(file).write_text(json.dumps([remainder, 7, 25, "", []]))
    install("cursor", "--uninstall")
    assert file.read_text() == '{"a": 1}'


@pytest.mark.parametrize("damaged", ["", "[1]", "{}", "null"])
def test_a_damaged_receipt_is_done_without(install, damaged):
    file = write_file("cursor", '{"a": 1}')
    install("cursor")
    stored_receipt(file).write_text(damaged)
    install("cursor", "--uninstall")
    assert json.loads(file.read_text()) == {"a": 1, "mcpServers": {}}
