"""What an edit means for a tool that is in service."""

from pydantic import ValidationError

from customtools_mcp.definitions.diagnostics import nearest
from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.guard_keys import GuardValue, guards_in, guards_of
from customtools_mcp.definitions.model import Parameter, Tool
from customtools_mcp.definitions.tree import Map, Node, child, is_null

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


# The keys that guard a tool, each at its tightest.
_GUARDS = {
    "enabled": False,
    "approval": "always",
    "sandbox": "read-only",
    "network": False,
    "writableRoots": (),
    "reveal": (),
    "hide": ("/",),
}
_OPENINGS = ("writableRoots", "reveal")  # Lists that allow more as they grow.
_SANDBOXES = ("read-only", "inherit", "workspace-write", "workspace-write-partial", "danger-full-access")


def tightens(last_good: Tool, invalid: Node) -> bool:
    """Whether an invalid edit also tries to disable or restrict the tool, so that its last good version is too loose.

    A guard whose key is misspelt still counts, and one whose value is unreadable counts as the tightest.
    """
    if not isinstance(invalid, Map):
        return False
    for written, value in invalid.items():
        key = written if written in Tool.attributes() else nearest(written, Tool.attributes())
        if key in _GUARDS and not is_null(value) and _is_tighter(last_good, key, value):
            return True
    for name, parameter in last_good.parameters.items():
        roots = child(child(child(invalid, "parameters"), name), "roots")
        if isinstance(roots, list) and any(root not in roots for root in parameter.roots):
            return True
    return False


def _is_tighter(old: Tool, key: str, value: Node) -> bool:
    attribute = Tool.attributes()[key]
    was = getattr(old, attribute)
    try:
        wanted = getattr(Tool.model_validate({"name": old.name, "description": old.description, key: value}), attribute)
    except ValidationError:
        wanted = _GUARDS[key]
    if wanted == was:
        return False
    if key == "sandbox":
        return _SANDBOXES.index(wanted) < _SANDBOXES.index(was)
    if key == "approval":
        return bool(was != "always" and wanted != "inherit")
    if key in _OPENINGS:
        return not set(was) <= set(wanted)
    if key == "hide":
        return not set(wanted) <= set(was)
    return bool(wanted == _GUARDS[key])
