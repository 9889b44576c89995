"""Caches for confined package managers. They last, and nothing unconfined reads them."""

import hashlib
import os
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from customtools_mcp.paths import is_inside
from customtools_mcp.plans.modes.powershell import SOURCE_VARIABLE
from customtools_mcp.policy.confinement import Policy
from customtools_mcp.process.child import Command
from customtools_mcp.process.scratch import remove
from customtools_mcp.sandbox import pnpm_store
from customtools_mcp.sandbox.fence import Fence
from customtools_mcp.state.folders import Folders

_UNUSED_SECONDS = 30 * 24 * 3600
# Each variable, and where in the home folder the user's own is.
_CACHES = {
    "UV_CACHE_DIR": ".cache/uv",
    "PIP_CACHE_DIR": ".cache/pip",
    "npm_config_cache": ".npm",
    "pnpm_config_cache_dir": ".cache/pnpm",
    "YARN_CACHE_FOLDER": ".cache/yarn",
    "BUN_INSTALL_CACHE_DIR": ".bun/install/cache",
    "COMPOSER_CACHE_DIR": ".cache/composer",
    "GOCACHE": ".cache/go-build",
    "CCACHE_DIR": ".cache/ccache",
    "ZIG_GLOBAL_CACHE_DIR": ".cache/zig",
}
# Builds read their dependencies straight from these. With no network to fill a new one, the user's is of more use.
_STORES = {
    "CARGO_HOME": ".cargo",
    "GOMODCACHE": "go/pkg/mod",
    "GRADLE_USER_HOME": ".gradle",
    "NUGET_PACKAGES": ".nuget/packages",
    "DENO_DIR": ".cache/deno",
}
# Where two of them keep what they fetched. They unpack it again in a store that links to it.
_DOWNLOADS = {
    "CARGO_HOME": ("registry/cache", "registry/index", "git/db", "git/checkouts"),
    "GOMODCACHE": ("cache/download",),
}
_LOCK_FILES = ("Cargo.lock", "go.sum")
_SETTINGS_IN_STORES = {
    "CARGO_HOME": ("config.toml", "config", "bin"),
    "GRADLE_USER_HOME": ("gradle.properties",),
}


class Caches:
    def __init__(self) -> None:
        self._prepared: set[str] = set()

    def prepare(self, folder: str, env: Mapping[str, str], folders: Folders) -> None:
        if folder not in self._prepared or not os.path.isdir(folder):
            _prune(folders.private("caches"))
            os.makedirs(folder, exist_ok=True)
            _show_the_users(folder, env)
            self._prepared.add(folder)
        os.utime(folder)


def folder_for(policy: Policy, state: str) -> str:
    """A workspace has two. A tool with its own sandbox may do more, so it doesn't run the shell's."""
    is_shared_with_shell = policy.origin != "tool"
    owner = f"{is_shared_with_shell}:{policy.workspace}"
    return os.path.join(state, "caches", hashlib.sha256(os.fsencode(owner)).hexdigest()[:16])


def pointing_into(command: Command, fence: Fence) -> dict[str, str]:
    """A cache that the fence lets the program write is left where it is."""
    env, folder = command.env, fence.cache
    places = _CACHES | _private_stores(fence)
    if sys.platform != "win32":
        places["XDG_CACHE_HOME"] = ".cache"
        if _is_new_powershell(command):
            places["XDG_DATA_HOME"] = ".local/share"
    variables = pnpm_store.variables(env, fence)
    for variable, usual in places.items():
        own = os.path.join(command.cwd, _users_own(variable, usual, env))
        if not is_inside(own, fence.writable):
            name = variable.upper() if sys.platform == "win32" else variable
            variables[name] = _private(variable, folder)
            if variable in _DOWNLOADS and not fence.network:
                _show_downloads(variable, own, folder, _lock_times(command.cwd))
    if "UV_CACHE_DIR" in variables:
        # No hard link crosses a mount, and uv would say so each time.
        variables["UV_LINK_MODE"] = "copy"
    if "npm_config_cache" in variables and "NPM_CONFIG_CACHE" in env:
        variables["NPM_CONFIG_CACHE"] = variables["npm_config_cache"]
    return variables


def _private_stores(fence: Fence) -> dict[str, str]:
    """A store is private if the call may have a registry to fill it from."""
    hosts = fence.policy.hosts
    if fence.network or not all(host.is_local for host in hosts):
        return _STORES
    # A local port is more often a database, so only the stores that lose nothing by it change.
    return {variable: _STORES[variable] for variable in _DOWNLOADS} if hosts else {}


@lru_cache(maxsize=64)
def _show_downloads(variable: str, own: str, folder: str, lock_times: tuple[float, ...]) -> None:
    """This runs once for each state of the lock files, since the user fetches when those change."""
    if sys.platform != "win32":
        from customtools_mcp.sandbox.downloads import link_into

        for part in _DOWNLOADS[variable]:
            link_into(folder, variable.lower(), own, part)


def _lock_times(folder: str) -> tuple[float, ...]:
    """A call may run in one crate's folder, below the lock file."""
    times = []
    for place in (Path(folder), *Path(folder).parents):
        for name in _LOCK_FILES:
            with suppress(OSError):
                times.append(os.path.getmtime(place / name))
    return tuple(times)


def _private(variable: str, folder: str) -> str:
    return folder if variable == "XDG_CACHE_HOME" else os.path.join(folder, variable.lower())


def _users_own(variable: str, usual: str, env: Mapping[str, str]) -> str:
    home = env.get("HOME") or os.path.expanduser("~")
    return env.get(variable) or os.path.normpath(os.path.join(home, usual))


def _is_new_powershell(command: Command) -> bool:
    """It crashes at its start unless this folder exists or it can make it."""
    if SOURCE_VARIABLE not in command.env and os.path.basename(command.argv[0]) != "pwsh":
        return False
    data = _users_own("XDG_DATA_HOME", ".local/share", command.env)
    return not os.path.isdir(os.path.join(data, "powershell"))


def _show_the_users(folder: str, env: Mapping[str, str]) -> None:
    """Browsers, models and toolchains that the user has downloaded stay readable, through symlinks."""
    if sys.platform == "win32":
        return
    own = _users_own("XDG_CACHE_HOME", ".cache", env)
    with suppress(OSError):
        _link(own, folder, set(os.listdir(own)) - {"powershell", "pnpm"})
    for variable, names in _SETTINGS_IN_STORES.items():
        _link(_users_own(variable, _STORES[variable], env), _private(variable, folder), names)


def _link(source: str, folder: str, names: Iterable[str]) -> None:
    for name in names:
        if os.path.exists(os.path.join(source, name)) and not os.path.islink(folder):
            with suppress(OSError):
                os.makedirs(folder, exist_ok=True)
                os.symlink(os.path.join(source, name), os.path.join(folder, name))


def _prune(home: Path) -> None:
    for folder in home.iterdir():
        with suppress(OSError):
            if time.time() - folder.lstat().st_mtime > _UNUSED_SECONDS:
                remove(str(folder))
