"""Mode `powershell`.

The source travels in a variable and a fixed prologue runs it: no quoting can go wrong, syntax errors come out as
plain text, and an approval shows it as it was written.
"""

import re
from collections.abc import Mapping

from customtools_mcp.definitions.documents import Definition
from customtools_mcp.definitions.model import Tool
from customtools_mcp.plans.plan import Invocation
from customtools_mcp.plans.programs import first_found, locate

SOURCE_VARIABLE = "CUSTOMTOOLS_SOURCE"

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
    return [tool.executable or "pwsh", "-NoLogo", "-NoProfile", "-NonInteractive", "-Command", tool.command or ""]


def invoke(definition: Definition, _args: list[str], env: Mapping[str, str]) -> Invocation:
    tool, source = definition.tool, str(definition.tool.command)
    shell = locate(tool.executable, definition, env) if tool.executable else find_powershell(env)
    # Naming $input makes PowerShell consume stdin, which would leave none for [Console]::In.
    run = "$input | . $__code" if re.search(r"(?i)\$input\b", source) else ". $__code"
    # Out-Default finishes a table before `exit` can drop it.
    script = "; ".join([*_PROLOGUE, f"{run} | Out-Default", _EPILOGUE])
    return Invocation((shell, *lead(tool)[1:-1], script), {SOURCE_VARIABLE: source})


def find_powershell(env: Mapping[str, str]) -> str:
    if root := env.get("SYSTEMROOT"):  # For clients that pass on a bare PATH.
        env = {**env, "PATH": rf"{env.get('PATH', '')};{root}\System32\WindowsPowerShell\v1.0"}
    return first_found(("pwsh", "powershell.exe"), env)
