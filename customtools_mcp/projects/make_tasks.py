"""The targets of a Makefile as tasks. A variable set with ?= becomes a parameter of the targets that use it."""

import re
from pathlib import Path

from customtools_mcp.projects import makefile
from customtools_mcp.projects.makefile import Makefile
from customtools_mcp.projects.tasks import Task, Tasks, described_by_commands, plain_word

_TARGET_NAME = re.compile(r"\w[\w.:+/-]*")
_VARIABLE_NAME = re.compile(r"[A-Za-z_]\w{0,63}", re.ASCII)


def read_tasks(file: Path) -> Tasks:
    rules = makefile.read(file)
    tasks = Tasks("make")
    lead = [] if file == makefile.found_in(file.parent) else [f"--file={file.name}"]
    for name, target in rules.targets.items():
        if name.startswith((".", "_")) or "%" in name or name in ("FORCE", file.name):
            continue
        if _is_a_file(name, rules):
            tasks.skip(name, "files to build are not tasks")
        elif not _TARGET_NAME.fullmatch(name):
            tasks.skip(name, "such a name is only known once make has run the Makefile's code")
        else:
            description = target.comment or described_by_commands(f"make {name}", target.recipe)
            task = Task(name, description, "make", [*lead, name])
            if not target.prerequisites:
                task.commands = target.recipe
            _add_variables(task, rules)
            tasks.found.append(task)
    return tasks


def _is_a_file(name: str, rules: Makefile) -> bool:
    """Tell `out/report.txt`, which is written or made from files, from `db.prune`."""
    target = rules.targets[name]
    if name in rules.phony or target.is_in_the_help or not re.search(r"[./]", name):
        return False
    recipe = "\n".join(target.recipe)
    if not recipe or name in recipe or re.search(r"\$[({]?[@<^]", recipe):
        return True
    return not rules.targets.keys() >= set(target.prerequisites)


def _add_variables(task: Task, rules: Makefile) -> None:
    # A variable that starts a line, as $(PYTHON) does, is the person's setting and no input.
    arguments = "\n".join(line.partition(" ")[2] for line in rules.targets[task.name].recipe)
    for name in filter(_VARIABLE_NAME.fullmatch, rules.defaults):
        # As make's variable, or as the shell's: make exports what its command line sets.
        if re.search(rf"\$[({{]{name}[)}}]|\$\${name}\b", arguments):
            parameter = plain_word(rules.defaults[name])
            parameter.pop("default", None)  # The Makefile's own applies, or the environment's.
            parameter["description"] = f"By default {rules.defaults[name] or 'empty'}"
            task.parameters[name] = parameter
            task.args.append({"arg": name, "prefix": f"{name}="})
