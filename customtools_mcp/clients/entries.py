"""What a client is told about this server: for one user here, or for everyone on a project."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from customtools_mcp import NAME
from customtools_mcp.clients.known import TOKEN_VARIABLE, KnownClient
from customtools_mcp.clients.launcher import lasting_command, lasting_search_path
from customtools_mcp.definitions.sources import Sources, project_definitions
from customtools_mcp.failures import Refusal
from customtools_mcp.state.host import Host


class ServerEntry(NamedTuple):
    # The key that says what kind of entry this is: the command's, or the URL's.
    main_key: str
    # What each install sets. None marks what an earlier one may have set, and must go now.
    ours: Mapping[str, object]
    defaults: Mapping[str, object]
    caveats: list[str]
    holds_token: bool = False

    def laid_over(self, existing: Mapping[str, Any]) -> dict[str, Any]:
        """The entry as the client reads it, with whatever the user added to an `existing` one."""
        entry = _patched(existing, self.ours)
        for key, value in self.defaults.items():
            entry.setdefault(key, value)
        return entry


def user_entry(
    client: KnownClient,
    host: Host,
    config: Sequence[Path],
    workspace: Path | None,
    *,
    shared: bool,
) -> ServerEntry:
    """Spells everything out: the client may start the server anywhere, with few variables."""
    argv = [*lasting_command(host, shared=shared), *_serve(shared)]
    env: dict[str, str | None] = {"CUSTOMTOOLS_STATE": None}
    if host.environ.get("CUSTOMTOOLS_STATE") or host.environ.get("XDG_STATE_HOME"):
        env["CUSTOMTOOLS_STATE"] = str(host.folders.state)
    caveats = []

    sources = Sources.choose(config, host)
    if sources.is_default and not sources.paths[0].exists():
        # The server waits for a default file to appear, but won't start without one that was named.
        if host.environ.get("XDG_CONFIG_HOME"):
            env["XDG_CONFIG_HOME"] = host.environ["XDG_CONFIG_HOME"]
        caveats.append(f"There are no tools yet; `{NAME} init` writes some to {sources.paths[0]}.")
    else:
        for path in sources.paths:
            argv += ["--config", str(path)]

    if workspace:
        argv += ["--workspace", str(workspace)]
    elif client.is_desktop:
        caveats.append(
            f"{client.title} may start the server outside any project, where tools that take a "
            "path won't run; --workspace DIR gives them a folder."
        )
    if client.is_desktop:
        env["PATH"] = lasting_search_path(host)
    return _stdio_entry(client, argv, env, caveats)


def project_entry(
    client: KnownClient,
    host: Host,
    config: Sequence[Path],
    project: Path,
    *,
    shared: bool,
) -> ServerEntry:
    """Names nothing on this machine, so that it can be committed."""
    argv = [NAME, *_serve(shared)]
    caveats = [f"Everyone who uses this entry needs `{NAME}` on their PATH."]
    if not shutil.which(NAME, path=lasting_search_path(host)):
        caveats.append("It is not on yours; `uv tool install` or `pipx install` puts it there.")

    own = project_definitions(project)
    if own and not config:
        config = [own]
    if config:
        for path in Sources.choose(config, host).paths:
            argv += ["--config", f"{client.project_variable or '.'}/{_within(project, path)}"]
    else:
        caveats.append(f"It serves each person's own tools; `{NAME} init --project` writes some to share.")

    if client.project_variable:
        argv += ["--workspace", client.project_variable]
    else:
        caveats.append(f"Start {client.title} in the project's top folder, and tell it to trust the project.")
    return _stdio_entry(client, argv, {}, caveats)


def http_entry(client: KnownClient, url: str, token: str | None) -> ServerEntry:
    """Without a `token`, the client is told to take one from its environment."""
    http = client.http
    if http is None:
        raise Refusal(f"{client.title}'s config takes no URL; use --shared instead of --http")
    ours: dict[str, object] = {http.url: url}
    caveats = []
    # Each way of giving the token first removes the other, which an earlier install may have used.
    if token:
        ours |= dict.fromkeys(http.token_from_environment or {})
        ours[http.headers] = {"Authorization": f"Bearer {token}"}
        caveats.append("The file now holds your token, so keep it out of repositories.")
    elif http.token_from_environment:
        ours[http.headers] = {"Authorization": None}
        ours |= http.token_from_environment
        caveats.append(
            f"The entry holds no token. Start {client.title} with {TOKEN_VARIABLE} set to what `{NAME} token` prints."
        )
    else:
        raise Refusal(
            f"{client.title} can't take the token from its environment, and a token is neither "
            "printed nor put where it could be committed; use --shared instead of --http"
        )
    return ServerEntry(http.url, ours, {**http.defaults, **client.defaults}, caveats, bool(token))


def _serve(shared: bool) -> list[str]:
    return ["serve", "--shared"] if shared else ["serve"]


def _stdio_entry(
    client: KnownClient,
    argv: list[str],
    env: Mapping[str, str | None],
    caveats: list[str],
) -> ServerEntry:
    keys = client.stdio
    ours: dict[str, object] = {keys.command: argv}
    if keys.args:
        ours = {keys.command: argv[0], keys.args: argv[1:]}
    ours[keys.env] = env
    return ServerEntry(keys.command, ours, {**keys.defaults, **client.defaults}, caveats)


def _patched(table: Mapping[str, Any], changes: Mapping[str, object]) -> dict[str, Any]:
    """Changes reach into inner tables. None removes a key, and so does leaving its table empty."""
    patched = dict(table)
    for key, change in changes.items():
        value = change
        if isinstance(change, Mapping):
            value = _patched(table.get(key, {}), change) or None
        if value is None:
            patched.pop(key, None)
        else:
            patched[key] = value
    return patched


def _within(project: Path, path: Path) -> str:
    real = path.resolve()
    if not real.is_relative_to(project):
        raise Refusal(f"{real} is outside the project, {project}, so others won't have it; move it or use --scope user")
    return real.relative_to(project).as_posix()
