"""The scripts of a package.json as tasks. They take no value, since a package manager hands each to a shell."""

import re
from pathlib import Path

from customtools_mcp.projects import package_json
from customtools_mcp.projects.tasks import FoundTasks, Task, described_by_commands

_SCRIPT_NAME = re.compile(r"\w[\w:./@+ -]*")
_LIFECYCLE = re.compile(r"(?:pre|post)?(?:install|uninstall|prepare|version)|(?:pre|post)(?:pack|publish(?:Only)?)")


def read_tasks(file: Path) -> FoundTasks:
    package = package_json.read(file)
    manager = package_json.manager_of(file.resolve().parent)
    tasks = FoundTasks(manager)
    for name, command in package.scripts.items():
        around = re.fullmatch(r"(?:pre|post)(.+)", name)
        if _LIFECYCLE.fullmatch(name) or (around and around[1] in package.scripts):
            tasks.skip(name, f"run by {manager} itself, as a step of another command")
        elif not _SCRIPT_NAME.fullmatch(name):
            tasks.skip(name, f"{manager} could read such a name as something else")
        else:
            description = package.comments.get(name) or described_by_commands(f"{manager} run {name}", [command])
            # node_test runs the test script, whatever that holds.
            commands = [f"{manager} run test" if name == "test" else command]
            tasks.found.append(Task(name, description, manager, ["run", name], commands=commands))
    return tasks
