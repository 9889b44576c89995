"""The ways in which one version of the tools asks for less approval, or is less confined, than another."""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from customtools_mcp.definitions.model import Condition, Tool
from customtools_mcp.definitions.shells import SHELLS
from customtools_mcp.definitions.tree import KeyPath
from customtools_mcp.plans.workspace import Workspace, is_within

# Narrowest first. A tool that states no mode may be confined by default, so stating none is not the widest.
_SANDBOXES = ["read-only", "workspace-write", "workspace-write-partial", "inherit", None, "danger-full-access"]

_Change = tuple[KeyPath, object, object]  # A key, with its values before and after.


class Loosening(NamedTuple):
    tool: str | None  # None for a setting of the server.
    path: KeyPath  # From the tool. Empty for a shell that is turned on or off.
    before: str | None  # None for a key that is not there.
    after: str | None


def loosenings(before: Mapping[str, Tool], after: Mapping[str, Tool], workspace: Workspace) -> Iterator[Loosening]:
    """Both are by the names that the tools have afterwards."""
    has_shell = any(name in after for name in SHELLS)
    for name, new in after.items():
        old = before.get(name)
        if old is None and name in SHELLS:
            yield Loosening(name, (), "off", "on")
        elif old is not None and old is not new:
            changes = [*_looser_keys(old, new, has_shell), *_looser_paths(old, new, workspace)]
            for path, was, is_now in changes:
                yield Loosening(name, path, _shown(was), _shown(is_now))
    if _lends_its_sandbox(before) and not _lends_its_sandbox(after):
        for name, new in after.items():
            if name in before and _borrows_a_sandbox(new):
                yield Loosening(name, ("sandbox",), "inherit", "danger-full-access")


def _lends_its_sandbox(tools: Mapping[str, Tool]) -> bool:
    return any(tools[name].sandbox.startswith("workspace-write") for name in SHELLS if name in tools)


def _borrows_a_sandbox(tool: Tool) -> bool:
    return tool.stated_sandbox == "inherit" or (tool.stated_sandbox is None and tool.interactive)


def _looser_keys(old: Tool, new: Tool, has_shell: bool) -> Iterator[_Change]:
    if _asks_less(old, new):
        yield ("approval",), old.written().get("approval"), new.written().get("approval")
    elif old.approval_preview and not new.approval_preview:
        yield ("approvalPreview",), old.approval_preview, None
    if _is_wider(old.stated_sandbox, new.stated_sandbox, has_shell):
        yield ("sandbox",), old.stated_sandbox, new.stated_sandbox
    if new.network and not old.network:
        yield ("network",), False, True
    if _gains(old.writable_roots, new.writable_roots):
        yield ("writableRoots",), old.writable_roots, new.writable_roots
    if _gains(old.reveal, new.reveal):
        yield ("reveal",), old.reveal, new.reveal
    if _gains(new.hide, old.hide):
        yield ("hide",), old.hide, new.hide


def _looser_paths(old: Tool, new: Tool, workspace: Workspace) -> Iterator[_Change]:
    paths = {name: each for name, each in old.parameters.items() if each.scalar_type == "path"}
    if paths and not is_within(workspace.resolve(new.folder), workspace.resolve(old.folder)):
        yield ("cwd",), old.folder, new.folder
    # A parameter that was renamed is compared with the one that went, if that is the only one.
    gone = [each for name, each in paths.items() if name not in new.parameters]
    renamed = gone[0] if len(gone) == 1 and len(new.parameters) == len(old.parameters) else None
    for name, parameter in new.parameters.items():
        was = paths.get(name) if name in old.parameters else renamed
        roots = () if was is None else was.roots
        if was is not None and parameter.scalar_type == "string":
            key = "items" if parameter.type == "array" else "type"
            yield ("parameters", name, key), "path", "string"
        elif _gains(roots, parameter.roots):
            yield ("parameters", name, "roots"), roots, parameter.roots


def _asks_less(old: Tool, new: Tool) -> bool:
    if old.approval == "inherit" or new.approval == "always":
        return False
    if isinstance(old.approval, Condition) and isinstance(new.approval, Condition):
        kept = new.approval.when
        return any(_gains(kept.get(name, ()), values) for name, values in old.approval.when.items())
    return True


def _is_wider(old: str | None, new: str | None, has_shell: bool) -> bool:
    if old is None and not has_shell:
        return False
    if old == "inherit":  # It also brings the shell's hidden paths and its cut-off network.
        return new not in ("inherit", "read-only")
    return _SANDBOXES.index(new) > _SANDBOXES.index(old)


def _gains(old: Collection[str], new: Collection[str]) -> bool:
    return not set(new) <= set(old)


def _shown(value: object) -> str | None:
    if value is None or value == ():
        return None
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
