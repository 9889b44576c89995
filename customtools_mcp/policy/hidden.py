"""The usual places of secrets, which a shell and the tools that inherit can't read."""

import os
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from customtools_mcp.paths import ancestors, entries_of, is_within, read_small

# Each key is a variable that can move a folder, and that folder's usual place in the home folder.
_SECRETS = {
    ("HOME", ""): (
        ".ssh",
        ".aws",
        ".azure",
        ".gnupg",
        ".kube",
        ".netrc",
        "_netrc",
        ".git-credentials",
        ".docker/config.json",
        ".pypirc",
        ".pgpass",
        ".my.cnf",
        ".vault-token",
        ".gem/credentials",
        ".password-store",
        ".terraform.d/credentials.tfrc.json",
        ".cache/huggingface/token",
        ".claude.json",
        ".cursor/mcp.json",
        ".copilot",
        ".codeium/windsurf/mcp_config.json",
        ".mcp-auth",
        ".mozilla",
        "Library/Keychains",
        "Library/Cookies",
        "Library/Application Support/Claude",
        "Library/Application Support/Google/Chrome",
        "Library/Application Support/Code/User",
        "Library/Application Support/Cursor/User",
        "Library/Application Support/Firefox",
    ),
    ("XDG_CONFIG_HOME", ".config"): (
        "git/credentials",
        "gh/hosts.yml",
        "hub",
        "glab-cli",
        "gcloud",
        "containers/auth.json",
        "op",
        "rclone",
        "sops",
        "github-copilot",
        "goose/secrets.yaml",
        "cursor/auth.json",
        "Claude",
        "Code/User",
        "Cursor/User",
        "google-chrome",
        "chromium",
        "opencode/opencode.json",
        "opencode/opencode.jsonc",
        "zed/settings.json",
        "goose/config.yaml",
        "devin/mcp_config.json",
    ),
    ("XDG_DATA_HOME", ".local/share"): (
        "keyrings",
        "kwalletd",
        "python_keyring",
        "uv/credentials",
        "opencode/auth.json",
        "opencode/mcp-auth.json",
    ),
    ("CARGO_HOME", ".cargo"): ("credentials", "credentials.toml"),
    ("CLAUDE_CONFIG_DIR", ".claude"): (".credentials.json", ".claude.json", "backups"),
    ("CODEX_HOME", ".codex"): ("auth.json", ".credentials.json", "config.toml"),
    ("GEMINI_CLI_HOME", ""): (
        ".gemini/oauth_creds.json",
        ".gemini/mcp-oauth-tokens.json",
        ".gemini/settings.json",
        ".gemini/.env",
    ),
    ("APPDATA", "AppData/Roaming"): ("Claude", "Code/User", "Zed/settings.json", "Block/goose", "devin"),
    ("VSCODE_APPDATA", ".config"): ("Code/User",),
    ("GOOSE_PATH_ROOT", ".config/goose"): ("config",),
    ("CLINE_DIR", ".cline"): ("data",),
    ("GH_CONFIG_DIR", ".config/gh"): ("hosts.yml",),
    ("DOCKER_CONFIG", ".docker"): ("config.json",),
}
_VARIABLES_THAT_NAME_SECRETS = (
    "AWS_SHARED_CREDENTIALS_FILE",
    "AZURE_CONFIG_DIR",
    "CLOUDSDK_CONFIG",
    "GNUPGHOME",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "KUBECONFIG",
    "NETRC",
    "PGPASSFILE",
    "COPILOT_HOME",
    "CLINE_DATA_DIR",
    "CLINE_MCP_SETTINGS_PATH",
)
# These also say which registry to use, so they are hidden only when they hold a token.
_PACKAGE_SETTINGS = {".npmrc": ("_auth", "_password"), ".yarnrc.yml": ("npmAuth",)}
_PUBLIC_IN_SSH = ("config", "config.d", "known_hosts", "allowed_signers")
_VARIABLES = (*(variable for variable, _ in _SECRETS), *_VARIABLES_THAT_NAME_SECRETS)


class Visibility(NamedTuple):
    hidden: tuple[str, ...]
    revealed: tuple[str, ...]


class _Candidate(NamedTuple):
    path: str
    is_secret: bool  # Or else it only lies on the way to one.
    inside: list["_Candidate"]


class UsualSecrets:
    """One look for them, taken when it is first needed. Each call has its own."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ

    def added_to(self, stated: Visibility) -> Visibility:
        secrets, public = self._found
        hidden = (*stated.hidden, *_outside(stated.revealed, secrets))
        revealed = (*stated.revealed, *_outside(stated.hidden, public))
        return Visibility(hidden, revealed)

    @cached_property
    def _found(self) -> tuple[list[str], list[str]]:
        return usual_secrets(self._environ)


def _outside(folders: tuple[str, ...], paths: list[str]) -> list[str]:
    return [path for path in paths if not is_within(path, *folders)]


def usual_secrets(environ: Mapping[str, str]) -> tuple[list[str], list[str]]:
    """Return the secrets that exist, and the public files that ssh needs to use an agent."""
    home = os.path.expanduser("~")
    secrets = _existing(_candidates(home, tuple(environ.get(name, "") for name in _VARIABLES)))
    for name, signs in _PACKAGE_SETTINGS.items():
        text = read_small(os.path.join(home, name))
        if any(sign in text for sign in signs):
            secrets.append(os.path.join(home, name))

    public = []
    for entry in entries_of(os.path.join(home, ".ssh")):
        if entry.name in _PUBLIC_IN_SSH or entry.name.endswith(".pub"):
            public.append(entry.path)
        elif entry.is_symlink() and entry.is_file():  # A key that is kept elsewhere.
            secrets.append(entry.path)
    return secrets, public


def _existing(candidates: list[_Candidate]) -> list[str]:
    secrets = []
    for path, is_secret, inside in candidates:
        if os.access(path, os.F_OK):
            if is_secret:
                secrets.append(path)
            secrets += _existing(inside)
    return secrets


@lru_cache(maxsize=16)
def _candidates(home: str, values: tuple[str, ...]) -> list[_Candidate]:
    """Arrange the possible secrets as a tree, so that one check skips all below a missing folder."""
    environ = dict(zip(_VARIABLES, values, strict=True))
    paths: set[str] = set()
    for (variable, usual), names in _SECRETS.items():
        for folder in (os.path.join(home, usual), environ[variable]):
            paths.update(os.path.join(folder, name) for name in names)
    for variable in _VARIABLES_THAT_NAME_SECRETS:
        paths.update(environ[variable].split(os.pathsep))
    secrets = {os.path.normpath(path) for path in paths if os.path.isabs(path)}
    folders = {each for path in secrets for each in ancestors(path) if not is_within(home, each)}
    tops: list[_Candidate] = []
    inside: dict[str, list[_Candidate]] = {}  # By folder.
    for path in sorted(secrets | folders):
        siblings = inside.get(os.path.dirname(path), tops)
        inside[path] = []
        siblings.append(_Candidate(path, path in secrets, inside[path]))
    return tops
