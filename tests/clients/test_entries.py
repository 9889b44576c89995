import json
import os
import sys

import pytest

from customtools_mcp.clients.known import CLIENTS
from customtools_mcp.clients.launcher import lasting_command
from customtools_mcp.state.folders import Folders
from customtools_mcp.state.host import Host
from tests.clients.reading import entry_in, installed_entry, launch_of

SERVE = ["-P", "-m", "customtools_mcp", "serve"]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_user_entry_has_only_absolute_paths(install, project, client):
    (project / "more").mkdir()
    install(client, "--config", "tools.yaml", "--config", "more", "--workspace", ".")
    assert launch_of(client)[0] == [
        sys.executable,
        *SERVE,
        *("--config", str(project / "tools.yaml")),
        *("--config", str(project / "more")),
        *("--workspace", str(project)),
    ]


def test_only_desktop_clients_get_the_search_path(install, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    for client in CLIENTS:
        install(client)
    given_path = [client for client in CLIENTS if launch_of(client)[1].get("PATH") == str(tmp_path)]
    assert given_path == ["claude-desktop", "cursor", "vscode", "windsurf", "cline", "zed"]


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
        ("copilot", ".mcp.json", ["./tools.yaml"]),
        ("zed", ".zed/settings.json", ["./tools.yaml"]),
        ("codex", ".codex/config.toml", ["./tools.yaml"]),
        ("gemini", ".gemini/settings.json", ["./tools.yaml"]),
    ],
)
def test_a_project_entry_names_nothing_on_this_machine(install, project, client_home, client, file, args):
    install(client, "--scope", "project", "--config", project / "tools.yaml")
    entry = entry_in((project / file).read_text(), client)
    defaults = {**CLIENTS[client].stdio.defaults, **CLIENTS[client].defaults}
    assert entry == {"command": "customtools-mcp", "args": ["serve", "--config", *args], **defaults}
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
        (["cursor", "--shared", "--http"], 2, "choose one"),
        (["cursor", "--http", "0"], 2, "needs a fixed port"),
        (["cursor", "--http", "http://localhost:80"], 2, "is not [HOST:]PORT"),
        (["claude-desktop", "--http"], 1, "takes no URL"),
        (["zed", "--http", "--scope", "project"], 1, "can't take the token from its environment"),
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


def test_shared_lasts_until_an_install_without_it(install, project):
    install("opencode", "--shared")
    assert launch_of("opencode")[0] == [*lasting_command(Host.current(), shared=True), "serve", "--shared"]
    install("opencode")
    assert launch_of("opencode")[0] == [sys.executable, *SERVE]
    install("opencode", "--shared", "--scope", "project")
    entry = entry_in((project / "opencode.json").read_text(), "opencode")
    assert entry["command"] == ["customtools-mcp", "serve", "--shared"]


@pytest.fixture
def own_tools(project):
    (project / ".customtools").mkdir()
    (project / ".customtools" / "tools.yaml").write_text("tools: []\n")


def test_a_project_entry_serves_the_projects_own_tools(install, project, own_tools):
    install("claude-code", "--scope", "project")
    entry = entry_in((project / ".mcp.json").read_text(), "claude-code")
    assert entry["args"] == ["serve", "--config", "./.customtools"]


@pytest.mark.parametrize(
    ("client", "way"), [("codex", "--scope project"), ("goose", "--config .customtools --workspace .")]
)
def test_a_user_entry_says_how_to_get_the_projects_own_tools(install, own_tools, client, way):
    assert f"customtools-mcp install {client} {way}" in install(client).stderr
    assert not any(".customtools" in word for word in launch_of(client)[0])
    assert "leaves out" not in install(client, *way.split()).stderr


def test_a_project_entry_that_could_not_start_here_says_so(install, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "not on yours" in install("gemini", "--scope", "project").stderr
    (tmp_path / ("customtools-mcp.exe" if sys.platform == "win32" else "customtools-mcp")).touch(0o755)
    assert "not on yours" not in install("gemini", "--scope", "project").stderr
