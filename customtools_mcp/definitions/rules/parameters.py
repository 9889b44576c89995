"""Rules on parameters, and on the values that the file itself gives for them."""

from collections.abc import Iterator

from customtools_mcp.definitions.arguments import RUN_IN_BACKGROUND, check_limits, parameters_of, read_arguments
from customtools_mcp.definitions.diagnostics import Problem
from customtools_mcp.definitions.model import Parameter, Tool
from customtools_mcp.definitions.rules.tools import conflict
from customtools_mcp.failures import Code

# The keys that only some types have.
TYPES_WITH_KEY = {
    **dict.fromkeys(["pattern", "minLength", "maxLength"], ("string", "path")),
    **dict.fromkeys(["min", "max"], ("integer", "number")),
    **dict.fromkeys(["items", "minItems", "maxItems"], ("array",)),
    **dict.fromkeys(["roots", "mustExist", "kind", "absolute"], ("path",)),
}


def limits_fit_types(tool: Tool) -> Iterator[Problem]:
    for name, parameter in tool.parameters.items():
        path, given = ("parameters", name), parameter.departures()
        for key in given:
            if (types := TYPES_WITH_KEY.get(key)) and not {parameter.type, parameter.scalar_type} & set(types):
                yield conflict((*path, key), f"`{key}` is for a parameter of type {' or '.join(types)}")
        for low, high in (("min", "max"), ("minLength", "maxLength"), ("minItems", "maxItems")):
            if low in given and high in given and given[low] > given[high]:
                yield conflict((*path, low), f"`{low}` is above `{high}`", "No value could pass. Correct one of them.")
        if name == RUN_IN_BACKGROUND and tool.background is True:
            yield conflict(path, "`background` adds a parameter of this name", "Rename the parameter.")
        yield from _default_fits(name, parameter)


def _default_fits(name: str, parameter: Parameter) -> Iterator[Problem]:
    try:
        if parameter.default is not None:
            check_limits(parameter, parameter.default)
    except ValueError as error:
        hint = "A default must pass its parameter's own limits."
        yield Problem("INVALID_DEFAULT", ("parameters", name, "default"), str(error), hint)


def examples_fit(tool: Tool) -> Iterator[Problem]:
    for index, example in enumerate(tool.examples):
        if not (example.expect and example.expect.code is Code.INVALID_ARGUMENT):
            for fault in read_arguments(parameters_of(tool), example.args)[1]:
                hint = "Correct the example, or have it expect `code: INVALID_ARGUMENT`."
                yield Problem("INVALID_EXAMPLE", ("examples", index, "args"), fault, hint)
