from types import SimpleNamespace

import pytest

from customtools_mcp.clients import locations
from customtools_mcp.clients.known import CLIENTS
from customtools_mcp.policy.hidden import usual_secrets
from customtools_mcp.policy.protected import has_protected_name
from customtools_mcp.state.host import Host
from tests.clients.reading import user_file

DESKTOP_FILE = "Claude/claude_desktop_config.json"
PACKAGE = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming"


@pytest.fixture
def pretend(monkeypatch):
    return lambda platform: monkeypatch.setattr(locations, "sys", SimpleNamespace(platform=platform))


@pytest.mark.parametrize(
    ("platform", "application_data"),
    [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")],
)
def test_where_each_client_keeps_its_file(client_home, pretend, platform, application_data):
    pretend(platform)
    on_windows = platform == "win32"
    assert {name: user_file(name).relative_to(client_home).as_posix() for name in CLIENTS} == {
        "claude-code": ".claude.json",
        "claude-desktop": f"{application_data}/{DESKTOP_FILE}",
        "cursor": ".cursor/mcp.json",
        "vscode": f"{application_data}/Code/User/mcp.json",
        "codex": ".codex/config.toml",
        "gemini": ".gemini/settings.json",
        "opencode": ".config/opencode/opencode.json",
        "copilot": ".copilot/mcp-config.json",
        "windsurf": ".codeium/windsurf/mcp_config.json",
        "cline": ".cline/data/settings/cline_mcp_settings.json",
        "zed": "AppData/Roaming/Zed/settings.json" if on_windows else ".config/zed/settings.json",
        "goose": "AppData/Roaming/Block/goose/config/config.yaml" if on_windows else ".config/goose/config.yaml",
    }


@pytest.mark.parametrize(
    ("client", "platform", "variable", "file"),
    [
        ("claude-code", "linux", "CLAUDE_CONFIG_DIR", ".claude.json"),
        ("claude-desktop", "linux", "XDG_CONFIG_HOME", DESKTOP_FILE),
        ("claude-desktop", "win32", "APPDATA", DESKTOP_FILE),
        ("vscode", "darwin", "VSCODE_APPDATA", "Code/User/mcp.json"),
        ("vscode", "win32", "VSCODE_PORTABLE", "user-data/User/mcp.json"),
        ("codex", "linux", "CODEX_HOME", "config.toml"),
        ("gemini", "linux", "GEMINI_CLI_HOME", ".gemini/settings.json"),
        ("opencode", "darwin", "XDG_CONFIG_HOME", "opencode/opencode.json"),
        ("copilot", "linux", "COPILOT_HOME", "mcp-config.json"),
        ("cline", "linux", "CLINE_DIR", "data/settings/cline_mcp_settings.json"),
        ("cline", "linux", "CLINE_DATA_DIR", "settings/cline_mcp_settings.json"),
        ("cline", "linux", "CLINE_MCP_SETTINGS_PATH", ""),
        ("zed", "linux", "FLATPAK_XDG_CONFIG_HOME", "zed/settings.json"),
        ("goose", "win32", "GOOSE_PATH_ROOT", "config/config.yaml"),
    ],
)
def test_a_variable_moves_the_file(tmp_path, monkeypatch, pretend, client, platform, variable, file):
    pretend(platform)
    monkeypatch.setenv(variable, str(tmp_path))
    assert user_file(client) == tmp_path / file


@pytest.mark.parametrize(
    ("existing", "chosen"),
    [([], PACKAGE), (["AppData/Roaming"], "AppData/Roaming"), (["AppData/Roaming", PACKAGE], PACKAGE)],
)
def test_packaged_claude_desktop_gets_the_file_that_it_reads(client_home, pretend, existing, chosen):
    pretend("win32")
    (client_home / PACKAGE).mkdir(parents=True)
    for folder in existing:
        (client_home / folder / "Claude").mkdir(parents=True)
        (client_home / folder / DESKTOP_FILE).write_text("{}")
    assert user_file("claude-desktop") == client_home / chosen / DESKTOP_FILE


@pytest.mark.parametrize(
    ("client", "other"),
    [("opencode", ".config/opencode/opencode.jsonc"), ("windsurf", ".config/devin/mcp_config.json")],
)
def test_of_two_files_the_one_with_the_entry_wins_and_then_the_one_that_exists(
    install, client_home, pretend, client, other
):
    pretend("linux")
    install(client)
    usual = user_file(client)
    (client_home / other).parent.mkdir(parents=True, exist_ok=True)
    (client_home / other).write_text("// mine\n{}")
    assert "is up to date" in install(client).stderr
    install(client, "--uninstall")
    assert not usual.exists()
    install(client)
    assert "customtools" in (client_home / other).read_text()


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_a_confined_program_can_neither_read_a_users_file_nor_change_a_projects(project, pretend, platform):
    pretend(platform)
    host = Host.current()
    files = [file for client in CLIENTS.values() for file in client.user_files(host)]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    hidden, _ = usual_secrets(host.environ)
    assert [file for file in files if not any(map(file.is_relative_to, hidden))] == []

    for client in CLIENTS.values():
        for name in client.project_files:
            assert has_protected_name(str(project / name.partition("/")[0])), name
