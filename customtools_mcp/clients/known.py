"""The clients that `install` knows, and how they differ."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from customtools_mcp.clients import locations
from customtools_mcp.state.host import Host

# Clients put this in front of each tool's name, and some allow only 64 characters for the two.
ENTRY_NAME = "customtools"
TOKEN_VARIABLE = "CUSTOMTOOLS_TOKEN"
# A call may take ten minutes each to be approved, to get its turn and to run.
# The server's own limits should end it.
LONGEST_CALL_SECONDS = 1800
LONGEST_CALL_MS = LONGEST_CALL_SECONDS * 1000


class Stdio(NamedTuple):
    """The keys of an entry that starts a program."""

    command: str = "command"
    # None where the arguments follow the command, in one list.
    args: str | None = "args"
    env: str = "env"
    defaults: Mapping[str, object] = {}


class Http(NamedTuple):
    """The keys of an entry that names a URL."""

    # What has the client take the token from its environment. None if it can't.
    token_from_environment: Mapping[str, object] | None
    url: str = "url"
    headers: str = "headers"
    defaults: Mapping[str, object] = {}


class ShellSetting(NamedTuple):
    """What turns off a client's own tools for running commands."""

    keys: tuple[str, ...]
    # The items of a list are added to the person's own. Any other value takes the place of theirs.
    off: object
    # The user's file or a project's, if it isn't the one that has the entry.
    file: Callable[[Host, Path | None], Path] | None = None
    works_in_projects: bool = True


class KnownClient(NamedTuple):
    title: str
    user_files: Callable[[Host], list[Path]]
    next_step: str
    http: Http | None
    stdio: Stdio = Stdio()
    # As with the user's files, the last is the one to create.
    project_files: tuple[str, ...] = ()
    servers_key: str = "mcpServers"
    # Started from an icon, so with neither the terminal's PATH nor its current folder.
    is_desktop: bool = False
    project_variable: str | None = None
    # Written into a new entry, and the user's to change afterwards.
    defaults: Mapping[str, object] = {}
    shell: ShellSetting | None = None


def _bearer(spelling: str) -> dict[str, object]:
    """`spelling` is how the client refers to a variable called NAME."""
    reference = spelling.replace("NAME", TOKEN_VARIABLE)
    return {"headers": {"Authorization": f"Bearer {reference}"}}


