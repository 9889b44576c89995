"""Variables that spare a confined program from running into its fence."""

import glob
import os
from collections.abc import Mapping
from contextlib import suppress

from customtools_mcp.sandbox.fence import Fence

_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "ftp_proxy")
BEHIND_THE_PROXY = {
    "npm_config_update_notifier": "false",  # Or each `npm test` would be refused a host.
    "pnpm_config_fetch_retries": "0",  # Or pnpm would try a refused host for over a minute.
    "pnpm_config_verify_deps_before_run": "false",  # Or any script could start an install.
}


def pointing_at(temp: str) -> dict[str, str]:
    variables = dict.fromkeys(("TMPDIR", "TMP", "TEMP"), temp)
    variables["TMPPREFIX"] = os.path.join(temp, "zsh")  # For its here-documents, zsh reads only this.
    return variables


def without_proxies(env: Mapping[str, str]) -> dict[str, str]:
    """With no network, a proxy would only stand between a call and the loopback."""
    return {name: value for name, value in env.items() if name.lower() not in _PROXIES}


def without_tracking(env: Mapping[str, str], fence: Fence) -> dict[str, str]:
    """So that `git switch` to a remote's branch doesn't fail at noting its upstream in the config."""
    repository, count = fence.repository, env.get("GIT_CONFIG_COUNT") or "0"
    if repository is None or not count.isdecimal():
        return {}
    if os.path.realpath(os.path.join(repository.common_folder, "config")) not in fence.frozen:
        return {}
    file = os.path.join(fence.cache, "gitconfig")
    with suppress(FileExistsError), open(file, "x") as settings:
        settings.write("[branch]\n\tautoSetupMerge = false\n")
    folder = glob.escape(os.path.realpath(repository.git_folder).replace(os.sep, "/"))
    return {
        "GIT_CONFIG_COUNT": str(int(count) + 1),
        f"GIT_CONFIG_KEY_{count}": f"includeIf.gitdir:{folder}.path",
        f"GIT_CONFIG_VALUE_{count}": file,
    }
