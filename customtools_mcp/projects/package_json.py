"""Reading package.json: its scripts, and the package manager that runs them."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from customtools_mcp.projects.text import read_text

LOCK_FILES = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
}


class Package(NamedTuple):
    scripts: dict[str, str]
    comments: dict[str, str]  # By script.
    manager: str | None


def read(file: Path) -> Package:
    """A ValueError says why it can't be read."""
    try:
        data = json.loads(read_text(file))
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{file} is not valid JSON: {error}") from None
    if not isinstance(data, dict):
        raise ValueError(f"{file} does not hold a JSON object")
    scripts: dict[str, str] = {}
    # JSON has no comments. These are the places where people put them instead.
    comments = _texts(data.get("scripts-info")) | _texts(data.get("scriptsComments"))
    for name, text in _texts(data.get("scripts")).items():
        if name.startswith(("//", "#", "?")):
            comments[name.lstrip("/#? ")] = text
        else:
            scripts[name] = text
    manager = str(data.get("packageManager")).partition("@")[0]
    return Package(scripts, comments, manager if manager in LOCK_FILES.values() else None)


def _texts(mapping: Any) -> dict[str, str]:
    if not isinstance(mapping, dict):
        return {}
    return {name: text for name, text in mapping.items() if isinstance(text, str)}


def manager_of(folder: Path) -> str:
    """A package of a monorepo has its lock file further up, though never above the repository."""
    for place in (folder, *folder.parents):
        for lock_file, manager in LOCK_FILES.items():
            if (place / lock_file).is_file():
                return manager
        try:
            declared = read(place / "package.json").manager
        except ValueError:
            declared = None
        if declared or (place / ".git").exists():
            return declared or "npm"
    return "npm"
