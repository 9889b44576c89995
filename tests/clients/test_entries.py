import json
import os
import sys

import pytest

from customtools_mcp.clients.known import CLIENTS
from customtools_mcp.state.folders import Folders
from tests.clients.reading import entry_in, installed_entry

SERVE = ["-P", "-m", "customtools_mcp", "serve"]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_user_entry_has_only_absolute_paths(install, project, client):
    (project / "more").mkdir()
    install(client, "--config", "tools.yaml", "--config", "more", "--workspace", ".")
    entry = installed_entry(client)
    assert entry["command"] == sys.executable
    assert entry["args"] == [
        *SERVE,
        *("--config", str(project / "tools.yaml")),
        *("--config", str(project / "more")),
        *("--workspace", str(project)),
    ]


def test_only_desktop_clients_get_the_search_path(install, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    for client in CLIENTS:
        install(client)
    given_path = [client for client in CLIENTS if installed_entry(client)["env"].get("PATH") == str(tmp_path)]
    assert given_path == ["claude-desktop", "cursor", "vscode"]


def test_the_default_file_is_named_once_it_exists(install):
    assert "There are no tools yet" in install("gemini").stderr
    assert installed_entry("gemini")["args"] == SERVE
    Folders.current().default_definitions_file.parent.mkdir(parents=True, exist_ok=True)
    Folders.current().default_definitions_file.touch()
    install("gemini")
    assert installed_entry("gemini")["args"] == [*SERVE, "--config", str(Folders.current().default_definitions_file)]


def test_a_default_file_that_is_still_to_come_will_be_found(install, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    install("gemini")
    assert installed_entry("gemini")["env"]["XDG_CONFIG_HOME"] == str(tmp_path)


@pytest.mark.parametrize("client", ["claude-code", "codex"])
@pytest.mark.parametrize("variable", ["CUSTOMTOOLS_STATE", "XDG_STATE_HOME"])
def test_a_moved_state_folder_is_pinned_until_it_moves_back(install, monkeypatch, tmp_path, client, variable):
    monkeypatch.delenv("CUSTOMTOOLS_STATE")
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    install(client)
    assert installed_entry(client)["env"] == {"CUSTOMTOOLS_STATE": str(Folders.current().state)}
    monkeypatch.delenv(variable)
    install(client)
    assert "env" not in installed_entry(client)


def test_clients_wait_out_the_longest_call(install):
    install("codex")
    install("gemini")
    assert (installed_entry("codex")["tool_timeout_sec"], installed_entry("gemini")["timeout"]) == (1800, 1_800_000)


@pytest.mark.parametrize(
    ("client", "file", "args"),
    [
        ("claude-code", ".mcp.json", ["./tools.yaml"]),
        ("cursor", ".cursor/mcp.json", ["${workspaceFolder}/tools.yaml", "--workspace", "${workspaceFolder}"]),
        ("vscode", ".vscode/mcp.json", ["${workspaceFolder}/tools.yaml", "--workspace", "${workspaceFolder}"]),
        ("codex", ".codex/config.toml", ["./tools.yaml"]),
        ("gemini", ".gemini/settings.json", ["./tools.yaml"]),
    ],
)
def test_a_project_entry_names_nothing_on_this_machine(install, project, client_home, client, file, args):
    install(client, "--scope", "project", "--config", project / "tools.yaml")
    entry = entry_in((project / file).read_text(), client)
    assert entry == {"command": "customtools-mcp", "args": ["serve", "--config", *args], **CLIENTS[client].defaults}
    assert list(client_home.iterdir()) == []
    install(client, "--scope", "project", "--uninstall")
    assert os.listdir(project) == ["tools.yaml"]


def test_a_project_entry_without_config_serves_each_persons_own_tools(install, project, monkeypatch):
    monkeypatch.setenv("CUSTOMTOOLS_CONFIG", str(project / "tools.yaml"))
    (project / "app").mkdir()
    install("claude-code", "--scope", "project", "--workspace", "app")
    assert entry_in((project / "app" / ".mcp.json").read_text(), "claude-code")["args"] == ["serve"]


@pytest.mark.parametrize(
    ("args", "exit_code", "message"),
    [
        (["cursor", "--scope", "project", "--config", ".."], 1, "is outside the project"),
        (["claude-desktop", "--scope", "project"], 1, "Claude Desktop has no project config"),
        (["cursor", "--config", "absent.yaml"], 1, "absent.yaml does not exist"),
        (["cursor", "--print", "--uninstall"], 2, "can't go with --uninstall"),
        (["emacs"], 2, "'claude-code', 'claude-desktop', 'cursor'"),
    ],
)
def test_refusals_write_nothing(install, project, client_home, args, exit_code, message):
    assert message in install(*args, exit_code=exit_code).stderr
    assert (os.listdir(project), os.listdir(client_home)) == (["tools.yaml"], [])


def test_the_home_folder_is_not_a_project(install, client_home):
    refused = install("cursor", "--scope", "project", "--workspace", client_home, exit_code=1)
    assert "is your own config" in refused.stderr


@pytest.mark.parametrize("client", CLIENTS)
def test_print_shows_what_would_be_written(install, client_home, client):
    printed = install(client, "--print").stdout
    assert list(client_home.iterdir()) == []
    install(client)
    assert entry_in(printed, client) == installed_entry(client)


def test_print_works_beside_a_broken_file(install, client_home):
    (client_home / ".claude.json").write_text("{")
    assert list(json.loads(install("claude-code", "--print").stdout)["mcpServers"]) == ["customtools"]
