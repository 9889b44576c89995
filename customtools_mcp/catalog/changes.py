"""What an edit means for a tool that is in service."""

from pydantic import ValidationError
from pydantic.alias_generators import to_camel

from customtools_mcp.definitions.diagnostics import nearest
from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.model import SANDBOX_MODES, Tool
from customtools_mcp.definitions.tree import Map, Node, child, is_null

# The keys that guard a tool, each at its tightest.
_GUARDS = {"enabled": False, "approval": "always", "sandbox": "read-only", "network": False, "writableRoots": ()}


def is_breaking(old: Definition, new: Definition | None) -> bool:
    """Whether calls that were made against `old` must not go on."""
    return new is None or (new.tool is not old.tool and _contract(old.tool) != _contract(new.tool))


def _contract(tool: Tool) -> object:
    limits = {name: {**vars(each), "description": None, "default": None} for name, each in tool.parameters.items()}
    has_paths = any(parameter.scalar_type == "path" for parameter in tool.parameters.values())
    guards = [getattr(tool, Tool.attributes()[key]) for key in _GUARDS]
    return limits, vars(tool.output), guards, has_paths and tool.cwd


def drops_a_guard(old: Definition, new: Definition) -> bool:
    """Whether a key that restricted the tool is simply gone, as it would be from a file that is cut short."""
    if new.tool is old.tool:
        return False
    was, is_now = (old.shell or old.tool).departures(), new.shell or new.tool
    written = {to_camel(name) for name in is_now.model_fields_set}
    return any(key in was and key not in written for key in _GUARDS if key != "writableRoots")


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
    return any(
        isinstance(roots := child(child(child(invalid, "parameters"), name), "roots"), list)
        and any(root not in roots for root in parameter.roots)
        for name, parameter in last_good.parameters.items()
    )


def _is_tighter(old: Tool, key: str, value: Node) -> bool:
    try:
        new = Tool.model_validate({"name": old.name, "description": old.description, key: value})
        wanted = getattr(new, Tool.attributes()[key])
    except ValidationError:
        wanted = _GUARDS[key]
    if key == "sandbox":
        return SANDBOX_MODES.index(wanted) < SANDBOX_MODES.index(old.sandbox)
    if key == "writableRoots":
        return not set(old.writable_roots) <= set(wanted)
    return bool(wanted == _GUARDS[key] != getattr(old, key))
