"""The variables that send a confined program to its private temp folder, and past a proxy that it can't reach."""

import os
from collections.abc import Mapping

_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "ftp_proxy")


def pointing_at(temp: str) -> dict[str, str]:
    variables = dict.fromkeys(("TMPDIR", "TMP", "TEMP"), temp)
    variables["TMPPREFIX"] = os.path.join(temp, "zsh")  # For its here-documents, zsh reads only this.
    return variables


def without_proxies(env: Mapping[str, str]) -> dict[str, str]:
    """With no network, a proxy would only stand between a call and the loopback."""
    return {name: value for name, value in env.items() if name.lower() not in _PROXIES}
