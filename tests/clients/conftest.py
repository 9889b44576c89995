import pytest
from click.testing import CliRunner

from customtools_mcp.cli import commands

OVERRIDES = (
    *("XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"),
    *("CUSTOMTOOLS_CONFIG", "CUSTOMTOOLS_STATE"),
    *("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "VSCODE_APPDATA", "VSCODE_PORTABLE"),
    *("COPILOT_HOME", "CLINE_DIR", "CLINE_DATA_DIR", "CLINE_MCP_SETTINGS_PATH"),
    *("FLATPAK_XDG_CONFIG_HOME", "GOOSE_PATH_ROOT", "CUSTOMTOOLS_TOKEN"),
)


@pytest.fixture(autouse=True)
def client_home(tmp_path_factory, monkeypatch):
    """A scratch home folder, with nothing in the environment that leads out of it."""
    home = tmp_path_factory.mktemp("home").resolve()
    for name in OVERRIDES:
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    for name in ("APPDATA", "WIN_PD_OVERRIDE_APPDATA"):
        monkeypatch.setenv(name, str(home / "AppData" / "Roaming"))
    for name in ("LOCALAPPDATA", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(home / "AppData" / "Local"))
    monkeypatch.setenv("CUSTOMTOOLS_STATE", str(tmp_path_factory.mktemp("state")))
    return home


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The current folder, with a definitions file in it."""
    folder = tmp_path.resolve() / "my project"
    folder.mkdir()
    (folder / "tools.yaml").write_text("tools: []\n")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def install(project):
    def run(*args, exit_code=0):
        result = CliRunner().invoke(commands, ["install", *map(str, args)], catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result

    return run
