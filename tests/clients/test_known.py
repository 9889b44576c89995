from types import SimpleNamespace

import pytest

from customtools_mcp.clients import known
from customtools_mcp.clients.known import CLIENTS

DESKTOP_FILE = "Claude/claude_desktop_config.json"
PACKAGE = "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming"


@pytest.fixture
def pretend(monkeypatch):
    return lambda platform: monkeypatch.setattr(known, "sys", SimpleNamespace(platform=platform))


@pytest.mark.parametrize(
    ("platform", "application_data"),
    [("linux", ".config"), ("darwin", "Library/Application Support"), ("win32", "AppData/Roaming")],
)
def test_where_each_client_keeps_its_file(client_home, pretend, platform, application_data):
    pretend(platform)
    assert {name: client.user_file().relative_to(client_home).as_posix() for name, client in CLIENTS.items()} == {
        "claude-code": ".claude.json",
        "claude-desktop": f"{application_data}/{DESKTOP_FILE}",
        "cursor": ".cursor/mcp.json",
        "vscode": f"{application_data}/Code/User/mcp.json",
        "codex": ".codex/config.toml",
        "gemini": ".gemini/settings.json",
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
    ],
)
def test_a_variable_moves_the_file(tmp_path, monkeypatch, pretend, client, platform, variable, file):
    pretend(platform)
    monkeypatch.setenv(variable, str(tmp_path))
    assert CLIENTS[client].user_file() == tmp_path / file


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
    assert CLIENTS["claude-desktop"].user_file() == client_home / chosen / DESKTOP_FILE
