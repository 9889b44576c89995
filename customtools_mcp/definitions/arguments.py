"""A call's arguments, read and checked against the declared parameters."""

import os
from collections.abc import Iterator, Mapping

from customtools_mcp.definitions import json_schema
from customtools_mcp.definitions.diagnostics import suggest
from customtools_mcp.definitions.model import Parameter, Tool
from customtools_mcp.definitions.patterns import found_in, matches_whole
from customtools_mcp.definitions.values import Scalar, Value, brief, read_value
from customtools_mcp.failures import Code, Failure

RUN_IN_BACKGROUND = "run_in_background"

# What clients add to a call by themselves. Any other unknown name is refused: it may be a `dry_run`.
_ADDED_BY_CLIENTS = {
    "wait_for_previous",  # Gemini CLI
    "toolCallId",  # n8n
    "task_progress",  # Cline
    "random_string",  # Cursor, for a tool without parameters
}
# n8n also passes on the fields of its workflow. Without its `toolCallId`, these could be the model's.
_ADDED_BY_N8N = {"tool", "sessionId", "action", "chatInput"}
_MOST_UNKNOWN_NAMES = 20


def parameters_of(tool: Tool) -> Mapping[str, Parameter]:
    """The parameters that a client sees: the declared ones, and the one that `background` adds."""
    if tool.background is not True:
        return tool.parameters
    description = "Return a job id at once, with no timeout; read the job with job_output"
    switch = Parameter.model_construct(type="boolean", description=description)
    return {**tool.parameters, RUN_IN_BACKGROUND: switch}


def read_arguments(
    parameters: Mapping[str, Parameter], arguments: Mapping[str, object]
) -> tuple[dict[str, Value], list[str]]:
    """The good values, defaults included, and what is wrong with the others."""
    faults = [] if arguments.keys() <= parameters.keys() else _unknown_names(parameters, arguments)
    values: dict[str, Value] = {}
    are_related = False
    for name, parameter in parameters.items():
        try:
            value = _read(parameter, arguments.get(name))
        except ValueError as error:
            faults.append(f"`{name}` {error}")
            continue
        if value is not None:
            values[name] = value
            if parameter.requires or parameter.conflicts:
                are_related = True
    if faults or not are_related:
        return values, faults

    faults = list(_broken_relations(parameters, values))
    blanks = [name for name in values if arguments.get(name) == "" and not parameters[name].required]
    if faults and blanks:
        return read_arguments(parameters, {**arguments, **dict.fromkeys(blanks)})
    return values, faults


def refuse_if_any(faults: list[str]) -> None:
    if faults:
        raise Failure(Code.INVALID_ARGUMENT, "\n".join(dict.fromkeys(faults)))


def _unknown_names(parameters: Mapping[str, Parameter], arguments: Mapping[str, object]) -> list[str]:
    known = parameters.keys() | _ADDED_BY_CLIENTS
    if "toolCallId" in arguments:
        known |= _ADDED_BY_N8N
    unknown = [name for name in arguments if name not in known]
    return [
        f"{brief(name)} is not a parameter. {suggest(name, parameters, 'parameters')}"
        for name in unknown[:_MOST_UNKNOWN_NAMES]
    ]


def _read(parameter: Parameter, argument: object) -> Value | None:
    value = read_value(argument, parameter.type, parameter.items)
    if value is not None:
        try:
            check_limits(parameter, value)
            return value
        except ValueError:
            # Models write "" for what they mean to leave out.
            if value != "" or parameter.must_be_given:
                raise
    if parameter.must_be_given:
        raise ValueError("is required")
    default: Value | None = parameter.default
    return default


def _broken_relations(parameters: Mapping[str, Parameter], values: Mapping[str, Value]) -> Iterator[str]:
    present = [name for name, value in values.items() if value is not False and value != []]
    chosen = [name for name in present if values[name] != parameters[name].default]
    for name in chosen:
        for other in parameters[name].requires:
            if other not in present or values[other] == "":
                yield f"`{name}` must be given with `{other}`"
        for other in parameters[name].conflicts:
            if other in chosen:
                yield "`{}` and `{}` must not be given together".format(*sorted([name, other]))


def check_limits(parameter: Parameter, value: Value) -> None:
    """A ValueError says which limit the value breaks."""
    if isinstance(value, list):
        _check_items(parameter, value)
    elif not isinstance(value, dict):
        _check_scalar(parameter, value)
    elif parameter.json_schema is not None:
        mismatch = json_schema.mismatch(parameter.json_schema, value)
        if mismatch:
            raise ValueError(f"breaks its schema {mismatch}")


def check_not_pattern(parameter: Parameter, value: str) -> None:
    if parameter.not_pattern is not None and found_in(parameter.not_pattern, value):
        rule = f"must not contain a match of {parameter.not_pattern}, and {brief(value)} does"
        raise ValueError(_in_words(parameter, value) or rule)


def check_extension(parameter: Parameter, value: str, target: str) -> None:
    """A ValueError says that `target`, where the path leads, is a file of another kind."""
    endings = tuple("." + each.lstrip("*.") for each in parameter.extensions)
    if endings and not target.endswith(endings) and not os.path.isdir(target):
        kinds = " or ".join(endings)
        raise ValueError(f"must be a folder or a {kinds} file, and {brief(value)} is not")


def _check_items(parameter: Parameter, items: list[Scalar]) -> None:
    _check_range(len(items), parameter.min_items, parameter.max_items, "have", " items")
    for number, item in enumerate(items, 1):
        try:
            _check_scalar(parameter, item)
        except ValueError as error:
            raise ValueError(f"item {number} {error}") from None


def _check_scalar(parameter: Parameter, value: Scalar) -> None:
    if parameter.enum and value not in parameter.enum:
        choices = ", ".join(map(brief, parameter.enum))
        raise ValueError(f"must be one of {choices}, not {brief(value)}")
    if not isinstance(value, str):
        _check_range(value, parameter.min, parameter.max, "be", "")
        return
    _check_range(len(value), parameter.min_length, parameter.max_length, "have", " characters")
    if parameter.pattern is not None and not matches_whole(parameter.pattern, value):
        meaning = f" ({parameter.description})" if parameter.description else ""
        rule = f"must match the pattern {parameter.pattern}{meaning}, and {brief(value)} does not"
        raise ValueError(_in_words(parameter, value) or rule)
    check_not_pattern(parameter, value)


def _in_words(parameter: Parameter, value: str) -> str | None:
    return parameter.pattern_hint and f"can't be {brief(value)}: {parameter.pattern_hint}"


def _check_range(amount: float, least: float | None, most: float | None, verb: str, unit: str) -> None:
    if least is not None and amount < least:
        raise ValueError(f"must {verb} at least {least}{unit}, not {amount}")
    if most is not None and amount > most:
        raise ValueError(f"must {verb} at most {most}{unit}, not {amount}")
