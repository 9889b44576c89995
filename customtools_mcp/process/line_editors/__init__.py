"""Settings that make line editors take typed text as it is, with no completing or indenting."""

import os
import shutil

from customtools_mcp.process.child import Command

_FOLDER = os.path.dirname(os.path.realpath(__file__))
_SIMPLE_PROMPTS = {"PYTHON_BASIC_REPL": "1", "IPY_TEST_SIMPLE_PROMPT": "1"}


def made_plain(command: Command) -> Command:
    """Return the command with settings that also reach the programs which it starts."""
    env = {**_SIMPLE_PROMPTS, **command.env}
    env.setdefault("PYTHONSTARTUP", os.path.join(_FOLDER, "pythonstartup"))
    env["INPUTRC"] = os.path.join(_FOLDER, "inputrc")
    env["EDITRC"] = os.path.join(_FOLDER, "editrc")
    powershell = _powershell(command)
    if powershell:
        # PowerShell puts its own modules first, unless the list already has a place for them.
        its_own = os.path.join(os.path.dirname(os.path.realpath(powershell)), "Modules")
        folders = [_FOLDER, env.get("PSModulePath"), its_own]
        env["PSModulePath"] = os.pathsep.join(filter(None, folders))
    return command._replace(env=env, shown=(*command.shown, _FOLDER))


def _powershell(command: Command) -> str | None:
    if os.path.basename(command.argv[0]).startswith("pwsh"):
        return command.argv[0]
    return shutil.which("pwsh", path=command.env.get("PATH"))
