"""What other programs later run, and so neither a confined program nor a writable `path` value may change."""

import os
from collections.abc import Iterable, Iterator

from customtools_mcp.definitions.sources import PROJECT_FOLDER
from customtools_mcp.paths import entries_of, folded
from customtools_mcp.policy.repositories import OWN_FILES

# The one list. A name counts in any folder. A repository's own files are found through `repositories`.
PROTECTED = (
    # MCP clients
    *(".mcp.json", ".claude", ".claude.json", ".cursor", ".codex", ".gemini", ".zed", ".goose"),
    *(".opencode", "opencode.json", "opencode.jsonc", ".windsurf", ".devin", ".codeium"),
    *(".cline", ".clinerules/hooks", ".config/devin", ".agents/plugins"),
    *(".copilot", ".github/mcp.json", ".github/hooks", ".github/copilot"),
    *(".config/opencode", ".config/zed", ".config/goose", ".config/Code", ".config/Claude"),
    *("Application Support/Claude", "Application Support/Code"),
    *("Roaming/Claude", "Roaming/Code", "Roaming/Zed", "Roaming/Block", "Roaming/devin"),
    # This server, which accepts what a project's folder holds when it first serves it
    PROJECT_FOLDER,
    # Editors
    *(".vscode", ".idea"),
    # Git, and the hook managers that it calls
    *(".gitconfig", ".config/git", ".githooks", ".husky", ".pre-commit-config.yaml"),
    *("lefthook.yml", ".lefthook.yml", "lefthook-local.yml", ".lefthook"),
    # Shells and logins
    *(".envrc", ".envrc.local", ".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout"),
    *(".bash_aliases", ".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout"),
    *(".config/fish", ".config/powershell", ".config/autostart", ".config/systemd"),
    ".ssh",
)
# Packages ship their authors' editor settings, and nobody opens a project there.
DEPENDENCY_FOLDERS = ("node_modules", "site-packages", "vendor", "deps", "_deps", "Pods", "checkouts")


_FOLDED = frozenset(map(folded, PROTECTED))
# Such as `.github`, of which only some entries are protected.
SHARED_FOLDERS = frozenset(name.partition("/")[0] for name in _FOLDED if "/" in name)
LAST_PARTS = frozenset(name.rpartition("/")[2] for name in _FOLDED)


def has_protected_name(path: str) -> bool:
    parent, name = os.path.split(folded(path))
    return name in _FOLDED or f"{os.path.basename(parent)}/{name}" in _FOLDED


def holds_protected_names(path: str) -> bool:
    name = folded(os.path.basename(path))
    return name.startswith(".") and name in SHARED_FOLDERS


def is_opening(root: str) -> bool:
    """Whether naming this as a root means to open what is protected in it."""
    parent, name = os.path.split(root)
    is_git = name == ".git" or (name in OWN_FILES and os.path.basename(parent) == ".git")
    return is_git or has_protected_name(root)


def is_in_dependencies(path: str, root: str) -> bool:
    return any(name in DEPENDENCY_FOLDERS for name in path[len(root) :].split(os.sep))


def protected_in(folder: str) -> Iterator[str]:
    """The protected paths that exist directly in a folder."""
    for entry in entries_of(folder):
        name = entry.name.lower()
        if name in SHARED_FOLDERS:
            yield from notable_in(entry.path)
        elif name in LAST_PARTS and has_protected_name(entry.path):
            yield entry.path


def notable_in(folder: str) -> Iterator[str]:
    for entry in entries_of(folder):
        if entry.name.lower() in LAST_PARTS and has_protected_name(entry.path):
            yield entry.path


def with_their_links(paths: Iterable[str]) -> Iterator[str]:
    """Each path, and each symlink directly in it, since what that leads to is read as well."""
    for path in paths:
        yield path
        yield from (entry.path for entry in entries_of(path) if entry.is_symlink())
