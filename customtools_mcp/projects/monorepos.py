"""The packages of a monorepo, as its workspace file lists them.

Go and Rust need no such file, so without one the folders right below the top are looked at.
"""

import re
import tomllib
from pathlib import Path

from customtools_mcp.projects import package_json
from customtools_mcp.projects.members import members
from customtools_mcp.projects.text import text_or_nothing, texts_in

_GO_USE = re.compile(r"^\s*use\s*(\([^)]*\)|.+)", re.MULTILINE)


def node_packages(folder: Path) -> list[Path]:
    return members(folder, "package.json", package_json.workspace_patterns(folder))


def python_packages(folder: Path) -> list[Path]:
    return _members(folder, "pyproject.toml", "tool", "uv", "workspace")


def cargo_packages(folder: Path) -> list[Path]:
    if not (folder / "Cargo.toml").is_file():
        return members(folder, "Cargo.toml", ["*"])
    return _members(folder, "Cargo.toml", "workspace")


def go_modules(folder: Path) -> list[Path]:
    if not (folder / "go.work").is_file():
        return members(folder, "go.mod", ["*"])
    text = re.sub(r"//.*", "", text_or_nothing(folder / "go.work"))
    lines = [line for use in _GO_USE.findall(text) for line in use.strip("()").splitlines()]
    return members(folder, "go.mod", [line.strip(' \t"`') for line in lines])


def _members(folder: Path, manifest: str, *keys: str) -> list[Path]:
    """Return the members of a workspace that a TOML file declares under these keys."""
    try:
        table = tomllib.loads(text_or_nothing(folder / manifest))
        for key in keys:
            table = dict(table[key])
    except (ValueError, KeyError, TypeError):
        return []
    excluded = [f"!{pattern}" for pattern in texts_in(table.get("exclude"))]
    return members(folder, manifest, texts_in(table.get("members")) + excluded)
