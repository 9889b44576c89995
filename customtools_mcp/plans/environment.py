"""What a child inherits from the server's environment."""

import os
import sys
import sysconfig
from collections.abc import Iterable, Mapping, Sequence

from customtools_mcp.definitions.variables import looks_secret
from customtools_mcp.plans.workspace import Workspace, is_within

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
    "GIT_EDITOR": "false",
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "GH_PROMPT_DISABLED": "1",
    "SSH_ASKPASS_REQUIRE": "never",
}
_FORCE_COLOUR = ("FORCE_COLOR", "CLICOLOR_FORCE", "COLORTERM", "PY_COLORS")
_SET_BY_LAUNCHERS = ("UV", "UV_RUN_RECURSION_DEPTH", "UV_INTERNAL__PARENT_INTERPRETER", "VIRTUAL_ENV")


def spelled(name: str) -> str:
    """A variable's one spelling: Windows ignores case."""
    return name.upper() if sys.platform == "win32" else name


class Inheritance:
    """The server's environment, split into what every child gets and what only `passEnv` releases."""

    def __init__(self, environ: Mapping[str, str], credential_refs: Iterable[str], workspace: Workspace) -> None:
        refs = set(map(spelled, credential_refs))
        own = _without_launcher({name: environ[name] for name in environ if name not in _FORCE_COLOUR}, workspace)
        self._withheld = {name: value for name, value in own.items() if name in refs or looks_secret(name, value)}
        self._all_withheld = tuple(sorted(self._withheld))
        self._open = {name: value for name, value in own.items() if name not in self._withheld} | UNATTENDED
        if sys.platform == "win32":
            # Some clients strip these, and cmd.exe finds no program without them.
            if ".EXE" not in self._open.get("PATHEXT", "").upper():
                self._open["PATHEXT"] = ".COM;.EXE;.BAT;.CMD"
            self._open.setdefault("SYSTEMROOT", r"C:\Windows")

    def for_child(self, pass_env: Sequence[str]) -> tuple[dict[str, str], tuple[str, ...]]:
        """The child's variables, and the names that it doesn't get."""
        if not pass_env:
            return self._open.copy(), self._all_withheld
        passed = {name: self._withheld[name] for name in map(spelled, pass_env) if name in self._withheld}
        return self._open | passed, tuple(sorted(self._withheld.keys() - passed.keys()))


def _without_launcher(environ: dict[str, str], workspace: Workspace) -> dict[str, str]:
    """Undo what uvx or the like did to start this server, or `python` would be ours and not the project's.

    A virtual environment that the user activated, or that belongs to the project, stays.
    """
    prefix = os.path.realpath(sys.prefix)
    is_ours = "VIRTUAL_ENV" in environ and os.path.realpath(environ["VIRTUAL_ENV"]) == prefix
    is_wanted = (is_ours and "VIRTUAL_ENV_PROMPT" in environ) or (
        workspace.is_boundary and is_within(prefix, workspace.path)
    )
    if sys.prefix == sys.base_prefix or is_wanted or not (is_ours or "UV" in environ):
        return environ
    scripts = os.path.realpath(sysconfig.get_path("scripts"))
    folders = [each for each in environ.get("PATH", os.defpath).split(os.pathsep) if os.path.realpath(each) != scripts]
    added = [name for name in _SET_BY_LAUNCHERS if is_ours or name != "VIRTUAL_ENV"]
    return {name: value for name, value in environ.items() if name not in added} | {"PATH": os.pathsep.join(folders)}
