"""A project's tasks as ordinary definitions."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from customtools_mcp.projects.overlap import repeats_a_tool

# No shell, and no make, reads anything in such a word, and as a path it can't leave the folder.
PLAIN_WORD = r"[A-Za-z0-9_][A-Za-z0-9_.:+-]*(?:/[A-Za-z0-9_][A-Za-z0-9_.:+-]*)*"
PLAIN_WORD_HINT = "one word of letters, digits and _.:+-/"

_KEEPS_RUNNING = {"dev", "serve", "server", "start", "watch", "preview", "storybook"}
_SHIPS = {"deploy", "publish", "release", "upload", "push"}
_HARD_TO_UNDO = {"destroy", "drop", "reset", "clean"}
_LONGEST_NAME = 41
_LONGEST_DESCRIPTION = 200
_TOOLKITS_OWN = {"npm_run", "npm_scripts", "make_targets"}


@dataclass
class Task:
    name: str  # As the task runner knows it.
    description: str
    executable: str
    args: list[Any]
    parameters: dict[str, dict[str, Any]] = field(default_factory=dict)
    asks: bool = False
    commands: list[str] = field(default_factory=list)  # All that it runs, if that is known.


@dataclass
class FoundTasks:
    """What one file gave."""

    prefix: str
    found: list[Task] = field(default_factory=list)
    skipped: dict[str, list[str]] = field(default_factory=dict)  # By reason.

    def skip(self, what: str, reason: str) -> None:
        self.skipped.setdefault(reason, []).append(what)

    def skip_repeats_of(self, tools: Collection[str]) -> None:
        for task in list(self.found):
            if repeats_a_tool(task.name, task.commands, tools):
                self.found.remove(task)
                self.skip(task.name, "a toolkit's tool runs the same")

    def notes(self) -> list[str]:
        return [f"Skipped {', '.join(names)}: {reason}" for reason, names in self.skipped.items()]

    def definitions(self, cwd: str) -> dict[str, dict[str, Any]]:
        tools: dict[str, dict[str, Any]] = {}
        # A monorepo's packages all have a `test`.
        is_package = cwd != "." and not os.path.isabs(cwd)
        place = _words(cwd.rpartition("/")[2]) if is_package else []
        for task in self.found:
            words = _words(task.name)
            name = _free_name("_".join([self.prefix, *place, *words]), {*tools, *_TOOLKITS_OWN})
            tools[name] = _definition(name, task, set(words), cwd)
        return tools


def described_by_commands(invocation: str, commands: list[str]) -> str:
    """For a task that has no comment."""
    shown = "; ".join(
        line.lstrip("@-+ ") for line in commands if line.strip() and not line.lstrip("@ ").startswith("#")
    )
    return f"Run `{invocation}`: {shown}" if shown else f"Run `{invocation}`."


def plain_word(default: str | None = None) -> dict[str, Any]:
    """A parameter that is safe to paste into a shell command."""
    if default is not None and re.fullmatch(r"0|[1-9][0-9]{0,14}", default):
        return {"type": "integer", "min": 0, "default": int(default)}
    if default in ("true", "false"):
        return {"type": "boolean", "default": default == "true"}
    parameter = {"type": "string", "pattern": PLAIN_WORD, "patternHint": PLAIN_WORD_HINT}
    if default is not None and re.fullmatch(PLAIN_WORD, default):
        parameter["default"] = default
    return parameter


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", name.lower()) or ["task"]


def _free_name(wanted: str, taken: set[str]) -> str:
    name, number = wanted[:_LONGEST_NAME], 1
    while name in taken:
        number += 1
        ending = f"_{number}"
        name = wanted[: _LONGEST_NAME - len(ending)] + ending
    return name


def _definition(name: str, task: Task, words: set[str], cwd: str) -> dict[str, Any]:
    description = " ".join(task.description.split())
    if len(description) > _LONGEST_DESCRIPTION:
        description = description[:_LONGEST_DESCRIPTION] + "…"
    tool: dict[str, Any] = {"name": name, "description": description, "executable": task.executable}
    if task.parameters:
        tool["parameters"] = task.parameters
    tool["args"] = task.args
    if cwd != ".":
        tool["cwd"] = cwd
    tool["sandbox"] = "inherit"
    # In `build-release` and `test:upload`, the word only says what is built or tested.
    if words & _SHIPS and not words & {"build", "test"}:
        tool["sandbox"] = "danger-full-access"  # It needs the person's keys and hosts.
        tool["approval"] = "always"
        tool["approvalPreview"] = ["bundled:uncommitted"]
    elif task.asks or words & _HARD_TO_UNDO:
        tool["approval"] = "always"
    if words & _KEEPS_RUNNING:
        tool["background"] = True
    # Some clients give up on a call after a minute.
    return tool | {"output": {"parse": "terminal"}, "timeoutMs": 600_000, "detachAfterMs": 50_000}
