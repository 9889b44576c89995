"""The packages of a monorepo, as its workspace file lists them.

Go and Rust need no such file, so without one the folders right below the top are looked at.
"""

import re
import tomllib
from pathlib import Path
from typing import Any

from customtools_mcp.definitions.reading import parse
from customtools_mcp.definitions.tree import child, to_json
from customtools_mcp.projects import package_json
from customtools_mcp.projects.text import text_or_nothing

_GO_USE = re.compile(r"^\s*use\s*(\([^)]*\)|.+)", re.MULTILINE)


def node_packages(folder: Path) -> list[Path]:
    patterns = package_json.in_folder(folder).workspaces
    listed = child(parse(text_or_nothing(folder / "pnpm-workspace.yaml")).root, "packages")
    if listed is not None:
        patterns = _texts(to_json(listed))
    excluded = [pattern[1:] for pattern in patterns if pattern.startswith("!")]
    return _packages(folder, "package.json", patterns, excluded)


def python_packages(folder: Path) -> list[Path]:
    return _members(folder, "pyproject.toml", "tool", "uv", "workspace")


def cargo_packages(folder: Path) -> list[Path]:
    if not (folder / "Cargo.toml").is_file():
        return _packages(folder, "Cargo.toml", ["*"], [])
    return _members(folder, "Cargo.toml", "workspace")


def go_modules(folder: Path) -> list[Path]:
    if not (folder / "go.work").is_file():
        return _packages(folder, "go.mod", ["*"], [])
    text = re.sub(r"//.*", "", text_or_nothing(folder / "go.work"))
    lines = [line for use in _GO_USE.findall(text) for line in use.strip("()").splitlines()]
    return _packages(folder, "go.mod", [line.strip(' \t"`') for line in lines], [])


def _members(folder: Path, manifest: str, *keys: str) -> list[Path]:
    """Return the members of a workspace that a TOML file declares under these keys."""
    try:
        table = tomllib.loads(text_or_nothing(folder / manifest))
        for key in keys:
            table = dict(table[key])
    except (ValueError, KeyError, TypeError):
        return []
    return _packages(folder, manifest, _texts(table.get("members")), _texts(table.get("exclude")))


def _texts(value: Any) -> list[str]:
    if not isinstance(value, list):
        return []
    return [item for item in value if isinstance(item, str)]


def _packages(folder: Path, manifest: str, patterns: list[str], excluded: list[str]) -> list[Path]:
    """Return the folders below this one that match and hold a manifest."""
    found = _matches(folder, manifest, patterns) - _matches(folder, manifest, excluded)
    return sorted(found - {folder})


def _matches(folder: Path, manifest: str, patterns: list[str]) -> set[Path]:
    found = set()
    for pattern in map(Path, patterns):
        if pattern.anchor or ".." in pattern.parts:
            continue
        # Before Python 3.13, glob refuses `**` as a piece of a name.
        parts = [part if part == "**" else re.sub(r"\*+", "*", part) for part in pattern.parts]
        for file in folder.glob("/".join([*parts, manifest])):
            if "node_modules" not in file.relative_to(folder).parts:
                found.add(file.parent)
    return found
