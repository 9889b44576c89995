"""Mode `powershell`.

The source travels in a variable and a fixed prologue runs it: no quoting can go wrong, syntax errors come out as
plain text, and an approval shows it as it was written.
"""

import ntpath
import re
import sys
from collections.abc import Mapping

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.model import Tool
from customtools_mcp.plans.plan import Invocation
from customtools_mcp.policy.programs import first_found, locate

SOURCE_VARIABLE = "CUSTOMTOOLS_SOURCE"
_POLICY_VARIABLE = "PSEXECUTIONPOLICYPREFERENCE"

_PROLOGUE = (
    "$ProgressPreference = 'SilentlyContinue'",
    "$OutputEncoding = [Text.UTF8Encoding]::new($false)",
    "try { [Console]::InputEncoding = [Console]::OutputEncoding = $OutputEncoding } catch {}",
    "if ($PSStyle) { $PSStyle.OutputRendering = 'PlainText' }",
    f"try {{ $__code = [scriptblock]::Create($env:{SOURCE_VARIABLE}) }}"
    " catch { [Console]::Error.WriteLine($_.Exception.InnerException.Message); exit 1 }",
    # $? has to be read inside the block. Source with named blocks takes no trailer, and runs as it is.
    f"try {{ $__code = [scriptblock]::Create($env:{SOURCE_VARIABLE} + [char]10 + [char]10 + '$__ok = $?') }}"
    " catch {}",
    f"$env:{SOURCE_VARIABLE} = $null",
    "$__ok = $true",
)
_EPILOGUE = "if ($__ok) { exit 0 } elseif ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 }"


def lead(tool: Tool) -> list[str]:
    return [tool.executable or "pwsh", *start_up_options(tool), "-Command", tool.command or ""]


def is_powershell(program: str) -> bool:
    return ntpath.basename(program).lower().removesuffix(".exe") in ("pwsh", "pwsh-preview", "powershell")


def start_up_options(tool: Tool) -> list[str]:
    options = ["-NoLogo", "-NoProfile"]
    if not tool.interactive:
        options.append("-NonInteractive")
    # Windows' stock policy runs no script at all, npm's shim included. This one still refuses an
    # unsigned download, lasts for the process alone, and gives way to Group Policy.
    states_policy = any(name.upper() == _POLICY_VARIABLE for name in tool.env)
    if sys.platform == "win32" and not states_policy:
        options += ["-ExecutionPolicy", "RemoteSigned"]
    return options


def invoke(definition: Definition, _args: list[str], env: Mapping[str, str]) -> Invocation:
    tool = definition.tool
    source = str(tool.command)
    shell = locate(tool.executable, definition, env) if tool.executable else find_powershell(env)
    # Naming $input makes PowerShell consume stdin, which would leave none for [Console]::In.
    run = "$input | . $__code" if re.search(r"(?i)\$input\b", source) else ". $__code"
    # Out-Default finishes a table before `exit` can drop it.
    script = "; ".join([*_PROLOGUE, f"{run} | Out-Default", _EPILOGUE])
    return Invocation((shell, *lead(tool)[1:-1], script), {SOURCE_VARIABLE: source})


def find_powershell(env: Mapping[str, str]) -> str:
    root = env.get("SYSTEMROOT")
    if root:  # For clients that pass on a bare PATH.
        env = {**env, "PATH": rf"{env.get('PATH', '')};{root}\System32\WindowsPowerShell\v1.0"}
    return first_found(("pwsh", "powershell.exe"), env)
