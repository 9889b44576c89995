"""The program behind `git_add`, unless that names only files in an ordinary repository.

`git add` would look into submodules, under their own config, and take all that a folder holds. So
the changes are listed, and then given to git one by one.
"""

import os
import sys
from collections.abc import Collection

from customtools_mcp.bundled.git import (
    HOOK_KEYS,
    FileChange,
    blanking,
    changes,
    filters_among,
    literal,
    output_of,
    own_programs,
    read,
)
from customtools_mcp.state.project_dotenv import is_dotenv_name


def main(*arguments: str) -> None:
    if arguments == ("filters",):  # The server asks this first, to see whether a question is due.
        print(filters_among(own_programs()))
        return
    end = arguments.index("--")
    hidden, paths = arguments[:end], arguments[end + 1 :]
    pathspecs = [literal(path) for path in paths]
    excluded = [literal(path, "exclude,literal") for path in hidden]
    found = changes([*pathspecs, *excluded], [], untracked=True)
    named = {os.path.normpath(path) for path in paths}
    _require_known(named, found)

    chosen = []
    notes = []
    for change in found:
        reason = None if os.path.normpath(change.path) in named else _why_left_out(change)
        if reason:
            notes.append(f"Left out {change.path}, which {reason}. Name it to stage it.")
        elif change.unstaged != " ":
            chosen.append(change.path.removesuffix("/"))
    update = [*blanking(HOOK_KEYS), "update-index", "--add", "--remove", "--replace", "-z", "--stdin"]
    output_of(update, stdin=b"".join(os.fsencode(path) + b"\0" for path in chosen))
    for path in chosen:
        print(f"add '{path}'" if os.path.lexists(path) else f"remove '{path}'")
    for note in notes:
        print(note)


def _why_left_out(change: FileChange) -> str | None:
    if change.is_conflict:
        return "has a conflict"
    if change.path.endswith("/"):
        return "is another repository"
    if change.unstaged not in " D" and is_dotenv_name(os.path.basename(change.path)):
        return "may hold secrets"
    return None


def _require_known(named: Collection[str], found: list[FileChange]) -> None:
    """A path with no change must be one that git tracks."""
    changed = [os.path.normpath(change.path) + os.sep for change in found]
    for path in named:
        if path == "." or any(each.startswith(path + os.sep) for each in changed):
            continue
        if not read("ls-files", "--", literal(path)):
            reason = "is ignored, or holds no file" if os.path.lexists(path) else "does not exist"
            sys.exit(f"Nothing was staged: {path} {reason}.")
