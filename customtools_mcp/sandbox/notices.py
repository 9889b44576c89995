"""What the model is told of the sandbox when a confined call ends."""

import sys

from customtools_mcp.sandbox.fence import Fence

_MOST_REPORTS = 5


def in_force(fence: Fence, *, was_denied: bool, shares_loopback: bool) -> str:
    """One line: what held, and how to widen it."""
    policy = fence.policy
    opening = "file access denied under" if was_denied else "this ran under"
    source = ", inherited from the shell" if policy.origin == "inherit" else ""
    limits = "; ".join(_limits(fence, shares_loopback))
    return f"[sandbox: {opening} {policy.mode} mode{source}: {limits}. {_way_out(fence)}]"


def undone(reports: list[str]) -> list[str]:
    if not reports:
        return []
    shown = list(dict.fromkeys(reports))
    if len(shown) > _MOST_REPORTS:
        shown[_MOST_REPORTS:] = [f"and {len(shown) - _MOST_REPORTS} more"]
    return [f"[sandbox: file access denied: {'; '.join(shown)}]"]


def _limits(fence: Fence, shares_loopback: bool) -> list[str]:
    limits = []
    temp = "a private /tmp" if sys.platform == "linux" else "its temp folder"
    if fence.policy.mode == "read-only":
        limits.append(f"writes only in {temp}")
    elif fence.policy.mode != "danger-full-access":
        places = ", ".join(["the workspace", *fence.policy.writable[1:]])
        limits.append(f"writes only in {places} and {temp}, not to git's config and hooks or editor and agent settings")
    if not fence.network:
        own = " but its own localhost" if shares_loopback else ""
        limits.append(f"no network{own}, and no outside socket or key agent")
    if sys.platform != "win32":
        is_own = fence.policy.origin == "tool"
        limits.append("any credentials file is hidden" if is_own else "credentials are hidden")
    return limits


def _way_out(fence: Fence) -> str:
    keys = "`writableRoots`, `network` or `reveal`"
    if fence.policy.origin == "shell" and fence.policy.mode != "danger-full-access":
        return f"If that is the cause, call again with `sandbox_permissions`, or ask the user to set {keys}"
    return f"If that is the cause, ask the user to set this tool's `sandbox`, {keys}"
