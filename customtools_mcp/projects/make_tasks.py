"""The targets of a Makefile as tasks. A variable set with ?= becomes a parameter of the targets that use it."""

import re
from pathlib import Path

from customtools_mcp.definitions.variables import loads_code
from customtools_mcp.projects import makefile
from customtools_mcp.projects.interpolation import VALUE, is_only_an_argument, names_code
from customtools_mcp.projects.makefile import Makefile
from customtools_mcp.projects.tasks import FoundTasks, Task, described_by_commands, plain_word

_TARGET_NAME = re.compile(r"\w[\w.:+/-]*")
_ANOTHER_SHELL = re.compile(r"\s*(?:export\s+)?SHELL\b(?!.*\b(?:ba|z|da)?sh\b)")
_VARIABLE_NAME = re.compile(r"[A-Za-z_]\w{0,63}", re.ASCII)


def read_tasks(file: Path) -> FoundTasks:
    rules = makefile.read(file)
    tasks = FoundTasks("make")
    settable = _settable_variables(rules, tasks)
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
            _add_variables(task, settable, rules)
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


def _settable_variables(rules: Makefile, tasks: FoundTasks) -> list[str]:
    settable = []
    recipes = "\n".join(line for target in rules.targets.values() for line in target.recipe)
    for name in filter(_VARIABLE_NAME.fullmatch, rules.defaults):
        if not _reference(name).search(recipes):
            continue
        if _stays_data(name, recipes, rules):
            settable.append(name)
        else:
            tasks.skip(f"$({name})", "a value could become code there, so the default stays")
    return settable


def _stays_data(name: str, recipes: str, rules: Makefile) -> bool:
    if loads_code(name) or names_code(name) or not rules.is_whole:
        return False
    if any(map(_ANOTHER_SHELL.match, rules.other_lines)):
        return False
    mention = re.compile(rf"\$[({{]{name}\b")
    if any(mention.search(line) for line in rules.other_lines):  # It flows on, into a name or another variable.
        return False
    commands = _reference(name).sub(VALUE, recipes)
    commands = re.sub(r"\$[({]\w+[)}]", "$OTHER", commands)
    in_a_function = re.search(rf"\$[({{].*{VALUE}", commands)
    return not in_a_function and not mention.search(commands) and is_only_an_argument(commands)


def _reference(name: str) -> re.Pattern[str]:
    """As make's variable, or as the shell's: make exports what its command line sets."""
    return re.compile(rf"\$?\$[({{]{name}[)}}]|\$\${name}\b")


def _add_variables(task: Task, settable: list[str], rules: Makefile) -> None:
    recipe = "\n".join(rules.targets[task.name].recipe)
    for name in settable:
        if _reference(name).search(recipe):
            parameter = plain_word(rules.defaults[name])
            parameter.pop("default", None)  # The Makefile's own applies, or the environment's.
            parameter["description"] = f"By default {rules.defaults[name] or 'empty'}"
            task.parameters[name] = parameter
            task.args.append({"arg": name, "prefix": f"{name}="})
