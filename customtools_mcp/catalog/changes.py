"""What an edit means for a tool that is in service."""

from pydantic import ValidationError
from pydantic.alias_generators import to_camel

from customtools_mcp.definitions.diagnostics import nearest
from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.model import Parameter, Tool
from customtools_mcp.definitions.tree import Map, Node, child, is_null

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
    guards = [getattr(tool, Tool.attributes()[key]) for key in _GUARDS]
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
    """Whether a key that restricted the tool is simply gone, as it would be from a file that is cut short."""
    if new.tool is old.tool:
        return False
    was = (old.shell or old.tool).departures()
    written = {to_camel(name) for name in (new.shell or new.tool).model_fields_set}
    return any(key in was and key not in written for key in _GUARDS if key not in _OPENINGS)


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
