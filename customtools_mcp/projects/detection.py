"""Which toolkits fit a project, going by the files in its top folder and in its packages."""

import re
from itertools import product
from pathlib import Path
from typing import Any

from customtools_mcp.definitions.use import toolkit_tools
from customtools_mcp.projects import monorepos, node_tests, package_json, package_managers
from customtools_mcp.projects.text import text_or_nothing

_PYTHON_PROJECT = ("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "Pipfile", "tox.ini", "pytest.ini")
_PYTHON_SETTINGS = (*_PYTHON_PROJECT, "requirements/*", "noxfile.py", ".pre-commit-config.yaml")
_TOOLS_BY_PROGRAM = {"pytest": ["pytest"], "ruff": ["ruff_check", "ruff_fix", "ruff_format"], "mypy": ["mypy"]}
_MOST_PACKAGES_NAMED = 20

Use = dict[str, dict[str, Any]]


def fitting_toolkits(folder: Path) -> Use:
    """As `use` holds them. Make and a package's scripts are left to the imported tasks, which are narrower."""
    use: Use = {"files": {}, "search": {"only": ["search_text", "find_files"]}}
    if any((place / ".git").exists() for place in (folder, *folder.parents)):
        use["git"] = {}
    if _matching([folder], _PYTHON_PROJECT):
        programs = _python_programs(folder)
        tools = [tool for program in programs for tool in _TOOLS_BY_PROGRAM[program]]
        use["python"] = {} if programs == list(_TOOLS_BY_PROGRAM) else {"only": tools}
    packages = [each for each in monorepos.node_packages(folder) if _has_test_script(each)]
    if packages or node_tests.can_select(package_json.in_folder(folder).scripts):
        use["node"] = {"only": ["node_test"], **_naming(packages, folder, "node_test")}
    modules = monorepos.go_modules(folder)
    if modules or (folder / "go.mod").is_file():
        use["go"] = _naming(modules, folder, "go_test")
    crates = monorepos.cargo_packages(folder)
    if crates or (folder / "Cargo.toml").is_file():
        use["cargo"] = _naming(crates, folder, "cargo_test")
    if package_managers.managers_in(folder):
        use["packages"] = {}
    return use


def tools_in(use: Use) -> list[str]:
    tools = []
    for toolkit, choices in use.items():
        tools += choices.get("only", toolkit_tools(toolkit))
    return tools


def _naming(packages: list[Path], folder: Path, tool: str) -> dict[str, Any]:
    """Return overrides that offer the packages to the model, so that one tool tests them all."""
    if not packages:
        return {}
    names = [each.relative_to(folder).as_posix() for each in packages]
    if len(names) > _MOST_PACKAGES_NAMED:
        names[_MOST_PACKAGES_NAMED:] = ["…"]
    package = {"description": f"The folder to run in: {', '.join(names)}"}
    return {"tools": {tool: {"parameters": {"package": package}}}}


def _python_programs(folder: Path) -> list[str]:
    """Those that the project mentions, configures or has installed. Without a sign of any, all of them."""
    folders = [folder, *monorepos.python_packages(folder)]
    mentions = "\n".join(map(text_or_nothing, _matching(folders, _PYTHON_SETTINGS)))
    found = []
    for program in _TOOLS_BY_PROGRAM:
        signs = [f"{program}.*", f".{program}.*", f"*venv/bin/{program}", f"*venv/Scripts/{program}.exe"]
        if program == "pytest":
            signs += ["test*/*.py", "test_*.py"]
        if re.search(rf"\b{program}\b", mentions) or _matching(folders, tuple(signs)):
            found.append(program)
    return found or list(_TOOLS_BY_PROGRAM)


def _has_test_script(package: Path) -> bool:
    scripts = package_json.in_folder(package).scripts
    if node_tests.can_select(scripts):
        return True
    return "test" in scripts and "no test specified" not in scripts["test"]  # npm's placeholder.


def _matching(folders: list[Path], patterns: tuple[str, ...]) -> list[Path]:
    files: list[Path] = []
    for folder, pattern in product(folders, patterns):
        files += filter(Path.is_file, folder.glob(pattern))
    return files
