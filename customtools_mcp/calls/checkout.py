"""What a `git_switch` would do to protected files, and the prepared call that a yes to that gives."""

import hashlib
import json
import os
from collections.abc import Awaitable, Callable
from typing import Any

from customtools_mcp.calls.approval import Preview
from customtools_mcp.calls.outside import exposed_by, trusted_path
from customtools_mcp.calls.prepared_call import PreparedCall
from customtools_mcp.failures import Code, Failure, visible
from customtools_mcp.paths import is_inside
from customtools_mcp.plans.plan import Plan
from customtools_mcp.sandbox import opening
from customtools_mcp.sandbox.fence import Fence

# A person can't approve what they aren't shown, so a longer diff is refused and never cut.
_LONGEST_DIFF = 60_000

# Runs the call's own program within its fence, and gives what it printed.
Step = Callable[[PreparedCall], Awaitable[bytes]]


def is_checkout(plan: Plan) -> bool:
    return plan.tool.executable == "bundled:git-switch" and not plan.values.get("create")


async def preview(prepared: PreparedCall, run: Step) -> Preview:
    changes = json.loads(await run(_with_request(prepared, step="changes")))
    top, commit = os.path.realpath(changes["top"]), changes["commit"]
    paths = _protected_among(changes["paths"], top, prepared.fence)
    lines = [f"To commit {commit[:12]}. Files that differ: {len(changes['paths'])}."]
    digests: dict[str, str] = {}
    if paths:
        diff = json.loads(await run(_with_request(prepared, step="diff", commit=commit, paths=paths)))
        digests = diff["digests"]
        lines.append(f"A yes lets it write these protected files, and no hook runs: {', '.join(map(visible, paths))}")
        lines += diff["lines"]
    shown = "\n".join(lines)
    if len(shown) > _LONGEST_DIFF:
        raise _only_by_hand("its changes to protected files are too long for a question")

    cleared = _with_request(prepared, commit=commit, digests=digests, is_confined=bool(prepared.fence))
    if cleared.fence and paths:
        files = [os.path.join(top, *path.split("/")) for path in paths]
        fence = opening.with_opened(cleared.fence, files)
        cleared = cleared._replace(fence=fence, plan=cleared.plan._replace(needs_approval=True))
    digest = hashlib.sha256(json.dumps([top, commit, digests, shown]).encode()).hexdigest()
    return Preview(shown, digest, cleared, must_ask=bool(paths), is_whole=True)


def _protected_among(paths: list[str], top: str, fence: Fence | None) -> list[str]:
    """Raises Failure for a path that no yes could open, before git has changed any other."""
    if fence is None:
        return []
    found = []
    for path in paths:
        parts = path.split("/")
        file = os.path.join(top, *parts)
        if not {"", ".", "..", ".git"}.isdisjoint(map(str.casefold, parts)):
            raise _only_by_hand(f"it holds the path {visible(path)}, which git never checks out")
        if not is_inside(file, fence.writable) or is_inside(file, fence.hidden):
            raise _only_by_hand(f"it changes {visible(path)}, which is out of the sandbox's reach")
        if opening.is_protected(fence, file):
            found.append(path)
    return found


def _with_request(prepared: PreparedCall, **request: Any) -> PreparedCall:
    plan = prepared.plan._replace(stdin=json.dumps(request).encode())
    if prepared.fence and (request.get("step") or request.get("digests")):
        # A git that the model planted must neither describe the protected files nor write them.
        path = trusted_path(plan.env, exposed_by(prepared.fence))
        plan = plan._replace(env={**plan.env, "PATH": path})
    return prepared._replace(plan=plan)


def _only_by_hand(reason: str) -> Failure:
    hint = "Nothing was changed. Ask the user to switch to it in their own terminal."
    return Failure(Code.INVALID_ARGUMENT, f"the branch can't be checked out here: {reason}", hint)
