"""A private pnpm store that a confined call sees at the path of the user's own.

`node_modules` records its store's path, and pnpm refuses to add to it from any other. With one
path for both, the user and the agent can take turns. Only Linux can mount one over the other.
"""

import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress

from customtools_mcp.paths import entries_of, is_inside, is_within, read_small
from customtools_mcp.sandbox.fence import Fence

_VARIABLES = ("pnpm_config_store_dir", "npm_config_store_dir")  # From pnpm 11, and before it.
_USERS_OWN = ".own"


def variables(env: Mapping[str, str], fence: Fence) -> dict[str, str]:
    """Name the store, or pnpm would pick one on the workspace's own mount."""
    store = _store_to_cover(env, fence)
    return dict.fromkeys(_VARIABLES, store) if store else {}


def covered(env: Mapping[str, str], fence: Fence) -> str:
    """Return the folder that the private stores cover, or "" if there is none."""
    store = _store_to_cover(env, fence)
    return os.path.realpath(store) if store else ""


def mounts(env: Mapping[str, str], fence: Fence) -> list[str]:
    """Make the private stores, one for each format, and return bubblewrap's options for them."""
    store = covered(env, fence)
    if not store:
        return []
    options = ["--tmpfs", store, "--ro-bind", store, os.path.join(store, _USERS_OWN)]
    for entry in entries_of(store):
        if not re.fullmatch(r"v\d+", entry.name):
            continue
        # Beside the cache and not in it, where a call could swap it for a symlink.
        private = f"{fence.cache}-pnpm-{entry.name}"
        os.makedirs(private, exist_ok=True)
        os.utime(private)
        if os.path.isdir(os.path.join(entry.path, "links")):
            # Projects, and the pnpm that they pin, run straight from this folder.
            links = os.path.join(store, _USERS_OWN, entry.name, "links")
            with suppress(FileExistsError):
                os.symlink(links, os.path.join(private, "links"))
        options += ["--bind", private, entry.path]
    return options


def _store_to_cover(env: Mapping[str, str], fence: Fence) -> str | None:
    workspace = fence.policy.workspace
    if sys.platform != "linux" or not fence.cache:
        return None
    if not os.path.exists(os.path.join(workspace, "pnpm-lock.yaml")):
        return None
    for name in ("pnpm-workspace.yaml", ".npmrc"):
        if re.search("storeDir|store-dir", read_small(os.path.join(workspace, name))):
            return None
    store = _users_store(env)
    real = os.path.realpath(store)
    fenced = (*fence.writable, *fence.policy.exposed, *fence.hidden)
    if is_inside(real, fenced) or any(is_within(path, real) for path in fenced):
        return None
    return store if os.path.isdir(real) else None


def _users_store(env: Mapping[str, str]) -> str:
    home = env.get("HOME") or os.path.expanduser("~")
    data = env.get("XDG_DATA_HOME") or os.path.join(home, ".local", "share")
    usual = os.path.join(env.get("PNPM_HOME") or os.path.join(data, "pnpm"), "store")
    return env.get(_VARIABLES[0]) or env.get(_VARIABLES[1]) or usual