_TYPED_STDIO = Stdio(defaults={"type": "stdio"})
# Codex hands a server only a few variables.
_CODEX_VARIABLES = [
    *("CUSTOMTOOLS_CONFIG", "CUSTOMTOOLS_STATE", "XDG_CONFIG_HOME", "XDG_STATE_HOME"),
    *("DBUS_SESSION_BUS_ADDRESS", "SSH_AUTH_SOCK"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"),
    *("http_proxy", "https_proxy", "all_proxy", "no_proxy"),
]

CLIENTS = {
    "claude-code": KnownClient(
        title="Claude Code",
        user_files=locations.claude_code,
        project_files=(".mcp.json",),
        next_step="Restart Claude Code; /mcp shows the server.",
        stdio=_TYPED_STDIO,
        http=Http(_bearer("${NAME}"), defaults={"type": "http"}),
        defaults={"alwaysLoad": True},
        shell=ShellSetting(
            ("permissions", "deny"),
            ["Bash", "PowerShell", "Monitor"],
            file=locations.claude_code_settings,
        ),
    ),
    "claude-desktop": KnownClient(
        title="Claude Desktop",
        user_files=locations.claude_desktop,
        next_step="Quit Claude Desktop and open it again.",
        http=None,
        is_desktop=True,
    ),
    "cursor": KnownClient(
        title="Cursor",
        user_files=locations.cursor,
        project_files=(".cursor/mcp.json",),
        next_step="Restart Cursor; its MCP settings show the server.",
        stdio=_TYPED_STDIO,
        http=Http(_bearer("${env:NAME}")),
        is_desktop=True,
        project_variable="${workspaceFolder}",
    ),
    "vscode": KnownClient(
        title="VS Code",
        user_files=locations.vscode,
        project_files=(".vscode/mcp.json",),
        next_step='Start the server from "MCP: List Servers" in the Command Palette.',
        servers_key="servers",
        stdio=_TYPED_STDIO,
        http=Http(_bearer("${env:NAME}"), defaults={"type": "http"}),
        is_desktop=True,
        project_variable="${workspaceFolder}",
    ),
    "codex": KnownClient(
        title="Codex",
        user_files=locations.codex,
        project_files=(".codex/config.toml",),
        next_step="Restart Codex; /mcp shows the server.",
        servers_key="mcp_servers",
        shell=ShellSetting(("features", "shell_tool"), False),
        stdio=Stdio(defaults={"env_vars": _CODEX_VARIABLES}),
        http=Http({"bearer_token_env_var": TOKEN_VARIABLE}, headers="http_headers"),
        # Not `required`: Codex would then refuse to start whenever this server can't.
        defaults={
            "omit_tools_from": ["deferred"],
            "startup_timeout_sec": 60,  # Time for uv to refill an emptied cache.
            "tool_timeout_sec": LONGEST_CALL_SECONDS,
        },
    ),
    "gemini": KnownClient(
        title="Gemini CLI",
        user_files=locations.gemini,
        project_files=(".gemini/settings.json",),
        next_step="Restart Gemini CLI; /mcp shows the server.",
        shell=ShellSetting(
            ("tools", "exclude"),
            ["run_shell_command", "list_background_processes", "read_background_output"],
        ),
        http=Http(_bearer("${NAME}"), defaults={"type": "http"}),
        defaults={"timeout": LONGEST_CALL_MS},
    ),
    "opencode": KnownClient(
        title="opencode",
        user_files=locations.opencode,
        project_files=("opencode.jsonc", "opencode.json"),
        next_step="Restart opencode; `opencode mcp list` shows the server.",
        servers_key="mcp",
        shell=ShellSetting(("permission", "bash"), "deny"),
        stdio=Stdio(args=None, env="environment", defaults={"type": "local"}),
        http=Http(_bearer("{env:NAME}"), defaults={"type": "remote", "oauth": False}),
        defaults={"timeout": LONGEST_CALL_MS},
    ),
    "copilot": KnownClient(
        title="Copilot CLI",
        user_files=locations.copilot,
        project_files=(".mcp.json",),
        next_step="Restart Copilot CLI; /mcp shows the server.",
        stdio=_TYPED_STDIO,
        http=Http(_bearer("${NAME}"), defaults={"type": "http"}),
        defaults={"tools": ["*"], "deferTools": "never", "timeout": LONGEST_CALL_MS},
    ),
    "windsurf": KnownClient(
        title="Windsurf",
        user_files=locations.windsurf,
        next_step="Restart Windsurf; its MCP settings show the server.",
        http=Http(_bearer("${env:NAME}")),
        is_desktop=True,
    ),
    "cline": KnownClient(
        title="Cline",
        user_files=locations.cline,
        next_step="Restart Cline; its MCP Servers panel shows the server.",
        http=Http(_bearer("${env:NAME}"), defaults={"type": "streamableHttp"}),
        is_desktop=True,
        defaults={"timeout": LONGEST_CALL_SECONDS},
    ),
    "zed": KnownClient(
        title="Zed",
        user_files=locations.zed,
        project_files=(".zed/settings.json",),
        next_step="The settings of Zed's Agent Panel show the server.",
        servers_key="context_servers",
        # A `default` of "deny" would lose to the person's `always_allow`.
        shell=ShellSetting(
            ("agent", "tool_permissions", "tools", "terminal", "always_deny"),
            [{"pattern": ".*"}],
            works_in_projects=False,
        ),
        http=Http(None),
        is_desktop=True,
        defaults={"timeout": LONGEST_CALL_SECONDS},
    ),
    "goose": KnownClient(
        title="Goose",
        user_files=locations.goose,
        next_step="Start a new Goose session; `goose info --verbose` shows the extension.",
        servers_key="extensions",
        stdio=Stdio(command="cmd", env="envs", defaults={"type": "stdio"}),
        http=Http(
            {**_bearer("${NAME}"), "env_keys": [TOKEN_VARIABLE]},
            url="uri",
            defaults={"type": "streamable_http"},
        ),
        defaults={
            "name": ENTRY_NAME,
            "description": "The programs that you have declared as tools",
            "enabled": True,
            "timeout": LONGEST_CALL_SECONDS,
        },
    ),
}
