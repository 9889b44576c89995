"""What this machine makes of the definitions. A missing program may be installed later, so these only warn."""

from collections.abc import Iterator

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.diagnostics import Diagnostic, Problem
from customtools_mcp.definitions.documents import Definition, Document
from customtools_mcp.definitions.tree import KeyPath
from customtools_mcp.failures import Code, Failure
from customtools_mcp.policy.programs import NotFound
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.host import Host


def unmet_needs(snapshot: Snapshot, workspace: Workspace, host: Host) -> dict[str, list[str]]:
    """By tool, the programs under `needs` that are not installed."""
    if not any(definition.tool.needs for definition in snapshot.served.values()):
        return {}
    planner = snapshot.planner(workspace, host)
    missing = {name: planner.missing_needs(definition) for name, definition in snapshot.served.items()}
    return {name: programs for name, programs in missing.items() if programs}


def missing_programs(snapshot: Snapshot, workspace: Workspace, host: Host) -> Iterator[Diagnostic]:
    planner = snapshot.planner(workspace, host)
    for document, path, definition in in_service(snapshot):
        if planner.missing_needs(definition):  # It is simply not listed.
            continue
        try:
            planner.bare_invocation(definition)
        except Failure as failure:
            key = _key_at_fault(definition, failure)
            message = failure.summary if isinstance(failure, NotFound) else failure.message
            problem = Problem(failure.code.value, (key,), message, failure.hint, severity="warning")
            yield document.diagnose(problem, path)


def in_service(snapshot: Snapshot) -> Iterator[tuple[Document, KeyPath, Definition]]:
    for document in snapshot.documents.values():
        for declaration in document.declarations:
            definition = declaration.definition
            if definition and definition.tool.enabled and not _is_shadowed(definition, snapshot):
                yield document, declaration.path, definition


def _is_shadowed(definition: Definition, snapshot: Snapshot) -> bool:
    return definition.origin is not None and snapshot.served.get(definition.tool.name) is not definition


def _key_at_fault(definition: Definition, failure: Failure) -> str:
    if failure.code is Code.SCRIPT_UNAVAILABLE:
        return "script"
    if definition.tool.executable:
        return "executable"
    return "interpreter" if definition.tool.interpreter else "mode"
