"""From a task file of any kind to definitions."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from customtools_mcp.failures import Refusal
from customtools_mcp.projects import just_tasks, make_tasks, makefile, npm_tasks
from customtools_mcp.projects.tasks import FoundTasks


class Imported(NamedTuple):
    tools: dict[str, dict[str, Any]]
    notes: list[str]  # What was skipped and why, and what is unconfined.


def task_files_in(folder: Path) -> list[Path]:
    files = [just_tasks.found_in(folder), makefile.found_in(folder), folder / "package.json"]
    return [file for file in files if file and file.is_file()]


def import_tasks(file: Path, workspace: Path, just: str | None, toolkit_tools: Collection[str] = ()) -> Imported:
    """`just` is that program's path, if it is installed. No task repeats one of `toolkit_tools`."""
    file = file.parent.resolve() / file.name
    try:
        tasks = _read(file, just)
    except ValueError as error:
        raise Refusal(str(error)) from None
    tasks.skip_repeats_of(toolkit_tools)
    folder = file.parent
    if folder.is_relative_to(workspace):
        folder = folder.relative_to(workspace)
    tools, notes = tasks.definitions(folder.as_posix()), tasks.notes()
    unconfined = [name for name, tool in tools.items() if tool["sandbox"] != "inherit"]
    if unconfined:
        notes.append(f"Unconfined, and asking before each run: {', '.join(unconfined)}")
    return Imported(tools, notes)


def _read(file: Path, just: str | None) -> FoundTasks:
    name = file.name.lower()
    if name == "package.json":
        return npm_tasks.read_tasks(file)
    if name.endswith(("justfile", ".just")):
        return just_tasks.read_tasks(file, just)
    if "makefile" in name or name.endswith((".mk", ".make")):
        return make_tasks.read_tasks(file)
    raise ValueError(f"{file} is not named like a justfile, a Makefile or package.json")
