"""Reading package.json: its scripts, and the package manager that runs them."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from customtools_mcp.projects.members import is_member
from customtools_mcp.projects.text import read_text, text_or_nothing, texts_in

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
    workspaces: list[str]  # Patterns for a monorepo's packages.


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
    known_manager = manager if manager in LOCK_FILES.values() else None
    workspaces = data.get("workspaces")
    if isinstance(workspaces, dict):  # Yarn 1 allows this form.
        workspaces = workspaces.get("packages")
    return Package(scripts, comments, known_manager, texts_in(workspaces))


def in_folder(folder: Path) -> Package:
    """Return the folder's package, or an empty one if none can be read."""
    try:
        return read(folder / "package.json")
    except ValueError:
        return Package({}, {}, None, [])


def _texts(mapping: Any) -> dict[str, str]:
    if not isinstance(mapping, dict):
        return {}
    return {name: text for name, text in mapping.items() if isinstance(text, str)}


def workspace_patterns(folder: Path) -> list[str]:
    """Return the patterns that list the packages, if this is a monorepo's top folder."""
    text = text_or_nothing(folder / "pnpm-workspace.yaml")
    if not text:
        return in_folder(folder).workspaces
    # The bundled programs import this module, and have no YAML parser.
    from customtools_mcp.definitions.reading import Unreadable, parse
    from customtools_mcp.definitions.tree import child, to_json

    try:
        listed = child(parse(text).root, "packages")
    except Unreadable:
        return []
    return texts_in(listed and to_json(listed))


def root_of(folder: Path) -> Path:
    """Return the top folder of the monorepo that lists a package, or else the package's own."""
    for place in _up_to_the_repository(folder):
        if is_member(folder.relative_to(place), workspace_patterns(place)):
            return place
    return folder


def manager_of(folder: Path) -> str:
    """Return the manager that the monorepo or the package declares, or else its lock file's."""
    for place in _up_to_the_repository(root_of(folder)):
        declared = in_folder(place).manager
        if declared:
            return declared
        for telling_file, manager in {"pnpm-workspace.yaml": "pnpm", **LOCK_FILES}.items():
            if (place / telling_file).is_file():
                return manager
    return "npm"


def _up_to_the_repository(folder: Path) -> Iterator[Path]:
    for place in (folder, *folder.parents):
        yield place
        if (place / ".git").exists():
            return
