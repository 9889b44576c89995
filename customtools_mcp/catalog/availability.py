"""Which tools name a program or script that this machine lacks. It may be installed later, so these only warn."""

from collections.abc import Iterator

from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.definitions.diagnostics import Diagnostic, Problem
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.workspace import Workspace
from customtools_mcp.state.host import Host


def missing_programs(snapshot: Snapshot, workspace: Workspace, host: Host) -> Iterator[Diagnostic]:
    planner = snapshot.planner(workspace, host)
    for document in snapshot.documents.values():
        for declaration in document.declarations:
            if (definition := declaration.definition) and definition.tool.enabled:
                try:
                    planner.bare_invocation(definition)
                except Failure as failure:
                    tool = definition.tool
                    key = "executable" if tool.executable else "interpreter" if tool.interpreter else "mode"
                    path = ("script" if failure.code is Code.SCRIPT_UNAVAILABLE else key,)
                    message = failure.message.partition(". Looked in")[0]
                    problem = Problem(failure.code.value, path, message, failure.hint, severity="warning")
                    yield document.diagnose(problem, declaration.path)
