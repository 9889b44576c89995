"""A call to a free-form shell, restated as a fixed tool that takes no arguments."""

import os
from collections.abc import Mapping
from dataclasses import replace

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.shells import modes_wider_than
from customtools_mcp.definitions.values import Value
from customtools_mcp.failures import Code, Failure


def specialise(definition: Definition, values: Mapping[str, Value]) -> tuple[Definition, str | None]:
    """Return this call as a definition, and its justification if it widens the sandbox."""
    tool, shell = definition.tool, definition.shell
    assert shell is not None
    changes: dict[str, object] = {"command": values["command"]}
    workdir = values.get("workdir")
    if workdir:
        changes["cwd"] = os.path.join(tool.folder, os.path.expanduser(str(workdir)))
    timeout = values.get("timeoutMs")
    if timeout and isinstance(timeout, int):  # Models send 0 for "as usual".
        changes["timeout_ms"] = min(timeout, shell.max_timeout_ms)
    if values.get("interactive"):
        changes["interactive"] = True

    justification = None
    mode = values.get("sandbox_permissions")
    if mode in modes_wider_than(tool.sandbox):
        justification = str(values.get("justification", "")).strip()
        if not justification:
            raise Failure(Code.INVALID_ARGUMENT, "`sandbox_permissions` needs a `justification` for the user to read")
        changes["sandbox"] = mode
        if mode == "danger-full-access":
            changes["network"] = True
    return replace(definition, tool=tool.model_copy(update=changes)), justification
