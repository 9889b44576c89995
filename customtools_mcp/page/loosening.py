"""The ways in which a draft asks for less approval, or confines less, than what is saved.

Only this warning gives those guard keys a direction. A change to one that has none here is always shown.
"""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.guard_keys import guards_of
from customtools_mcp.definitions.model import Condition, Execution, Guard, Model, Tool
from customtools_mcp.definitions.shells import plain_shell
from customtools_mcp.definitions.tree import KeyPath
from customtools_mcp.paths import is_within
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.host import Host

_MODES = ["read-only", "workspace-write", "workspace-write-partial", "danger-full-access", None]  # Narrowest first.

_Change = tuple[KeyPath, object, object]  # A key, with its values before and after.


class Loosening(NamedTuple):
    tool: str | None  # None for a setting of the server.
    path: KeyPath  # From the tool. Empty for a shell that is turned on.
    before: str | None  # None for a key that is not there.
    after: str | None


def loosenings(
    tools_before: Mapping[str, Definition], before: Snapshot, after: Snapshot, workspace: Workspace, host: Host
) -> Iterator[Loosening]:
    """`tools_before` goes by the names that the tools have afterwards."""
    mode_before = before.planner(workspace, host).policies.mode_of
    mode_after = after.planner(workspace, host).policies.mode_of
    for name, entry in after.entries.items():
        old, new = tools_before.get(name), entry.definition
        if new and not old and new.shell:
            yield Loosening(name, (), "off", "on")
        if new:
            for path, was, now in _new_secret_commands(old.tool if old else None, new.tool):
                yield Loosening(name, path, _shown(was), _shown(now))
        if not (old and new):
            continue
        changes = list(_wider_mode(old.tool, new.tool, mode_before(old), mode_after(new)))
        if old.tool is not new.tool:
            changes += _looser_keys(old.tool, new.tool, is_confined=mode_before(old) is not None)
            changes += _looser_paths(old.tool, new.tool, workspace)
        for path, was, now in changes:
            yield Loosening(name, path, _shown(was), _shown(now))
    for path, was, now in _looser_settings(before, after):
        yield Loosening(None, path, _shown(was), _shown(now))


def _looser_settings(before: Snapshot, after: Snapshot) -> Iterator[_Change]:
    if (before.settings.approval_via, after.settings.approval_via) == ("terminal", "client"):
        yield ("approvalVia",), "terminal", "client"
    if before.settings.sandbox == after.settings.sandbox:
        return
    old, new = plain_shell(before.settings.sandbox), plain_shell(after.settings.sandbox)
    if _MODES.index(new.sandbox) > _MODES.index(old.sandbox):
        yield ("sandbox", "mode"), old.sandbox, new.sandbox
    for path, was, now in _looser_keys(old, new, is_confined=True):
        yield ("sandbox", *path), was, now


def _new_secret_commands(old: Tool | None, new: Tool) -> Iterator[_Change]:
    """A secret's command runs unconfined, so even a new tool is asked about one."""
    before = {each.env: each.command for each in old.credentials} if old else {}
    for index, secret in enumerate(new.credentials):
        if secret.command and secret.command not in before.values():
            yield ("credentials", index, "command"), before.get(secret.env), secret.command


def _wider_mode(old: Tool, new: Tool, was: str | None, now: str | None) -> Iterator[_Change]:
    """Compare the modes that it really runs under, where None is unconfined."""
    # Inheriting also brings the server's hidden paths and its cut-off network.
    inherited = was is not None and old.stated_sandbox in (None, "inherit")
    stops_inheriting = inherited and new.stated_sandbox not in (None, "inherit", "read-only")
    if old.stated_sandbox != new.stated_sandbox:
        if stops_inheriting or _MODES.index(now) > _MODES.index(was):
            yield ("sandbox",), old.stated_sandbox, new.stated_sandbox
    elif _MODES.index(now or "danger-full-access") > _MODES.index(was):
        yield ("sandbox",), was, now or "danger-full-access"


def _looser_keys(old: Execution, new: Execution, *, is_confined: bool) -> Iterator[_Change]:
    before, after = _guard_values(old), _guard_values(new)
    for path in sorted(before.keys() | after.keys()):
        was, now = before.get(path), after.get(path)
        if was != now and _is_looser(path[-1], was, now, is_confined):
            if path == ("approvalPreview",) and _asks_less(old.approval, new.approval):
                continue  # The warning about `approval` says more.
            yield path, was, now


def _guard_values(execution: Execution) -> dict[KeyPath, Any]:
    values: dict[KeyPath, Any] = {}
    for guard in guards_of(execution):
        is_compared_by_effect = guard.path[0] in ("sandbox", "parameters")
        if guard.kind in (Guard.APPROVAL, Guard.CONFINEMENT) and not is_compared_by_effect:
            values[guard.path] = guard.value
    return values


def _is_looser(key: str | int, was: Any, now: Any, is_confined: bool) -> bool:
    """None stands for a key that is not there."""
    if key == "approval":
        return _asks_less(was, now)
    if key == "approvalPreview":
        return not now
    if key == "network":
        return _reaches_more(was, now, is_confined)
    if key == "openLoopback":
        return was is False or now is True
    if key == "hide":
        return _gains(now or (), was or ())
    if key in ("writableRoots", "reveal"):
        return _gains(was or (), now or ())
    return True


def _reaches_more(was: Any, now: Any, is_confined: bool) -> bool:
    if was is True:
        return False
    if was is None:  # What it inherited may have been less.
        return is_confined and now is not False
    if now is None or now is True:
        return True
    return _gains(was or (), now or ())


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


def _asks_less(old: object, new: object) -> bool:
    if old in (None, "inherit") or new == "always":
        return False
    if isinstance(old, Condition) and isinstance(new, Condition):
        return any(_gains(new.when.get(name, ()), values) for name, values in old.when.items())
    return True


def _gains(old: Collection[object], new: Collection[object]) -> bool:
    return any(item not in old for item in new)


def _shown(value: object) -> str | None:
    if value is None or value == ():
        return None
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=Model.written)
