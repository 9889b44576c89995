"""When `git_add` asks. Mostly it needn't, since the commit's question lists what was staged."""

import os

from customtools_mcp.calls import approval
from customtools_mcp.calls.approval import Preview
from customtools_mcp.calls.checkout import Step
from customtools_mcp.calls.prepared_call import PreparedCall
from customtools_mcp.plans.plan import Plan
from customtools_mcp.state.project_dotenv import is_dotenv_name
from customtools_mcp.toolkit_programs import git


def is_staging(plan: Plan) -> bool:
    """Where the person has given the tool an `approval`, that alone decides."""
    tool = plan.tool
    return tool.executable == "bundled:git-add" and "approval" not in tool.model_fields_set


async def preview(prepared: PreparedCall, run: Step) -> Preview | None:
    argv = prepared.plan.invocation.argv
    reasons = []
    for path in argv[argv.index("--") + 1 :]:
        if is_dotenv_name(os.path.basename(os.path.normpath(path))):
            reasons.append(f"{path} may hold secrets.")
    if prepared.fence is None:
        reasons.append("There is no sandbox, and staging runs git's filters.")
    elif "git-add" in argv[: argv.index("--")]:  # Git is started directly only if it has none.
        filters = await _own_filters(prepared, run)
        if filters:
            reasons.append(f"It may run the repository's own filters: {filters}.")
    if not reasons:
        return None
    shown = "\n".join(reasons)
    return Preview(shown, approval.digest(shown), must_ask=True, is_whole=True)


async def _own_filters(prepared: PreparedCall, run: Step) -> str:
    plan = prepared.plan
    if git.names_no_program(plan.cwd, plan.env):
        return ""
    argv = plan.invocation.argv
    invocation = plan.invocation._replace(argv=(*argv[: argv.index("git-add") + 1], "filters"))
    output = await run(prepared._replace(plan=plan._replace(invocation=invocation)))
    return os.fsdecode(output).strip()
