"""The one validator of a tool, for `check`, reloads, `add`, proposals and the page."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from pydantic import ValidationError

from customtools_mcp.definitions.diagnostics import Problem, nearest
from customtools_mcp.definitions.model import Tool
from customtools_mcp.definitions.rules import (
    commands,
    guards,
    habits,
    output_keys,
    parameters,
    pieces,
    structure,
    tools,
)
from customtools_mcp.definitions.slots import Slot, compile_slots
from customtools_mcp.definitions.tree import Map, Node

_PROGRAM_KEYS = {"mode", "executable", "interpreter", "script", "command"}
_BINDING_KEYS = {"parameters", "args"}
_STAND_INS = {"name": "unnamed", "description": "undescribed"}

_Rules = list[tuple[Callable[[Tool], Iterable[Problem]], set[str]]]

# Each rule comes with the keys that it reads. It is skipped if one of those is already at fault, so that a mistake
# gets one message and not a cascade. What these first rules find puts its key at fault too.
_FOUNDATIONS: _Rules = [
    (tools.paths_are_whole, set()),
    (tools.mode_has_its_keys, _PROGRAM_KEYS),
    (tools.folder_is_a_path, {"parameters"}),
    (parameters.schemas_are_valid, set()),
    (pieces.each_is_coherent, _BINDING_KEYS),
]
_RULES: _Rules = [
    (tools.name_is_free, set()),
    (tools.program_has_no_arguments, _PROGRAM_KEYS),
    (tools.job_is_coherent, set()),
    (tools.lock_is_coherent, set()),
    (output_keys.is_coherent, {"output"}),
    (output_keys.file_is_a_path, {"output", "parameters"}),
    (guards.confinement_is_coherent, {"sandbox", "network"}),
    (guards.credentials_have_one_source, set()),
    (guards.approval_is_coherent, {"approval", "parameters"}),
    (parameters.limits_fit_types, set()),
    (parameters.relations_can_hold, set()),
    (parameters.values_in_the_file_fit, {"parameters", "background"}),
    (habits.nothing_awaits_a_shell, _PROGRAM_KEYS),
]
_SLOT_RULES = [
    pieces.all_parameters_are_used,
    pieces.targets_are_distinct,
    pieces.defaults_can_be_passed,
    pieces.files_keep_their_shape,
    commands.values_stay_data,
]


class Verdict(NamedTuple):
    tool: Tool | None  # None if any problem is an error.
    slots: tuple[Slot, ...]  # Known once the pieces are sound, even if the tool is not.
    problems: list[Problem]
    salvaged: Tool | None = None  # The tool without its faulty keys: fit to be drawn, never to be run.


def judge(node: Node) -> Verdict:
    try:
        tool = Tool.model_validate(node)
    except ValidationError as error:
        problems = structure.explain(error, Tool, node)
        if not isinstance(node, Map):
            return Verdict(None, (), problems)
        faulty = {str(detail["loc"][0]) for detail in error.errors()}
        sound = {key: node[key] for key in node if key not in faulty}
        return _apply_rules(Tool.model_validate(_STAND_INS | sound), problems, faulty | _meant_by(faulty))
    return _apply_rules(tool, [], set())


def _meant_by(faulty: set[str]) -> set[str]:
    """The keys that the unknown ones may stand for."""
    meant = set()
    for unknown in faulty - Tool.attributes().keys():
        guess = nearest(unknown, Tool.attributes())
        meant |= {guess} if guess else _PROGRAM_KEYS | _BINDING_KEYS
    return meant


def _apply_rules(tool: Tool, problems: list[Problem], faulty: set[str]) -> Verdict:
    for rule, keys in _FOUNDATIONS:
        if faulty.isdisjoint(keys):
            for problem in rule(tool):
                problems.append(problem)
                if problem.severity == "error":
                    faulty.add(str(problem.path[0]))
    for rule, keys in _RULES:
        if faulty.isdisjoint(keys):
            problems += rule(tool)
    slots = () if faulty & _BINDING_KEYS else compile_slots(tool)
    if faulty.isdisjoint(_BINDING_KEYS | _PROGRAM_KEYS | {"cwd"}):
        for slot_rule in _SLOT_RULES:
            problems += slot_rule(tool, slots)
    is_valid = all(problem.severity != "error" for problem in problems)
    return Verdict(tool if is_valid else None, slots, problems, tool)
