"""What an edit means for a tool that is in service."""

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.guard_keys import GuardValue, guards_in, guards_of
from customtools_mcp.definitions.model import Parameter, Tool
from customtools_mcp.definitions.tree import Map, Node

_PROSE_AND_DEFAULT = ("description", "pattern_hint", "default")
_LOWER_BOUNDS = ("min", "min_length", "min_items")
_UPPER_BOUNDS = ("max", "max_length", "max_items")
_DEMANDS = ("required", "must_exist", "must_not_exist", "kind", "pattern", "not_pattern", "json_schema")


def is_breaking(old: Definition, new: Definition | None) -> bool:
    """Whether calls that were made against `old` must not go on."""
    if new is None:
        return True
    if new.tool is old.tool:
        return False
    return _contract(old.tool) != _contract(new.tool) or not _takes_every_call(new.tool, old.tool)


def _contract(tool: Tool) -> object:
    # Whether a parameter's guard key breaks a call is for `_takes_every_call` to say.
    guards = [guard for guard in _deciding(guards_of(tool)) if guard.path[0] != "parameters"]
    return vars(tool.output), guards, tool.interactive


def _takes_every_call(new: Tool, old: Tool) -> bool:
    has_paths = any(parameter.scalar_type == "path" for parameter in old.parameters.values())
    if (has_paths and new.cwd != old.cwd) or not old.parameters.keys() <= new.parameters.keys():
        return False
    for name, parameter in new.parameters.items():
        if name in old.parameters:
            if not _is_as_loose(parameter, old.parameters[name]):
                return False
        elif parameter.required and parameter.default is None:
            return False
    return True


def _is_as_loose(new: Parameter, old: Parameter) -> bool:
    for key, was in vars(old).items():
        now = getattr(new, key)
        if now == was or key in _PROSE_AND_DEFAULT:
            is_looser = True
        elif key in _LOWER_BOUNDS:
            is_looser = now is None or (was is not None and now < was)
        elif key in _UPPER_BOUNDS:
            is_looser = now is None or (was is not None and now > was)
        elif key == "enum":
            is_looser = not now or (bool(was) and all(value in now for value in was))
        elif key == "roots":
            is_looser = set(was) <= set(now)
        elif key in ("requires", "conflicts"):
            is_looser = set(now) <= set(was)
        else:
            is_looser = key in _DEMANDS and not now
        if not is_looser:
            return False
    return True


def drops_a_guard(old: Definition, new: Definition) -> bool:
    """Whether a guard key is simply gone, as it would be from a file that is cut short."""
    if new.tool is old.tool:
        return False
    written = {guard.path for guard in guards_of(new.shell or new.tool)}
    return any(guard.path not in written for guard in _deciding(guards_of(old.shell or old.tool)))


def changes_a_guard(last_good: Definition, invalid: Node) -> bool:
    """Whether an invalid edit also changes a guard key, so that the last good version must not run."""
    if not isinstance(invalid, Map):
        return False
    written = last_good.shell or last_good.tool
    return _deciding(guards_in(type(written), invalid)) != _deciding(guards_of(written))


def _deciding(guards: list[GuardValue]) -> list[GuardValue]:
    return [guard for guard in guards if not guard.is_redundant]
