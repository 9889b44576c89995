"""The one validator of a tool, for `check`, reloads, `add`, proposals and the page."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from pydantic import ValidationError

from customtools_mcp.definitions.diagnostics import Problem, nearest
from customtools_mcp.definitions.model import Tool
from customtools_mcp.definitions.rules import commands, parameters, pieces, shape, tools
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
    (pieces.each_is_coherent, _BINDING_KEYS),
]
_RULES: _Rules = [
    (tools.name_is_free, set()),
    (tools.program_has_no_arguments, _PROGRAM_KEYS),
    (tools.output_is_coherent, {"output"}),
    (tools.confinement_is_coherent, {"sandbox"}),
    (parameters.limits_fit_types, set()),
    (parameters.examples_fit, {"parameters", "background"}),
]
_SLOT_RULES = [pieces.all_parameters_are_used, pieces.targets_are_distinct, commands.values_stay_data]


class Verdict(NamedTuple):
    tool: Tool | None  # None if any problem is an error.
    slots: tuple[Slot, ...]  # Known once the pieces are sound, even if the tool is not.
    problems: list[Problem]
    salvaged: Tool | None = None  # The tool without its faulty keys: fit to be drawn, never to be run.


def judge(node: Node) -> Verdict:
    problems: list[Problem] = []
    faulty: set[str] = set()
    try:
        tool = Tool.model_validate(node)
    except ValidationError as error:
        problems = shape.explain(error, Tool, node)
        if not isinstance(node, Map):
            return Verdict(None, (), problems)
        faulty = {str(detail["loc"][0]) for detail in error.errors()}
        tool = Tool.model_validate({**_STAND_INS, **{key: node[key] for key in node if key not in faulty}})
        for unknown in faulty - Tool.attributes().keys():
            meant = nearest(unknown, Tool.attributes())
            faulty |= {meant} if meant else _PROGRAM_KEYS | _BINDING_KEYS

    for rule, keys in _FOUNDATIONS:
        for problem in rule(tool) if not faulty & keys else ():
            problems.append(problem)
            if problem.severity == "error":
                faulty.add(str(problem.path[0]))
    problems += [problem for rule, keys in _RULES if not faulty & keys for problem in rule(tool)]
    slots = () if faulty & _BINDING_KEYS else compile_slots(tool)
    if not faulty & (_BINDING_KEYS | _PROGRAM_KEYS):
        problems += [problem for slot_rule in _SLOT_RULES for problem in slot_rule(tool, slots)]
    return Verdict(None if _any_error(problems) else tool, slots, problems, tool)


def _any_error(problems: list[Problem]) -> bool:
    return any(problem.severity == "error" for problem in problems)
