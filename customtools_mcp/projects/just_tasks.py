"""The recipes of a justfile as tasks. `just --dump` parses the file, and evaluates nothing in it."""

import json
import re
import subprocess
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

from customtools_mcp.projects.tasks import Task, Tasks, described_by_commands, plain_word

NAMES = ("justfile", ".justfile")  # In any case.

Json = dict[str, Any]

_NAMES_A_PATH = re.compile(r"(?i)(?:.*[_-])?(?:file|path|dir|directory|folder)s?")


def found_in(folder: Path) -> Path | None:
    return next((file for file in sorted(folder.iterdir()) if file.name.lower() in NAMES), None)


def read_tasks(file: Path, just: str | None) -> Tasks:
    tasks = Tasks("just")
    for module in _modules(_dump(file, just)):
        for recipe in module["recipes"].values():
            if not recipe["private"]:
                tasks.found.append(_task_of(recipe, module, file))
    return tasks


def _dump(file: Path, just: str | None) -> Json:
    if just is None:
        raise ValueError(f"{file} is read by `just`, which is not on PATH")
    command = [just, "--justfile", str(file), "--unstable", "--dump", "--dump-format", "json"]
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise ValueError(f"just can't read {file}:\n{done.stderr.decode(errors='replace').strip()}")
    return dict(json.loads(done.stdout))


def _modules(module: Json) -> Iterator[Json]:
    yield module
    for inner in module.get("modules", {}).values():
        yield from _modules(inner)


def _task_of(recipe: Json, module: Json, file: Path) -> Task:
    name = str(recipe.get("namepath", recipe["name"]))
    commands = [_outline(line) for line in recipe["body"]]
    description = recipe["doc"] or described_by_commands(f"just {name}", commands)
    task = Task(name, description, "just", ["--justfile", file.name])
    if not recipe["dependencies"] and not recipe["parameters"]:
        task.commands = commands
    if _needs_confirming(recipe, module, set()):
        task.asks = True  # The server asks in just's place, which has no terminal.
        task.args.append("--yes")
    task.args.append(name)
    for parameter in recipe["parameters"]:
        _add_parameter(task, parameter, is_pasted=_is_pasted(parameter["name"], recipe))
    return task


def _outline(line: list[Any]) -> str:
    return "".join(part if isinstance(part, str) else "…" for part in line)


def _needs_confirming(recipe: Json, module: Json, seen: set[int]) -> bool:
    """Whether just would ask before this recipe, or before one that it depends on."""
    seen.add(id(recipe))
    for attribute in recipe["attributes"]:
        if attribute == "confirm" or (isinstance(attribute, dict) and "confirm" in attribute):
            return True
    # The dump gives `db::wipe` as `wipe`, so a recipe of that name in any inner module counts.
    for dependency, inner in product(recipe["dependencies"], _modules(module)):
        needed = inner["recipes"].get(dependency["recipe"].rpartition("::")[2])
        if needed and id(needed) not in seen and _needs_confirming(needed, inner, seen):
            return True
    return False


def _is_required(parameter: Json) -> bool:
    return parameter["default"] is None and parameter["kind"] != "star"


def _option_of(parameter: Json) -> str | None:
    if parameter.get("long"):
        return f"--{parameter['long']}"
    return f"-{parameter['short']}" if parameter.get("short") else None


def _add_parameter(task: Task, parameter: Json, *, is_pasted: bool) -> None:
    name, option = parameter["name"], _option_of(parameter)
    piece = {"arg": name}
    if option and parameter.get("value") is not None:
        declared, piece = {"type": "boolean"}, {"flag": name, "as": option}
    else:
        declared = _typed(parameter, is_pasted=is_pasted)
        if option:
            piece["option"] = option
    if parameter.get("help"):
        declared["description"] = parameter["help"]
    task.parameters[name] = declared
    task.args.append(piece)
    if parameter["kind"] != "singular":
        task.args[-1] = {**piece, "repeat": True}
    if not option:
        _keep_its_place(task, name)


def _typed(parameter: Json, *, is_pasted: bool) -> Json:
    default = parameter["default"] if isinstance(parameter["default"], str) else None
    declared = plain_word(default)
    if not is_pasted and declared["type"] == "string":
        # Not where it is pasted: a path is resolved through links, whose targets may have any name.
        declared = {"type": "path" if _NAMES_A_PATH.fullmatch(parameter["name"]) else "string"}
        if default and default[0].isalnum():
            declared["default"] = default
    if parameter["kind"] != "singular":
        declared.pop("default", None)
        declared = {**declared, "type": "array", "items": declared["type"]}
    if _is_required(parameter):
        declared["required"] = True
        if parameter["kind"] == "plus":
            declared["minItems"] = 1
    return declared


def _keep_its_place(task: Task, name: str) -> None:
    """A value can only be given along with the positional ones before it."""
    pieces = [piece for piece in task.args if isinstance(piece, dict)]
    positional = [piece["arg"] for piece in pieces if "arg" in piece and "option" not in piece]
    earlier = {each: task.parameters[each] for each in positional[:-1]}
    gaps = [each for each, declared in earlier.items() if not declared.keys() & {"required", "default"}]
    if gaps:
        task.parameters[name].pop("default", None)
        task.parameters[name]["requires"] = gaps


def _is_pasted(name: str, part: Any) -> bool:
    """Whether just itself uses the value anywhere. If not, the shell only has it as a variable."""
    if isinstance(part, dict):
        part = list(part.values())
    if not isinstance(part, list):
        return False
    return part == ["variable", name] or any(_is_pasted(name, each) for each in part)
