"""The program behind `git_unstage`. It refuses to drop what only git's index holds."""

import sys

from customtools_mcp.bundled.git import changes, literal, own_programs, read, switch_off


def main(*paths: str) -> None:
    pathspecs = [literal(path) for path in paths]
    options = switch_off(own_programs())
    staged = []
    refusals = []
    for change in changes(pathspecs, options, untracked=False):
        if change.is_conflict:
            refusals.append(f"{change.path} has a conflict, which git would forget. Resolve it first.")
        elif change.staged not in " D" and change.unstaged != " ":
            refusals.append(
                f"{change.path} has changed since it was staged, and the staged content would be "
                "lost. Commit that, or call git_add first to give it up."
            )
        elif change.staged != " ":
            staged.append(change.path)
    if refusals:
        sys.exit("\n".join(["Nothing was unstaged.", *refusals]))
    if not staged:
        print("Nothing is staged there.")
        return
    read(*options, "reset", "--quiet", "--", *pathspecs)
    for path in staged:
        print(f"unstage '{path}'")
