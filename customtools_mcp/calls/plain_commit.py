"""The question for a `git_commit` that git makes by itself: unconfined, or with nothing to sign."""

import hashlib
import os
from collections.abc import Sequence

from customtools_mcp.calls.approval import Preview
from customtools_mcp.calls.checkout import Step
from customtools_mcp.calls.outside import exposed_by, trusted_path
from customtools_mcp.calls.prepared_call import PreparedCall
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.plan import Invocation
from customtools_mcp.policy.programs import first_found
from customtools_mcp.toolkit_programs import git

_MOST_FILES_SHOWN = 1000
# The hashes change with the staged content, which voids a yes that was given for something else.
_STAGED = (
    "diff",
    "--cached",
    "--raw",
    "--no-abbrev",
    "--no-renames",
    "--no-relative",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--ignore-submodules=none",
)


async def preview(prepared: PreparedCall, run: Step) -> Preview:
    plan = prepared.plan
    path = plan.env.get("PATH", os.defpath)
    if prepared.fence:  # A git that the model planted must not say what is staged.
        path = trusted_path(plan.env, exposed_by(prepared.fence))
    program = first_found(("git",), {**plan.env, "PATH": path})

    invocation = Invocation((program, *git.options(), *_STAGED))
    listing = plan._replace(invocation=invocation, env={**plan.env, **git.VARIABLES}, stdin=None)
    staged = await run(prepared._replace(plan=listing))
    if not staged and not git.is_unfinished(plan.cwd, ["MERGE_HEAD"]):
        raise Failure(Code.INVALID_ARGUMENT, "Nothing is staged: call git_add first.")

    lines = file_lines(os.fsdecode(staged).split("\n")[:-1])
    commit = Invocation((program, "-c", "core.quotePath=false", "commit", "--file=-"))
    cleared = prepared._replace(plan=plan._replace(invocation=commit))
    return Preview("\n".join(lines), hashlib.sha256(staged).hexdigest(), cleared, is_whole=True)


def file_lines(raw_diff: Sequence[str]) -> list[str]:
    """Return each file's name after the letter for its change, without the modes and hashes."""
    lines = []
    for line in raw_diff[:_MOST_FILES_SHOWN]:
        facts, _, name = line.partition("\t")
        lines.append(f"{facts[-1]} {name}")
    if len(raw_diff) > len(lines):
        lines.append(f"[{len(raw_diff) - len(lines)} more files are not shown]")
    return lines or ["No file changes."]
