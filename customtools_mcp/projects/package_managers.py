"""The commands with which a folder's package managers add a dependency."""

from pathlib import Path

from customtools_mcp.projects import package_json

_PYTHON_MANAGERS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm"}
_DEV_OPTIONS = {"npm": "--save-dev", "pnpm": "--save-dev", "poetry": "--group=dev"}


def managers_in(folder: Path) -> dict[str, str]:
    """Return each language's manager. In a monorepo its lock file lies in a folder above."""
    managers = {}
    if (folder / "pyproject.toml").is_file():
        for place in (*reversed(folder.parents), folder):
            for lock_file, manager in _PYTHON_MANAGERS.items():
                if (place / lock_file).is_file():
                    managers["python"] = manager
    if (folder / "package.json").is_file():
        managers["node"] = package_json.manager_of(folder)
    return managers


def add_arguments(manager: str, folder: Path, *, is_for_development: bool) -> list[str]:
    arguments = ["add"]
    if is_for_development:
        arguments.append(_DEV_OPTIONS.get(manager, "--dev"))
    if manager == "pnpm" and (folder / "pnpm-workspace.yaml").is_file():
        arguments.append("--workspace-root")
    return arguments
