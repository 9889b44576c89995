"""The clients that `install` knows, and how they differ."""

import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

# A call may take ten minutes each to be approved, to get its turn and to run. The server's own limits should end it.
LONGEST_CALL_SECONDS = 1800


class Client(NamedTuple):
    title: str
    user_file: Callable[[], Path]
    project_file: str | None
    next_step: str
    servers_key: str = "mcpServers"
    # Started from an icon, so with neither the terminal's PATH nor its current folder.
    is_desktop: bool = False
    project_variable: str | None = None
    # Written into a new entry, and the user's to change afterwards.
    defaults: Mapping[str, object] = {}


def _folder_from(variable: str, *default_in_home: str) -> Path:
    return Path(os.environ.get(variable) or Path.home().joinpath(*default_in_home)).absolute()


def _application_data() -> Path:
    """Electron's rule. platformdirs has another: it reads XDG variables on macOS, and not APPDATA on Windows."""
    if sys.platform == "win32":
        return _folder_from("APPDATA", "AppData", "Roaming")
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    return _folder_from("XDG_CONFIG_HOME", ".config")


def _claude_desktop_file() -> Path:
    folders = [_application_data()]
    if sys.platform == "win32":
        # An MSIX package has a private APPDATA, whose files hide those in the real one.
        packages = _folder_from("LOCALAPPDATA", "AppData", "Local") / "Packages"
        folders = [*sorted(packages.glob("Claude_*/LocalCache/Roaming")), *folders]
    files = [folder / "Claude" / "claude_desktop_config.json" for folder in folders]
    return next(filter(Path.exists, files), files[0])


def _vscode_file() -> Path:
    if portable := os.environ.get("VSCODE_PORTABLE"):
        return Path(portable, "user-data", "User", "mcp.json")
    return Path(os.environ.get("VSCODE_APPDATA") or _application_data(), "Code", "User", "mcp.json")


CLIENTS = {
    "claude-code": Client(
        title="Claude Code",
        user_file=lambda: _folder_from("CLAUDE_CONFIG_DIR") / ".claude.json",
        project_file=".mcp.json",
        next_step="Restart Claude Code; /mcp shows the server.",
        defaults={"type": "stdio"},
    ),
    "claude-desktop": Client(
        title="Claude Desktop",
        user_file=_claude_desktop_file,
        project_file=None,
        next_step="Quit Claude Desktop and open it again.",
        is_desktop=True,
    ),
    "cursor": Client(
        title="Cursor",
        user_file=lambda: Path.home() / ".cursor" / "mcp.json",
        project_file=".cursor/mcp.json",
        next_step="Restart Cursor; its MCP settings show the server.",
        is_desktop=True,
        project_variable="${workspaceFolder}",
        defaults={"type": "stdio"},
    ),
    "vscode": Client(
        title="VS Code",
        user_file=_vscode_file,
        project_file=".vscode/mcp.json",
        next_step='Start the server from "MCP: List Servers" in the Command Palette.',
        servers_key="servers",
        is_desktop=True,
        project_variable="${workspaceFolder}",
        defaults={"type": "stdio"},
    ),
    "codex": Client(
        title="Codex",
        user_file=lambda: _folder_from("CODEX_HOME", ".codex") / "config.toml",
        project_file=".codex/config.toml",
        next_step="Restart Codex; /mcp shows the server.",
        servers_key="mcp_servers",
        defaults={
            # Codex hands a server only a few variables. These lead to the definitions, the state and the keyring.
            "env_vars": [
                "CUSTOMTOOLS_CONFIG",
                "CUSTOMTOOLS_STATE",
                "XDG_CONFIG_HOME",
                "XDG_STATE_HOME",
                "DBUS_SESSION_BUS_ADDRESS",
            ],
            "startup_timeout_sec": 60,  # Time for uv to refill an emptied cache.
            "tool_timeout_sec": LONGEST_CALL_SECONDS,
        },
    ),
    "gemini": Client(
        title="Gemini CLI",
        user_file=lambda: _folder_from("GEMINI_CLI_HOME") / ".gemini" / "settings.json",
        project_file=".gemini/settings.json",
        next_step="Restart Gemini CLI; /mcp shows the server.",
        defaults={"timeout": LONGEST_CALL_SECONDS * 1000},
    ),
}
