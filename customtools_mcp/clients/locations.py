"""Where each client keeps the user's own config.

A client with several candidates reads each that exists. The last is the one to create.
"""

import sys
from pathlib import Path

from customtools_mcp.state.host import Host


def claude_code(host: Host) -> list[Path]:
    return [_folder(host, "CLAUDE_CONFIG_DIR", _home(host)) / ".claude.json"]


def claude_code_settings(host: Host, project: Path | None) -> Path:
    if project:
        return project / ".claude/settings.json"
    return _folder(host, "CLAUDE_CONFIG_DIR", _home(host) / ".claude") / "settings.json"


def claude_desktop(host: Host) -> list[Path]:
    folders = [_application_data(host)]
    if sys.platform == "win32":
        # An MSIX package has a private APPDATA, whose files hide those in the real one.
        packages = _folder(host, "LOCALAPPDATA", _home(host) / "AppData/Local") / "Packages"
        folders = [*sorted(packages.glob("Claude_*/LocalCache/Roaming")), *folders]
    files = [folder / "Claude/claude_desktop_config.json" for folder in folders]
    return [next(filter(Path.exists, files), files[0])]


def cursor(host: Host) -> list[Path]:
    return [_home(host) / ".cursor/mcp.json"]


def vscode(host: Host) -> list[Path]:
    portable = host.environ.get("VSCODE_PORTABLE")
    if portable:
        return [Path(host.cwd, portable, "user-data/User/mcp.json")]
    return [_folder(host, "VSCODE_APPDATA", _application_data(host)) / "Code/User/mcp.json"]


def codex(host: Host) -> list[Path]:
    return [_folder(host, "CODEX_HOME", _home(host) / ".codex") / "config.toml"]


def gemini(host: Host) -> list[Path]:
    return [_folder(host, "GEMINI_CLI_HOME", _home(host)) / ".gemini/settings.json"]


def opencode(host: Host) -> list[Path]:
    folder = _xdg_config(host) / "opencode"
    return [folder / "opencode.jsonc", folder / "opencode.json"]


def copilot(host: Host) -> list[Path]:
    return [_folder(host, "COPILOT_HOME", _home(host) / ".copilot") / "mcp-config.json"]


def windsurf(host: Host) -> list[Path]:
    # Windsurf has been renamed Devin Desktop.
    devin = _roaming_or_xdg_config(host) / "devin/mcp_config.json"
    return [devin, _home(host) / ".codeium/windsurf/mcp_config.json"]


def cline(host: Host) -> list[Path]:
    root = _folder(host, "CLINE_DIR", _home(host) / ".cline")
    usual = _folder(host, "CLINE_DATA_DIR", root / "data") / "settings/cline_mcp_settings.json"
    return [Path(host.cwd, host.environ.get("CLINE_MCP_SETTINGS_PATH") or usual)]


def zed(host: Host) -> list[Path]:
    if sys.platform == "win32":
        return [_application_data(host) / "Zed/settings.json"]
    if sys.platform == "darwin":
        return [_home(host) / ".config/zed/settings.json"]
    return [_folder(host, "FLATPAK_XDG_CONFIG_HOME", _xdg_config(host)) / "zed/settings.json"]


def goose(host: Host) -> list[Path]:
    root = Path(host.environ.get("GOOSE_PATH_ROOT", ""))
    if root.is_absolute():
        return [root / "config/config.yaml"]
    if sys.platform == "win32":
        return [_application_data(host) / "Block/goose/config/config.yaml"]
    return [_xdg_config(host) / "goose/config.yaml"]


def _folder(host: Host, variable: str, default: Path) -> Path:
    return Path(host.cwd, host.environ.get(variable) or default)


def _home(host: Host) -> Path:
    variable = "USERPROFILE" if sys.platform == "win32" else "HOME"
    return Path(host.environ.get(variable) or Path.home())


def _xdg_config(host: Host) -> Path:
    return _folder(host, "XDG_CONFIG_HOME", _home(host) / ".config")


def _roaming_or_xdg_config(host: Host) -> Path:
    if sys.platform == "win32":
        return _folder(host, "APPDATA", _home(host) / "AppData/Roaming")
    return _xdg_config(host)


def _application_data(host: Host) -> Path:
    """Electron's rule. Unlike platformdirs, it reads APPDATA, and no XDG variable on macOS."""
    if sys.platform == "darwin":
        return _home(host) / "Library/Application Support"
    return _roaming_or_xdg_config(host)
