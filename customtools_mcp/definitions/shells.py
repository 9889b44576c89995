"""The free-form shells: their settings, and the tool that each one is to a client."""

import sys
from typing import Any

from pydantic import Field

from customtools_mcp.definitions.model import SANDBOX_MODES, Execution, Mode, SandboxMode, Timeout, Tool, Word, key


class Shell(Execution):
    """A tool that runs whatever command the model writes, confined by default."""

    sandbox: SandboxMode = key("workspace-write", "Where commands may write: nowhere, in the workspace, or anywhere.")
    network: bool = Field(
        default_factory=lambda: sys.platform == "win32",
        description="Whether commands reach the network. Off in a sandbox, except on Windows, which can't cut it.",
    )
    max_timeout_ms: Timeout = key(600_000, "The longest timeout that a call may ask for.")
    enable_run_in_background: bool = key(True, "Let the model start commands as jobs.")


class CmdShell(Shell):
    """The Windows command processor."""

    set_code_page: bool = key(True, "Start each batch file with `chcp`.")
    code_page: int = key(65001, "The code page for `chcp`, which the output is then read in.", ge=1, le=65535)
    script_dir: Word | None = key(None, "Where batch files are written. The system's temp folder by default.")


SHELLS: dict[str, type[Shell]] = {"cmd": CmdShell, "bash": Shell, "pwsh": Shell}

_MODES: dict[str, Mode] = {"cmd": "cmd", "bash": "bash", "pwsh": "powershell"}
_DESCRIPTIONS = {
    "bash": "Run a bash command.",
    "pwsh": "Run a PowerShell command.",
    "cmd": (
        "Run Windows cmd.exe commands. They run as a batch file: write loop variables as %%i and a literal % as %%; "
        "%0 and %~dp0 name the temporary script, not the working directory; inside ( ) blocks, use "
        "`setlocal EnableDelayedExpansion` and !VAR!; start another batch file with `call`."
    ),
}


def shell_as_tool(name: str, shell: Shell) -> Tool:
    """The shell as an ordinary tool that lacks only its `command`, which each call supplies."""
    parameters: dict[str, Any] = {
        "command": {"type": "string", "required": True, "minLength": 1},
        "description": {"type": "string", "description": "What it does, in a few words, for the user"},
        "workdir": {"type": "string", "description": "The folder to run in"},
        "timeoutMs": {"type": "integer", "min": 1, "description": f"At most {shell.max_timeout_ms}"},
    }
    description = f"{_DESCRIPTIONS[name]} Each call is a new shell. Sandbox: {shell.sandbox}"
    network = shell.network or (shell.sandbox == "danger-full-access" and "network" not in shell.model_fields_set)
    description += "." if network else ", no network."
    if wider := SANDBOX_MODES[SANDBOX_MODES.index(shell.sandbox) + 1 :]:
        parameters["sandbox_permissions"] = {
            "type": "string",
            "enum": wider,
            "description": "A wider sandbox for this call, after a denial. The user must approve it",
        }
        parameters["justification"] = {"type": "string", "description": "Why the wider sandbox is needed"}
    output = {"parse": "terminal"}
    if isinstance(shell, CmdShell) and shell.set_code_page and shell.code_page != 65001:
        output["encoding"] = f"cp{shell.code_page}"
    return Tool.model_validate(
        {
            **shell.model_dump(by_alias=True, include=set(Execution.model_fields)),
            "name": name,
            "title": name.title(),
            "description": description,
            "mode": _MODES[name],
            "parameters": parameters,
            "output": output,
            "network": network,
            "concurrency": "parallel",
            "background": shell.enable_run_in_background,
            "timeoutMs": min(shell.timeout_ms, shell.max_timeout_ms),
        }
    )
