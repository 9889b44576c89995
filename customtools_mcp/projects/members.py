"""The patterns with which a monorepo lists its packages: `*`, `**`, and `!` to leave some out."""

import os
import re
from pathlib import Path, PurePosixPath


def is_member(relative: Path, patterns: list[str]) -> bool:
    path = f"{relative.as_posix()}/"
    matching = [each for each in patterns if re.fullmatch(_as_regex(each.removeprefix("!")), path)]
    return bool(matching) and not any(each.startswith("!") for each in matching)


def members(folder: Path, manifest: str, patterns: list[str]) -> list[Path]:
    """Return the folders below this one that the patterns list and that hold a manifest."""
    found = []
    deepest = max((len(PurePosixPath(each).parts) for each in patterns), default=0)
    has_any_depth = any("**" in each for each in patterns)
    for place, folders, files in os.walk(folder):
        relative = Path(place).relative_to(folder)
        if relative.parts and manifest in files and is_member(relative, patterns):
            found.append(Path(place))
        folders[:] = [name for name in folders if name != "node_modules" and name[0] != "."]
        if len(relative.parts) >= deepest and not has_any_depth:
            folders.clear()
    return sorted(found)


def _as_regex(pattern: str) -> str:
    regex = ""
    for part in PurePosixPath(pattern).parts:
        if part == "**":
            regex += "(?:[^/]+/)*"
        else:
            regex += "[^/]*".join(map(re.escape, re.split(r"\*+", part))) + "/"
    return regex
