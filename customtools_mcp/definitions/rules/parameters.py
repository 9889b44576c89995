"""Rules on parameters, and on the values that the file itself gives for them."""

from collections.abc import Iterator

from customtools_mcp.definitions import json_schema
from customtools_mcp.definitions.arguments import RUN_IN_BACKGROUND, check_limits, parameters_of, read_arguments
from customtools_mcp.definitions.diagnostics import Problem
from customtools_mcp.definitions.model import Parameter, Tool
from customtools_mcp.definitions.rules.findings import KEEP_ONE, conflict, unknown_parameter
from customtools_mcp.definitions.tree import KeyPath
from customtools_mcp.failures import Code

# The keys that only some types have.
TYPES_WITH_KEY = {
    **dict.fromkeys(["pattern", "notPattern", "patternHint", "minLength", "maxLength"], ("string", "path")),
    **dict.fromkeys(["min", "max"], ("integer", "number")),
    **dict.fromkeys(["items", "minItems", "maxItems"], ("array",)),
    **dict.fromkeys(["roots", "mustExist", "mustNotExist", "createParents", "kind", "absolute"], ("path",)),
    "extensions": ("path",),
    "schema": ("object",),
}
_RANGES = (("min", "max"), ("minLength", "maxLength"), ("minItems", "maxItems"))


def schemas_are_valid(tool: Tool) -> Iterator[Problem]:
    for name, parameter in tool.parameters.items():
        if parameter.json_schema is None:
            continue
        fault = json_schema.fault_in(parameter.json_schema)
        if not fault and "object" not in parameter.json_schema.get("type", "object"):
            fault = "no object satisfies it"
        if fault:
            hint = "Write a self-contained JSON Schema for an object."
            yield Problem("INVALID_SCHEMA", ("parameters", name, "schema"), fault, hint)


def limits_fit_types(tool: Tool) -> Iterator[Problem]:
    for name, parameter in tool.parameters.items():
        path = ("parameters", name)
        yield from _limits_fit(parameter, path)
        if name == RUN_IN_BACKGROUND and tool.background is True:
            yield conflict(path, "`background` adds a parameter of this name", "Rename the parameter.")
        if parameter.create_parents and (tool.read_only or tool.sandbox == "read-only"):
            yield conflict((*path, "createParents"), "a read-only tool makes no folders")


def _limits_fit(parameter: Parameter, path: KeyPath) -> Iterator[Problem]:
    given = parameter.departures()
    for key in given:
        types = TYPES_WITH_KEY.get(key)
        if types and parameter.type not in types and parameter.scalar_type not in types:
            yield conflict((*path, key), f"`{key}` is for a parameter of type {' or '.join(types)}")
    for low, high in _RANGES:
        if low in given and high in given and given[low] > given[high]:
            yield conflict((*path, low), f"`{low}` is above `{high}`", "No value could pass. Correct one of them.")
    if parameter.must_exist and parameter.must_not_exist:
        yield conflict((*path, "mustNotExist"), "`mustExist` and `mustNotExist` exclude each other", KEEP_ONE)
    if parameter.pattern_hint and parameter.pattern is None and parameter.not_pattern is None:
        yield conflict((*path, "patternHint"), "`patternHint` explains a `pattern` or a `notPattern`")


def relations_can_hold(tool: Tool) -> Iterator[Problem]:
    for name, parameter in tool.parameters.items():
        for key, others in (("requires", parameter.requires), ("conflicts", parameter.conflicts)):
            for index, other in enumerate(others):
                path = ("parameters", name, key, index)
                if other not in tool.parameters:
                    yield unknown_parameter(path, other, tool)
                elif other == name:
                    yield conflict(path, f"`{name}` names itself", "Name another parameter.")
                elif key == "conflicts":
                    yield from _can_be_apart(name, other, path, tool)


def _can_be_apart(name: str, other: str, path: KeyPath, tool: Tool) -> Iterator[Problem]:
    for one, another in ((name, other), (other, name)):
        if tool.parameters[another].must_be_given or another in tool.parameters[one].requires:
            yield conflict(path, f"`{another}` is required, so `{one}` could never be given")
            return


def values_in_the_file_fit(tool: Tool) -> Iterator[Problem]:
    for name, parameter in tool.parameters.items():
        try:
            if parameter.default is not None:
                check_limits(parameter, parameter.default)
        except ValueError as error:
            hint = "A default must pass its parameter's own limits."
            yield Problem("INVALID_DEFAULT", ("parameters", name, "default"), str(error), hint)
    for index, example in enumerate(tool.examples):
        if example.expect and example.expect.code is Code.INVALID_ARGUMENT:
            continue
        _, faults = read_arguments(parameters_of(tool), example.args)
        for fault in faults:
            hint = "Correct the example, or have it expect `code: INVALID_ARGUMENT`."
            yield Problem("INVALID_EXAMPLE", ("examples", index, "args"), fault, hint)
