"""What `doctor` checks. Something missing is an error only if the definitions need it."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

import anyio

from customtools_mcp import NAME
from customtools_mcp.catalog.availability import missing_programs, unmet_needs
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.cli.printing import counted
from customtools_mcp.cli.windows_limits import windows_limits
from customtools_mcp.clients.standings import survey
from customtools_mcp.definitions.diagnostics import errors_among
from customtools_mcp.failures import Failure
from customtools_mcp.plans.modes.bash import find_bash
from customtools_mcp.plans.modes.cmd import find_cmd
from customtools_mcp.plans.modes.powershell import find_powershell
from customtools_mcp.policy.confinement import Policy
from customtools_mcp.policy.programs import on_path, search_path
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.sandbox import remedies
from customtools_mcp.sandbox.backend import BACKEND, Sandbox
from customtools_mcp.sandbox.fence import Unenforceable
from customtools_mcp.state.host import Host


class Checkup(NamedTuple):
    level: Literal["ok", "note", "warning", "error"]
    topic: str
    text: str
    steps: Sequence[str] = ()  # What mends it.


def examine(snapshot: Snapshot, workspace: Workspace, host: Host) -> Iterator[Checkup]:
    yield from _config(snapshot, workspace, host)
    yield _state(host)
    yield from _shells(host)
    yield _sandbox(snapshot, workspace, host)
    yield from _path(host)
    yield from _clients(workspace, host)


def _config(snapshot: Snapshot, workspace: Workspace, host: Host) -> Iterator[Checkup]:
    for file, document in snapshot.documents.items():
        if file.exists():
            yield Checkup("ok", "config", f"{file}: {counted(len(document.declarations), 'tool')}")
        else:
            yield Checkup("note", "config", f"{file} doesn't exist yet; `{NAME} init` writes it")
    for error in errors_among(snapshot.diagnostics):
        yield Checkup("error", "config", error.headline())
    for warning in missing_programs(snapshot, workspace, host):
        yield Checkup("warning", "config", warning.headline())
    for warning in windows_limits(snapshot, workspace, host):
        yield Checkup("warning", "config", warning.headline())
    for name, programs in unmet_needs(snapshot, workspace, host).items():
        needed = ", ".join(programs)
        yield Checkup("note", "config", f"{name} is not listed, since it needs {needed}")
    if workspace.is_boundary:
        yield Checkup("ok", "workspace", workspace.path)
    else:
        text = f"{workspace.path} is too wide to confine tools to; pass --workspace"
        yield Checkup("note", "workspace", text)


def _state(host: Host) -> Checkup:
    problem = host.folders.write_problem()
    if problem:
        return Checkup("error", "state", problem)
    return Checkup("ok", "state", str(host.folders.state))


def _shells(host: Host) -> Iterator[Checkup]:
    for name, find in {"bash": find_bash, "pwsh": find_powershell, "cmd": find_cmd}.items():
        try:
            yield Checkup("ok", name, find(host.environ))
        except Failure:
            yield Checkup("note", name, "not installed")


def _sandbox(snapshot: Snapshot, workspace: Workspace, host: Host) -> Checkup:
    writable = (workspace.path,) if workspace.is_boundary else ()
    policy = Policy("workspace-write", network=sys.platform == "win32", writable=writable)
    try:
        with closing(Sandbox()) as sandbox:
            launcher = anyio.run(sandbox.admit, policy, host)
    except Unenforceable as reason:
        policies = snapshot.planner(workspace, host).policies
        is_needed = any(map(policies.mode_of, snapshot.served.values()))
        steps = remedies.for_missing(host.environ)
        return Checkup("error" if is_needed else "note", "sandbox", str(reason), steps)
    if launcher.partial_because:
        text = f"partial, so it protects only paths that exist: {launcher.partial_because}"
        return Checkup("warning", "sandbox", text, remedies.for_partial(host.environ))
    return Checkup("ok", "sandbox", f"{BACKEND.NAME} passed the self-test")


def _path(host: Host) -> Iterator[Checkup]:
    yield Checkup("ok", "PATH", os.pathsep.join(search_path(host.environ)))
    for folder in host.environ.get("PATH", "").split(os.pathsep):
        if folder and not os.path.isabs(folder.strip('"')):
            text = f"{folder} is relative, so programs are not looked up there"
            yield Checkup("note", "PATH", text)
    if not on_path(NAME, host.environ):
        text = f"{NAME} is not on it, which project entries and proposed lines need"
        yield Checkup("warning", "PATH", text)


def _clients(workspace: Workspace, host: Host) -> Iterator[Checkup]:
    standings = survey(host, Path(workspace.path))
    for standing in standings:
        if standing.problem:
            yield Checkup("warning", standing.client, standing.problem)
        elif standing.installed:
            yield Checkup("ok", standing.client, f"installed in {standing.file}")
    reported = {each.client for each in standings if each.installed or each.problem}
    others = dict.fromkeys(each.client for each in standings if each.client not in reported)
    if others:
        text = f"`{NAME} install CLIENT` adds the server to {', '.join(others)}"
        yield Checkup("note", "clients", text)
