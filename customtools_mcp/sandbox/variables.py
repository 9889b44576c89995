"""The variables that send a confined program to its private temp folder."""

import os
import sys

from customtools_mcp.plans.modes.powershell import SOURCE_VARIABLE
from customtools_mcp.process.child import Command

# PowerShell crashes at its start unless these folders exist or it can make them.
_POWERSHELL_FOLDERS = (
    ("XDG_CACHE_HOME", ".cache", "powershell"),
    ("XDG_DATA_HOME", ".local/share", "powershell/Modules"),
)


def pointing_at(scratch: str, command: Command) -> dict[str, str]:
    names, env = ["TMPDIR", "TMP", "TEMP"], command.env
    if sys.platform != "win32" and (SOURCE_VARIABLE in env or os.path.basename(command.argv[0]) == "pwsh"):
        for name, default, own in _POWERSHELL_FOLDERS:
            if not os.path.isdir(os.path.join(env.get(name) or os.path.join(env.get("HOME", ""), default), own)):
                names.append(name)
    return dict.fromkeys(names, scratch)
