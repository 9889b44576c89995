"""The usual homes of secrets, which a confined shell can't read."""

import glob
import os
from collections.abc import Iterator, Mapping

from customtools_mcp.plans.repositories import read_small

# By the variable that moves a folder, and where that folder is in the home folder otherwise.
_SECRETS = {
    ("HOME", ""): (
        *(".ssh", ".aws", ".azure", ".gnupg", ".kube", ".netrc", "_netrc", ".git-credentials"),
        *(".docker/config.json", ".pypirc", ".pgpass", ".my.cnf", ".vault-token", ".gem/credentials"),
        *(".password-store", ".terraform.d/credentials.tfrc.json", ".cache/huggingface/token"),
        *(".claude.json", ".cursor/mcp.json", ".copilot", ".codeium/windsurf/mcp_config.json"),
        *(".mcp-auth", ".mozilla", "Library/Keychains", "Library/Cookies"),
        *("Library/Application Support/Claude", "Library/Application Support/Google/Chrome"),
        *("Library/Application Support/Code/User", "Library/Application Support/Cursor/User"),
        "Library/Application Support/Firefox",
    ),
    ("XDG_CONFIG_HOME", ".config"): (
        *("git/credentials", "gh/hosts.yml", "hub", "glab-cli", "gcloud", "containers/auth.json"),
        *("op", "rclone", "sops", "github-copilot", "goose/secrets.yaml", "cursor/auth.json"),
        *("Claude", "Code/User", "Cursor/User", "google-chrome", "chromium"),
        *("opencode/opencode.json", "opencode/opencode.jsonc", "zed/settings.json"),
        *("goose/config.yaml", "devin/mcp_config.json"),
    ),
    ("XDG_DATA_HOME", ".local/share"): (
        *("keyrings", "kwalletd", "python_keyring", "uv/credentials"),
        *("opencode/auth.json", "opencode/mcp-auth.json"),
    ),
    ("CARGO_HOME", ".cargo"): ("credentials", "credentials.toml"),
    ("CLAUDE_CONFIG_DIR", ".claude"): (".credentials.json", ".claude.json", "backups"),
    ("CODEX_HOME", ".codex"): ("auth.json", ".credentials.json", "config.toml"),
    ("GEMINI_CLI_HOME", ""): (
        *(".gemini/oauth_creds.json", ".gemini/mcp-oauth-tokens.json"),
        *(".gemini/settings.json", ".gemini/.env"),
    ),
    ("APPDATA", "AppData/Roaming"): ("Claude", "Code/User", "Zed/settings.json", "Block/goose", "devin"),
    ("VSCODE_APPDATA", ".config"): ("Code/User",),
    ("GOOSE_PATH_ROOT", ".config/goose"): ("config",),
    ("CLINE_DIR", ".cline"): ("data",),
    ("GH_CONFIG_DIR", ".config/gh"): ("hosts.yml",),
    ("DOCKER_CONFIG", ".docker"): ("config.json",),
}
_VARIABLES_THAT_NAME_SECRETS = (
    *("AWS_SHARED_CREDENTIALS_FILE", "AZURE_CONFIG_DIR", "CLOUDSDK_CONFIG", "GNUPGHOME"),
    *("GOOGLE_APPLICATION_CREDENTIALS", "KUBECONFIG", "NETRC", "PGPASSFILE"),
    *("COPILOT_HOME", "CLINE_DATA_DIR", "CLINE_MCP_SETTINGS_PATH"),
)
# These also say which registry to use, so they are hidden only when they hold a token.
_PACKAGE_SETTINGS = {".npmrc": ("_auth", "_password"), ".yarnrc.yml": ("npmAuth",)}
_PUBLIC_IN_SSH = ("config", "config.d", "known_hosts", "allowed_signers", "*.pub")


def usual_secrets(environ: Mapping[str, str]) -> Iterator[str]:
    """Those that exist."""
    home = os.path.expanduser("~")
    candidates: list[str] = []
    for (variable, usual), names in _SECRETS.items():
        folders = {os.path.join(home, usual), environ.get(variable, "")}
        candidates += [os.path.join(folder, name) for folder in folders for name in names]
    for variable in _VARIABLES_THAT_NAME_SECRETS:
        candidates += environ.get(variable, "").split(os.pathsep)
    for name, signs in _PACKAGE_SETTINGS.items():
        text = read_small(os.path.join(home, name))
        if any(sign in text for sign in signs):
            candidates.append(os.path.join(home, name))
    found = {os.path.normpath(path) for path in candidates if os.path.isabs(path) and os.access(path, os.F_OK)}
    yield from sorted(found)
    yield from _keys_kept_elsewhere(os.path.join(home, ".ssh"))


def public_parts() -> list[str]:
    """What ssh needs from its hidden folder in order to work through an agent."""
    folder = os.path.expanduser(os.path.join("~", ".ssh"))
    return [os.path.join(folder, name) for each in _PUBLIC_IN_SSH for name in glob.glob(each, root_dir=folder)]


def _keys_kept_elsewhere(ssh_folder: str) -> Iterator[str]:
    for name in glob.glob("*", root_dir=ssh_folder):
        path = os.path.join(ssh_folder, name)
        if os.path.islink(path) and path not in public_parts():
            yield path
