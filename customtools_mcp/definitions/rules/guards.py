"""Rules on confinement and approval. A guard that would silently do nothing is an error."""

import sys
from collections.abc import Iterator

from customtools_mcp.definitions.arguments import check_limits
from customtools_mcp.definitions.diagnostics import Problem
from customtools_mcp.definitions.model import Condition, Execution, Parameter, Tool
from customtools_mcp.definitions.rules.findings import KEEP_ONE, as_warning, conflict, unknown_parameter
from customtools_mcp.definitions.tree import KeyPath
from customtools_mcp.definitions.values import read_scalar

_NOTHING_OUTLIVES = "nothing outlives a call in the sandbox"
_ONLY_A_SANDBOX_HIDES = "only a sandbox can hide a path"


def confinement_is_coherent(execution: Execution) -> Iterator[Problem]:
    """Check a stated mode's keys. A tool with no mode depends on its file: see `fits_its_file`."""
    for index, path in enumerate(execution.reveal):
        if path in execution.hide:
            yield conflict(("reveal", index), f"{path} is also under `hide`", KEEP_ONE)
    is_confined = execution.sandbox != "danger-full-access" or not execution.has_whole_network
    if isinstance(execution, Tool) and execution.keep_children and is_confined:
        yield conflict(("keepChildren",), _NOTHING_OUTLIVES)
    if execution.hosts and sys.platform == "win32":
        hint = "It counts as `false` here: a call is refused, or a person is asked first."
        yield as_warning(conflict(("network",), "Windows can't keep a program to these hosts", hint))
    if not execution.stated_sandbox:
        return
    if execution.writable_roots and execution.sandbox in ("read-only", "danger-full-access"):
        yield conflict(("writableRoots",), "`writableRoots` needs the mode `workspace-write`")
    if execution.hide and not is_confined:
        yield conflict(("hide",), _ONLY_A_SANDBOX_HIDES, "Set the mode to `workspace-write`, say.")
    if execution.reveal and not is_confined:
        yield as_warning(conflict(("reveal",), "nothing is hidden outside a sandbox"))


def fits_its_file(tool: Tool, *, file_confines: bool) -> Iterator[Problem]:
    """Check a tool that states no mode, given whether its file has a sandbox or a shell."""
    if tool.stated_sandbox:
        return
    if file_confines:
        if tool.keep_children:
            hint = "To run it unconfined, set `sandbox: danger-full-access`."
            yield as_warning(conflict(("keepChildren",), _NOTHING_OUTLIVES, hint))
        return
    hint = "Set `sandbox` to `inherit` or `workspace-write`."
    if tool.writable_roots:
        yield conflict(("writableRoots",), "`writableRoots` needs a sandbox", hint)
    if tool.hide and tool.has_whole_network:
        yield conflict(("hide",), _ONLY_A_SANDBOX_HIDES, hint)


def credentials_have_one_source(tool: Tool) -> Iterator[Problem]:
    refs = {credential.ref for credential in tool.credentials}
    for index, credential in enumerate(tool.credentials):
        path = ("credentials", index)
        if credential.ref and credential.command:
            yield conflict((*path, "command"), "a secret comes from `ref` or `command`", KEEP_ONE)
        elif not (credential.ref or credential.command):
            hint = f"Add `ref: {credential.env}`, or a command, as in `command: [gh, auth, token]`."
            yield Problem("MISSING_KEY", path, "needs `ref` or `command`", hint)
        elif credential.command and credential.env in refs:
            message = f"{credential.env} is also the `ref` of another secret"
            yield conflict((*path, "env"), message, "Give that one another name.")
        elif credential.command and not credential.command[0]:
            hint = "Start the list with the program, as in `[gh, auth, token]`."
            yield Problem("INVALID_VALUE", (*path, "command", 0), "must not be empty", hint)


def approval_is_coherent(tool: Tool) -> Iterator[Problem]:
    if tool.approval_preview and "approval" not in tool.model_fields_set:
        problem = conflict(("approvalPreview",), "nobody is asked, so nobody sees it", "Add `approval: always`.")
        yield as_warning(problem)
    if not isinstance(tool.approval, Condition):
        return
    for name, texts in tool.approval.when.items():
        path = ("approval", "when", name)
        if name in tool.parameters:
            yield from _can_match(path, tool.parameters[name], texts)
        else:
            yield unknown_parameter(path, name, tool)._replace(at_key=True)


def _can_match(path: KeyPath, parameter: Parameter, texts: tuple[str, ...]) -> Iterator[Problem]:
    hint = "No call could match this, so none would ask. List values that the parameter can have."
    if not texts:
        yield Problem("INVALID_VALUE", path, "lists no value", hint)
    for text in texts:
        try:
            value = read_scalar(text, parameter.scalar_type)
            if parameter.scalar_type != "path":  # A folder stands for what lies in it.
                check_limits(parameter, value)
        except ValueError as error:
            yield Problem("INVALID_VALUE", path, str(error), hint)
