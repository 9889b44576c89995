"""A way to start this very program that will still work tomorrow, from any folder."""

import json
import os
import shutil
import sys
from importlib.metadata import distribution
from pathlib import Path

import customtools_mcp
from customtools_mcp import NAME
from customtools_mcp.failures import Refusal
from customtools_mcp.state.host import Host

_AS_A_MODULE = ("-m", customtools_mcp.__name__)
# Spares the imports behind -m, which are a quarter of the time that a shared server's front takes.
_AS_A_STATEMENT = ("-c", f"from {customtools_mcp.__name__}.__main__ import main; main()")


def lasting_command(host: Host, *, shared: bool = False) -> list[str]:
    if not _is_in_a_cache(Path(sys.prefix)):
        # Without -P, a module in the client's current folder would be imported in place of ours.
        return [sys.executable, "-P", *(_AS_A_STATEMENT if shared else _AS_A_MODULE)]
    uv = host.environ.get("UV") or shutil.which("uv", path=lasting_search_path(host))
    origin = distribution(NAME).read_text("direct_url.json")
    if not uv or not origin:
        missing = "uv is not installed" if origin else "nothing records where it came from"
        raise Refusal(
            f"{NAME} is running from a cache ({sys.prefix}) and can't be fetched again, "
            f"because {missing}; install it with `uv tool install` or `pipx install`, "
            "then run this again"
        )
    # Never the bare name, which would fetch whatever a package index has under it.
    return [uv, "tool", "run", "--from", _requirement(origin), NAME]


def lasting_search_path(host: Host) -> str:
    """Today's PATH, less the folders that are in a cache or depend on the current folder."""
    folders = filter(os.path.isabs, os.get_exec_path(host.environ))
    lasting = [folder for folder in folders if not _is_in_a_cache(Path(folder).parent)]
    return os.pathsep.join(lasting)


def _is_in_a_cache(environment: Path) -> bool:
    # Only a tag above it counts: uv also tags each lasting environment, to keep it out of backups.
    return any(os.path.exists(folder / "CACHEDIR.TAG") for folder in environment.parents)


def _requirement(direct_url_json: str) -> str:
    origin = json.loads(direct_url_json)
    url = origin["url"]
    if "vcs_info" in origin:
        checkout = origin["vcs_info"]
        url = f"{checkout['vcs']}+{url}@{checkout['commit_id']}"
    if origin.get("subdirectory"):
        url += f"#subdirectory={origin['subdirectory']}"
    return f"{NAME} @ {url}"
