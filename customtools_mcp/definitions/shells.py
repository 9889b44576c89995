"""The free-form shells: their settings, and the tool that each one is to a client."""

import sys
from typing import Any, Self

from pydantic import Field

from customtools_mcp.definitions.model import (
    SANDBOX_MODES,
    Execution,
    Mode,
    Network,
    SandboxMode,
    SandboxSettings,
    Timeout,
    Tool,
    Word,
    key,
)


class Shell(Execution):
    """A tool that runs whatever command the model writes, confined by default."""

    sandbox: SandboxMode = key("workspace-write", "Where commands may write: nowhere, in the workspace, or anywhere.")
    network: Network = Field(
        default_factory=lambda: sys.platform == "win32",
        description="Whether commands reach the network, or a list of the hosts that they reach. "
        "Off in a sandbox, except on Windows, which can't cut it.",
    )
    max_timeout_ms: Timeout = key(600_000, "The longest timeout that a call may ask for.")
    enable_run_in_background: bool = key(True, "Let the model start commands as jobs.")
    interactive: bool = key(True, "Let the model start a job on a terminal, and type into it with `job_input`.")

    @property
    def offers_terminal(self) -> bool:
        return self.interactive and self.enable_run_in_background

    def starting_from(self, server: SandboxSettings | None) -> Self:
        """Return the shell with the server's sandbox beneath its own keys."""
        server = server or SandboxSettings.model_construct()
        mode = self.stated_sandbox or server.mode
        if "network" in self.model_fields_set:
            network = self.network
        elif "network" in server.model_fields_set:
            network = server.network
        else:
            network = mode == "danger-full-access" or sys.platform == "win32"
        loopback_from = self if "open_loopback" in self.model_fields_set else server
        hidden = [path for path in server.hide if path not in self.reveal]
        revealed = [path for path in server.reveal if path not in self.hide]
        keys = {
            "sandbox": mode,
            "network": network,
            "open_loopback": loopback_from.open_loopback,
            "writable_roots": (*server.writable_roots, *self.writable_roots),
            "hide": (*hidden, *self.hide),
            "reveal": (*revealed, *self.reveal),
        }
        return self.model_copy(update=keys)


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


def plain_shell(server: SandboxSettings | None) -> Shell:
    """Return a shell with no keys of its own, whose sandbox is therefore the server's."""
    return Shell.model_construct().starting_from(server)


def modes_wider_than(mode: str) -> tuple[SandboxMode, ...]:
    place = SANDBOX_MODES.index(mode.removesuffix("-partial"))
    return SANDBOX_MODES[place + 1 :]


def shell_as_tool(name: str, shell: Shell, server: SandboxSettings | None = None) -> Tool:
    """Return the shell as an ordinary tool that lacks only `command`, which each call supplies."""
    shell = shell.starting_from(server)
    output = {"parse": "terminal"}
    if isinstance(shell, CmdShell) and shell.set_code_page and shell.code_page != 65001:
        output["encoding"] = f"cp{shell.code_page}"
    return Tool.model_validate(
        {
            **shell.model_dump(by_alias=True, include=set(Execution.model_fields)),
            "name": name,
            "title": name.title(),
            "description": f"{_DESCRIPTIONS[name]} Each call is a new shell. {_rules(shell)}",
            "mode": _MODES[name],
            "parameters": _parameters(shell),
            "output": output,
            "interactive": False,
            "concurrency": "parallel",
            "background": shell.enable_run_in_background,
            "timeoutMs": min(shell.timeout_ms, shell.max_timeout_ms),
        }
    )


def _parameters(shell: Shell) -> dict[str, Any]:
    parameters: dict[str, Any] = {
        "command": {"type": "string", "required": True, "minLength": 1},
        "description": {"type": "string", "description": "What it does, in a few words, for the user"},
        "workdir": {"type": "string", "description": "The folder to run in"},
        "timeoutMs": {"type": "integer", "min": 0, "description": f"At most {shell.max_timeout_ms}"},
    }
    if shell.offers_terminal:
        description = "Run it as a job on a terminal, to type into with job_input"
        parameters["interactive"] = {"type": "boolean", "description": description}
    wider_modes = modes_wider_than(shell.sandbox)
    if wider_modes:
        parameters["sandbox_permissions"] = {
            "type": "string",
            "enum": [shell.sandbox, *wider_modes],
            "description": "A wider sandbox for this call, after a denial. The user must approve it",
        }
        parameters["justification"] = {"type": "string", "description": "Why the wider sandbox is needed"}
    return parameters


def _rules(shell: Shell) -> str:
    """What the model should know before it meets the sandbox."""
    sentences = [f"Sandbox: {shell.sandbox}{_network_limit(shell)}."]
    if shell.sandbox == "danger-full-access":
        return sentences[0]
    temp = {"linux": "/tmp", "win32": "%TEMP%"}.get(sys.platform, "$TMPDIR")
    writable = [] if shell.sandbox == "read-only" else ["the workspace", *shell.writable_roots]
    places = f"{', '.join(writable)} and " if writable else ""
    sentences.append(f"It can write only in {places}a private {temp}, which lasts between calls.")
    if sys.platform == "win32":
        return " ".join(sentences)
    if writable:
        sentences.append("Git works, but its config and hooks, and editor and agent settings, are read-only.")
    sentences.append("Credentials are hidden.")
    if not shell.has_whole_network and sys.platform == "linux":
        but = ", apart from the listed ports" if any(host.is_local for host in shell.hosts) else ""
        sentences.append(f"localhost is shared by these calls, but is not the user's{but}.")
    return " ".join(sentences)


def _network_limit(shell: Shell) -> str:
    if shell.hosts:
        return f", network only to {', '.join(map(str, shell.hosts))}"
    return "" if shell.has_whole_network else ", no network"
