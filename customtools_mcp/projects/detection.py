"""Which toolkits fit a project, going by the files in its top folder."""

import re
from pathlib import Path
from typing import Any

from customtools_mcp.projects import node_tests, package_json, package_managers
from customtools_mcp.projects.text import read_text

_PYTHON_PROJECT = ("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "Pipfile", "tox.ini", "pytest.ini")
_PYTHON_SETTINGS = (*_PYTHON_PROJECT, "requirements/*", "noxfile.py", ".pre-commit-config.yaml")
_TOOLS_BY_PROGRAM = {"pytest": ["pytest"], "ruff": ["ruff_check", "ruff_fix", "ruff_format"], "mypy": ["mypy"]}


def fitting_toolkits(folder: Path) -> dict[str, dict[str, Any]]:
    """As `use` holds them. Make and a package's scripts are left to the imported tasks, which are narrower."""
    use: dict[str, dict[str, Any]] = {"files": {}, "search": {"only": ["search_text", "find_files"]}}
    if any((place / ".git").exists() for place in (folder, *folder.parents)):
        use["git"] = {}
    if _matching(folder, _PYTHON_PROJECT):
        programs = _python_programs(folder)
        tools = [tool for program in programs for tool in _TOOLS_BY_PROGRAM[program]]
        use["python"] = {} if programs == list(_TOOLS_BY_PROGRAM) else {"only": tools}
    if _has_node_tests(folder):
        use["node"] = {"only": ["node_test"]}
    if package_managers.managers_in(folder):
        use["packages"] = {}
    return use


def _python_programs(folder: Path) -> list[str]:
    """Those that the project mentions, configures or has installed. Without a sign of any, all of them."""
    mentions = "\n".join(map(_text_of, _matching(folder, _PYTHON_SETTINGS)))
    found = []
    for program in _TOOLS_BY_PROGRAM:
        signs = [f"{program}.*", f".{program}.*", f"*venv/bin/{program}", f"*venv/Scripts/{program}.exe"]
        if program == "pytest":
            signs += ["test*/*.py", "test_*.py"]
        if re.search(rf"\b{program}\b", mentions) or _matching(folder, tuple(signs)):
            found.append(program)
    return found or list(_TOOLS_BY_PROGRAM)


def _has_node_tests(folder: Path) -> bool:
    try:
        return node_tests.can_select(package_json.read(folder / "package.json").scripts)
    except ValueError:
        return False


def _matching(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return [file for pattern in patterns for file in folder.glob(pattern) if file.is_file()]


def _text_of(file: Path) -> str:
    try:
        return read_text(file)
    except ValueError:
        return ""
