"""What a child inherits from the server's environment."""

import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from customtools_mcp.definitions.variables import is_proxy, looks_secret
from customtools_mcp.paths import is_within
from customtools_mcp.policy.workspace import Workspace

# Nobody is there to read colours, page, edit or type a password.
UNATTENDED = {
    "NO_COLOR": "1",
    "CLICOLOR": "0",
    "TERM": "dumb",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GH_PAGER": "cat",
    "AWS_PAGER": "",
    "EDITOR": "false",
    "VISUAL": "false",
    "GIT_EDITOR": ":",  # Take the message as it is: a rebase goes on, and an empty message is refused.
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "GH_PROMPT_DISABLED": "1",
    "SSH_ASKPASS_REQUIRE": "never",
    "PYTHONUNBUFFERED": "1",  # Or what it printed is lost when it is stopped, and late in a job.
}
_FORCE_COLOUR = ("FORCE_COLOR", "CLICOLOR_FORCE", "COLORTERM", "PY_COLORS")
_SET_BY_LAUNCHERS = ("UV", "UV_RUN_RECURSION_DEPTH", "UV_INTERNAL__PARENT_INTERPRETER", "VIRTUAL_ENV")
# Some clients strip these. Without them cmd.exe finds no program, and ssh.exe exits with 255.
_SET_BY_WINDOWS = re.compile(
    r"""SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PATHEXT|OS|TEMP|TMP|PROGRAMDATA|ALLUSERSPROFILE|PUBLIC|PSMODULEPATH
      | (?:COMMON)?PROGRAM(?:FILES|FILES\(\w+\)|W6432)|(?:LOCAL)?APPDATA|USER(?:PROFILE|NAME|DOMAIN)|HOME(?:DRIVE|PATH)
      | COMPUTERNAME|NUMBER_OF_PROCESSORS|PROCESSOR_\w+""",
    re.VERBOSE,
)


def spelled(name: str) -> str:
    """A variable's one spelling: Windows ignores case."""
    return name.upper() if sys.platform == "win32" else name


class Inheritance:
    """The server's environment, split into what every child gets and what only `passEnv` releases."""

    def __init__(self, environ: Mapping[str, str], credential_refs: Iterable[str], workspace: Workspace) -> None:
        refs = set(map(spelled, credential_refs))
        self._open: dict[str, str] = {}
        self._withheld: dict[str, str] = {}
        for name, value in _without_launcher(dict(environ), workspace).items():
            # Without its proxy a program would go around it, or nowhere. The password is redacted.
            if name in refs or (looks_secret(name, value) and not is_proxy(name)):
                self._withheld[name] = value
            elif name not in _FORCE_COLOUR:
                self._open[name] = value
        self._all_withheld = tuple(sorted(self._withheld))
        self._open |= UNATTENDED
        if sys.platform == "win32":
            if ".EXE" not in self._open.get("PATHEXT", "").upper():  # PowerShell leaves just .CPL there.
                self._open.pop("PATHEXT", None)
            self._open = _set_by_windows() | self._open

    def for_child(self, pass_env: Sequence[str]) -> tuple[dict[str, str], tuple[str, ...]]:
        """The child's variables, and the names that it doesn't get."""
        if not pass_env:
            return self._open.copy(), self._all_withheld
        passed = {name: self._withheld[name] for name in map(spelled, pass_env) if name in self._withheld}
        return self._open | passed, tuple(sorted(self._withheld.keys() - passed.keys()))


if sys.platform == "win32":

    @cache
    def _set_by_windows() -> dict[str, str]:
        """The system's own variables, as it gives them to this user at logon."""
        import win32api
        import win32profile
        import win32security

        access = win32security.TOKEN_QUERY | win32security.TOKEN_DUPLICATE
        token = win32security.OpenProcessToken(win32api.GetCurrentProcess(), access)
        block = {name.upper(): value for name, value in win32profile.CreateEnvironmentBlock(token, False).items()}
        block |= dict.fromkeys(("SYSTEMROOT", "WINDIR"), win32api.GetWindowsDirectory())
        block["COMSPEC"] = os.path.join(win32api.GetSystemDirectory(), "cmd.exe")
        return {name: value for name, value in block.items() if _SET_BY_WINDOWS.fullmatch(name)}


def _without_launcher(environ: dict[str, str], workspace: Workspace) -> dict[str, str]:
    """Undo what uvx or the like did to start this server, or `python` would be ours and not the project's.

    A virtual environment that the user activated, or that belongs to the project, stays.
    """
    prefix = os.path.realpath(sys.prefix)
    is_ours = "VIRTUAL_ENV" in environ and os.path.realpath(environ["VIRTUAL_ENV"]) == prefix
    is_activated = is_ours and "VIRTUAL_ENV_PROMPT" in environ
    is_the_projects = workspace.is_boundary and is_within(prefix, workspace.path)
    was_launched = sys.prefix != sys.base_prefix and (is_ours or "UV" in environ)
    if is_activated or is_the_projects or not was_launched:
        return environ
    scripts = os.path.realpath(sysconfig.get_path("scripts"))
    folders = environ.get("PATH", os.defpath).split(os.pathsep)
    path = os.pathsep.join(each for each in folders if os.path.realpath(each) != scripts)
    added = [name for name in _SET_BY_LAUNCHERS if is_ours or name != "VIRTUAL_ENV"]
    return {name: value for name, value in environ.items() if name not in added} | {"PATH": path}
