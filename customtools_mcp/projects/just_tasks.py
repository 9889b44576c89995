"""The recipes of a justfile as tasks. `just --dump` parses the file, and evaluates nothing in it."""

import json
import re
import subprocess
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, Literal

from customtools_mcp.definitions.variables import loads_code
from customtools_mcp.projects.interpolation import VALUE, is_only_an_argument, names_code
from customtools_mcp.projects.tasks import FoundTasks, Task, described_by_commands, plain_word

NAMES = ("justfile", ".justfile")  # In any case.

Json = dict[str, Any]
# How a recipe treats a value: it runs it, pastes it into its commands, or only hands it on.
Use = Literal["code", "pasted", "data"]

_POSIX_SHELL = re.compile(r"\b(?:ba|z|da|k)?sh\b")
_WRAPPERS = ("run", "exec", "watch", "shell", "sh")  # Given any words, such a recipe runs them as a command.
_NAMES_A_PATH = re.compile(r"(?i)(?:.*[_-])?(?:file|path|dir|directory|folder)s?")


def found_in(folder: Path) -> Path | None:
    return next((file for file in sorted(folder.iterdir()) if file.name.lower() in NAMES), None)


def read_tasks(file: Path, just: str | None) -> FoundTasks:
    tasks = FoundTasks("just")
    for module in _modules(_dump(file, just)):
        for recipe in module["recipes"].values():
            if not recipe["private"]:
                _add_recipe(tasks, recipe, module, file)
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


def _add_recipe(tasks: FoundTasks, recipe: Json, module: Json, file: Path) -> None:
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
    notes = []
    after_a_gap = False  # Once one positional value is left out, a later one would take its place.
    for place, parameter in enumerate(recipe["parameters"]):
        is_positional = _option_of(parameter) is None
        use = _use_of(place, recipe, module)
        if use != "code" and not (after_a_gap and is_positional):
            _add_parameter(task, parameter, use)
        elif _is_required(parameter):
            tasks.skip(name, f"the value of `{parameter['name']}` could become code, or pick the program")
            return
        else:
            after_a_gap = after_a_gap or is_positional
            reason = "a value could become code there" if use == "code" else "an earlier parameter was skipped"
            notes.append((f"`{parameter['name']}` of {name}", f"{reason}, so the default stays"))
    for note in notes:
        tasks.skip(*note)
    tasks.found.append(task)


def _outline(line: list[Any]) -> str:
    return "".join(part if isinstance(part, str) else "…" for part in line)


def _attribute(recipe: Json, name: str) -> Any:
    for attribute in recipe["attributes"]:
        if attribute == name:
            return {}
        if isinstance(attribute, dict) and name in attribute:
            return attribute[name] or {}
    return None


def _needs_confirming(recipe: Json, module: Json, seen: set[int]) -> bool:
    """Whether just would ask before this recipe, or before one that it depends on."""
    seen.add(id(recipe))
    if _attribute(recipe, "confirm") is not None:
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


def _add_parameter(task: Task, parameter: Json, use: Use) -> None:
    name, option = parameter["name"], _option_of(parameter)
    piece = {"arg": name}
    if option and parameter.get("value") is not None:
        declared, piece = {"type": "boolean"}, {"flag": name, "as": option}
    else:
        declared = _typed(parameter, use)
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


def _typed(parameter: Json, use: Use) -> Json:
    default = parameter["default"] if isinstance(parameter["default"], str) else None
    declared = plain_word(default)
    if use == "data" and declared["type"] == "string":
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


def _use_of(place: int, recipe: Json, module: Json) -> Use:
    parameter = recipe["parameters"][place]
    name = parameter["name"]
    is_exported = parameter["export"] or module["settings"]["export"]
    in_a_default = any(_mentions(other["default"], name) for other in recipe["parameters"])
    if parameter["kind"] != "singular" and recipe["name"] in _WRAPPERS:
        return "code"
    if names_code(name) or (is_exported and loads_code(name)) or in_a_default:
        return "code"
    uses = {_use_in_body(place, recipe, module), *_uses_in_dependencies(name, recipe, module)}
    return "code" if "code" in uses else "pasted" if "pasted" in uses else "data"


def _uses_in_dependencies(name: str, recipe: Json, module: Json) -> Iterator[Use]:
    for dependency in recipe["dependencies"]:
        called = module["recipes"].get(dependency["recipe"])
        for place, argument in enumerate(dependency["arguments"]):
            if argument == ["variable", name] and called and called["parameters"]:
                yield _use_of(min(place, len(called["parameters"]) - 1), called, module)
            elif _mentions(argument, name):
                yield "code"


def _use_in_body(place: int, recipe: Json, module: Json) -> Use:
    name = recipe["parameters"][place]["name"]
    body = "\n".join("".join(_spelled(part, name) for part in line) for line in recipe["body"])
    is_pasted = VALUE in body
    if not _is_for_a_posix_shell(recipe, module, body):
        return "code" if is_pasted else "data"
    # The shell may also have the value as a variable, or as a positional argument.
    variable = rf"(?:{name}\b|{place + 1}|[@*])"
    body = re.sub(rf"\$\{{{variable}[^}}]*\}}|\${variable}", VALUE, body)
    if not is_only_an_argument(body):
        return "code"
    # Unquoted, a variable is split into words, and the second could be an option.
    is_unquoted = VALUE in re.sub(r'"[^"\n]*"', "", body)
    return "pasted" if is_pasted or is_unquoted else "data"


def _spelled(part: Any, name: str) -> str:
    """A part of a recipe's line: text, or an interpolation."""
    if isinstance(part, str):
        return part
    if not _mentions(part, name):
        return "$OTHER"
    if part in ([["variable", name]], [["call", "quote", ["variable", name]]]):
        return VALUE
    return f"; eval {VALUE}"  # An expression may do anything with it, such as calling shell().


def _mentions(expression: Any, name: str) -> bool:
    if not isinstance(expression, list):
        return False
    return expression == ["variable", name] or any(_mentions(each, name) for each in expression)


def _is_for_a_posix_shell(recipe: Json, module: Json, body: str) -> bool:
    script = _attribute(recipe, "script")
    settings = module["settings"]
    if script is not None:
        return bool(_POSIX_SHELL.search(script.get("command", "")))
    if recipe["shebang"]:
        return bool(_POSIX_SHELL.search(body.partition("\n")[0]))
    return settings["shell"] is None or bool(_POSIX_SHELL.search(settings["shell"]["command"]))
