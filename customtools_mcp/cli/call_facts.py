"""What a call would run, for `preview`: the plan, with every secret hidden."""

from collections.abc import Mapping
from typing import Any

from customtools_mcp.calls.secrets import Vault
from customtools_mcp.catalog.snapshot import Snapshot
from customtools_mcp.failures import Failure
from customtools_mcp.policy.workspace import Workspace
from customtools_mcp.state.host import Host


def facts_of_call(
    snapshot: Snapshot, workspace: Workspace, host: Host, name: str, arguments: Mapping[str, object]
) -> dict[str, Any]:
    vault = Vault(host.environ)
    vault.learn(snapshot.credential_refs, snapshot.credentials_files)
    try:
        definition = snapshot.entry(name).usable(name)
        secrets = vault.secrets(vault.peek(definition))
        plan = snapshot.planner(workspace, host).plan(definition, arguments)
    except Failure as failure:
        hide = vault.secrets().hide
        raise Failure(failure.code, hide(failure.message), hide(failure.hint)) from None
    return dict(secrets.hide_within(plan.facts()))
