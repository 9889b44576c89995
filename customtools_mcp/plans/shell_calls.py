"""A call to a free-form shell, restated as a fixed tool that takes no arguments."""

import os
from collections.abc import Mapping
from dataclasses import replace

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.values import Value
from customtools_mcp.failures import Code, Failure


def specialise(definition: Definition, values: Mapping[str, Value]) -> tuple[Definition, str | None]:
    """The definition that this call amounts to, and its justification if it widens the sandbox."""
    tool, shell = definition.tool, definition.shell
    assert shell is not None
    changes: dict[str, object] = {"command": values["command"]}
    if workdir := values.get("workdir"):
        changes["cwd"] = os.path.join(tool.folder, os.path.expanduser(str(workdir)))
    if isinstance(timeout := values.get("timeoutMs"), int):
        changes["timeout_ms"] = min(timeout, shell.max_timeout_ms)
    justification = None
    if wider := values.get("sandbox_permissions"):
        if not (justification := str(values.get("justification", "")).strip()):
            raise Failure(Code.INVALID_ARGUMENT, "`sandbox_permissions` needs a `justification` for the user to read")
        changes |= {"sandbox": wider, "network": tool.network or wider == "danger-full-access"}
    return replace(definition, tool=tool.model_copy(update=changes)), justification
