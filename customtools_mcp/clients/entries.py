"""What a client is told about this server: for one user on this machine, or for everyone on a project."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from customtools_mcp import NAME
from customtools_mcp.clients.known import Client
from customtools_mcp.clients.launcher import lasting_command, lasting_search_path
from customtools_mcp.definitions.sources import Sources
from customtools_mcp.failures import Refusal
from customtools_mcp.state.host import Host


class Entry(NamedTuple):
    argv: list[str]
    # None marks a variable that an earlier install may have set, and that must go now.
    env: Mapping[str, str | None]
    defaults: Mapping[str, object]
    caveats: list[str]

    def laid_over(self, existing: Mapping[str, Any]) -> dict[str, Any]:
        """The entry as the client reads it, with whatever the user added to an `existing` one."""
        env = {name: value for name, value in {**existing.get("env", {}), **self.env}.items() if value is not None}
        ours = {"command": self.argv[0], "args": self.argv[1:], "env": env}
        kept = {key: value for key, value in {**self.defaults, **existing}.items() if key not in ours}
        return {key: value for key, value in ours.items() if value} | kept


def user_entry(client: Client, config: Sequence[Path], workspace: Path | None) -> Entry:
    """Spells out everything, since the client may start the server anywhere, with next to no environment."""
    argv = [*lasting_command(), "serve"]
    state_was_moved = os.environ.get("CUSTOMTOOLS_STATE") or os.environ.get("XDG_STATE_HOME")
    env = {"CUSTOMTOOLS_STATE": str(Host.current().folders.state) if state_was_moved else None}
    caveats = []

    sources = Sources.choose(config, Host.current())
    if sources.is_default and not sources.paths[0].exists():
        # The server waits for a default file to appear, but won't start without one that was named.
        if config_home := os.environ.get("XDG_CONFIG_HOME"):
            env["XDG_CONFIG_HOME"] = config_home
        caveats.append(f"There are no tools yet; `{NAME} init` writes some to {sources.paths[0]}.")
    else:
        for path in sources.paths:
            argv += ["--config", str(path)]

    if workspace:
        argv += ["--workspace", str(workspace)]
    elif client.is_desktop:
        caveats.append(
            f"{client.title} may start the server outside any project, where tools that take a path won't run; "
            "--workspace DIR gives them a folder."
        )
    if client.is_desktop:
        env["PATH"] = lasting_search_path()
    return Entry(argv, env, client.defaults, caveats)


def project_entry(client: Client, config: Sequence[Path], project: Path) -> Entry:
    """Names nothing on this machine, so that it can be committed."""
    argv = [NAME, "serve"]
    caveats = [f"Everyone who uses this entry needs `{NAME}` on their PATH."]
    if config:
        for path in Sources.choose(config, Host.current()).paths:
            argv += ["--config", f"{client.project_variable or '.'}/{_within(project, path)}"]
    else:
        caveats.append("It serves each person's own tools; --config PATH shares a file in the project.")

    if client.project_variable:
        argv += ["--workspace", client.project_variable]
    else:
        caveats.append(f"Start {client.title} in the project's top folder, and tell it to trust the project.")
    return Entry(argv, {}, client.defaults, caveats)


def _within(project: Path, path: Path) -> str:
    if not (real := path.resolve()).is_relative_to(project):
        raise Refusal(f"{real} is outside the project, {project}, so others won't have it; move it or use --scope user")
    return real.relative_to(project).as_posix()
