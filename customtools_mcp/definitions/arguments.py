"""A call's arguments, read and checked against the declared parameters."""

from collections.abc import Mapping

from customtools_mcp.definitions.diagnostics import suggest
from customtools_mcp.definitions.model import Parameter, Tool
from customtools_mcp.definitions.patterns import matches_whole
from customtools_mcp.definitions.values import Scalar, Value, brief, read_value
from customtools_mcp.failures import Code, Failure

RUN_IN_BACKGROUND = "run_in_background"
_MOST_UNKNOWN_NAMES = 20


def parameters_of(tool: Tool) -> Mapping[str, Parameter]:
    """The parameters that a client sees: the declared ones, and the one that `background` adds."""
    if tool.background is not True:
        return tool.parameters
    description = "Return a job id at once, with no timeout; read the job with job_output"
    return {**tool.parameters, RUN_IN_BACKGROUND: Parameter.model_construct(type="boolean", description=description)}


def read_arguments(
    parameters: Mapping[str, Parameter], arguments: Mapping[str, object]
) -> tuple[dict[str, Value], list[str]]:
    """The good values, defaults included, and what is wrong with the others."""
    unknown = [name for name in arguments if name not in parameters][:_MOST_UNKNOWN_NAMES]
    faults = [f"{brief(name)} is not a parameter. {suggest(name, parameters, 'parameters')}" for name in unknown]
    values: dict[str, Value] = {}
    for name, parameter in parameters.items():
        try:
            value = read_value(arguments.get(name), parameter.type, parameter.items)
            if value is not None:
                check_limits(parameter, value)
                values[name] = value
            elif parameter.default is not None:
                values[name] = parameter.default
            elif parameter.required:
                raise ValueError("is required")
        except ValueError as error:
            faults.append(f"`{name}` {error}")
    return values, faults


def refuse_if_any(faults: list[str]) -> None:
    if faults:
        raise Failure(Code.INVALID_ARGUMENT, "\n".join(dict.fromkeys(faults)))


def check_limits(parameter: Parameter, value: Value) -> None:
    if isinstance(value, dict):
        return None
    if not isinstance(value, list):
        return _check_scalar(parameter, value)
    _check_range(len(value), parameter.min_items, parameter.max_items, "have", " items")
    for number, item in enumerate(value, 1):
        try:
            _check_scalar(parameter, item)
        except ValueError as error:
            raise ValueError(f"item {number} {error}") from None
    return None


def _check_scalar(parameter: Parameter, value: Scalar) -> None:
    if parameter.enum and value not in parameter.enum:
        raise ValueError(f"must be one of {', '.join(map(brief, parameter.enum))}, not {brief(value)}")
    if not isinstance(value, str):
        return _check_range(value, parameter.min, parameter.max, "be", "")
    _check_range(len(value), parameter.min_length, parameter.max_length, "have", " characters")
    if parameter.pattern is not None and not matches_whole(parameter.pattern, value):
        meaning = f" ({parameter.description})" if parameter.description else ""
        raise ValueError(f"must match the pattern {parameter.pattern}{meaning}, and {brief(value)} does not")
    return None


def _check_range(amount: float, least: float | None, most: float | None, verb: str, unit: str) -> None:
    if least is not None and amount < least:
        raise ValueError(f"must {verb} at least {least}{unit}, not {amount}")
    if most is not None and amount > most:
        raise ValueError(f"must {verb} at most {most}{unit}, not {amount}")
