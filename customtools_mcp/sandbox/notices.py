"""What the model is told of the sandbox, during a confined call and at its end."""

import re
import sys
from collections.abc import Sequence

from customtools_mcp.failures import Code, Failure
from customtools_mcp.sandbox.fence import Fence

# What a program prints when it misses the network, a socket or a hidden file.
_SIGNS = re.compile(
    rb"network|connect|resolv|lookup|getaddrinfo|\bdns|offline|unreachable|download|fetch|proxy"
    rb"|socket|agent|denied|permi|no such|not found|unable to|ENOENT|EACCES|EAI_AGAIN"
    rb"|credential|auth|token|\bkey|\bsign|\blog ?in",
    re.IGNORECASE,
)
_OWN_FAILURES = (Code.PROCESS_EXIT, Code.PROCESS_SIGNALED, Code.TIMED_OUT)


def denial(fence: Fence, refused: Sequence[str]) -> list[str]:
    """The line that says that a write was stopped, and the paths if they are known."""
    lines = [f"[sandbox: file access denied under {fence.policy.mode} mode]"]
    if refused:
        names = [_printable(path.removeprefix(fence.policy.workspace + "/")) for path in refused]
        lines.append(f"[sandbox: protected, so not written: {', '.join(names)}]")
    return lines


def refused_hosts(hosts: Sequence[str]) -> list[str]:
    if not hosts:
        return []
    return [f"[sandbox: not reached, since `network` doesn't allow it: {', '.join(map(_printable, hosts))}]"]


def taken_port(port: int) -> str:
    cause = f"port {port} is taken or barred on the user's localhost"
    return f"[sandbox: {cause}, so they can't reach this job there. Use another port.]"


def advice(fence: Fence, failure: Failure | None, output: bytes, *, was_denied: bool) -> list[str]:
    """What was in force and how to widen it, if the sandbox may be why the program failed."""
    if failure is None or failure.code not in _OWN_FAILURES:
        return []
    # The author of a tool that merely inherited may not know that it is confined.
    is_unforeseen = fence.policy.origin == "default"
    is_suspect = was_denied or failure.code is Code.TIMED_OUT or _SIGNS.search(output)
    if not (is_unforeseen or is_suspect):
        return []
    inherited = ", which it inherited" if fence.policy.origin in ("inherit", "default") else ""
    limits = "; ".join(_limits(fence))
    opening = f"this ran under {fence.policy.mode} mode{inherited}"
    return [f"[sandbox: {opening}: {limits}. If that is the cause, {_way_out(fence)}]"]


def _printable(path: str) -> str:
    return path if path.isprintable() else ascii(path)


def _limits(fence: Fence) -> list[str]:
    limits = []
    temp = "a private /tmp" if sys.platform == "linux" else "its temp folder"
    if fence.policy.mode == "read-only":
        limits.append(f"writes only in {temp}")
    elif fence.policy.mode != "danger-full-access":
        places = ", ".join(["the workspace", *fence.policy.writable[1:]])
        protected = "git's config and hooks or editor and agent settings"
        limits.append(f"writes only in {places} and {temp}, not to {protected}")
    if not fence.network:
        limits.append(f"{_network(fence)}, and no outside socket or key agent")
    if sys.platform != "win32":
        is_own = fence.policy.origin == "tool"
        limits.append("any credentials file is hidden" if is_own else "credentials are hidden")
    return limits


def _network(fence: Fence) -> str:
    if not fence.has_proxy:
        return "no network (a list of hosts needs nsenter)" if fence.policy.hosts else "no network"
    places = [str(rule) for rule in fence.policy.hosts]
    if fence.launcher.nsenter:
        places.append("its own localhost")
    else:
        places.append("localhost" if fence.policy.open_loopback else "the ports of running jobs")
    return f"no network but {', '.join(places)}"


def _way_out(fence: Fence) -> str:
    keys = "`writableRoots`, `reveal`, or a host or `localhost:PORT` in `network`"
    if fence.policy.origin == "default":
        return f"ask the user to give this tool {keys}, or `sandbox: danger-full-access` to free it"
    if fence.policy.origin == "shell" and fence.policy.mode != "danger-full-access":
        return f"call again with `sandbox_permissions`, or ask the user to set {keys}"
    return f"ask the user to set this tool's `sandbox`, {keys}"
