"""The program behind `git_switch`. It and the git that it starts run in the tool's sandbox.

Before the question, the server runs its `changes` and `diff` steps. After a yes, it gives the
program the commit, and a digest of each protected file that the person saw.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from typing import NoReturn

from customtools_mcp.bundled.file_versions import ABSENT, FileVersion
from customtools_mcp.bundled.git import HOOK_KEYS, NO_HOOKS, PLAIN_NAMES, blanking, output_of, read

# Git says this of a file that it couldn't replace, and may still exit with 0.
_LEFT_BEHIND = re.compile(rb"(?m)^(error|warning): unable to (unlink|create|write|stat|read) ")
_KINDS = {"100644": "file", "100755": "executable file", "120000": "symlink"}


def main(branch: str, option: str = "") -> None:
    request = json.loads(sys.stdin.read() or "{}")
    if option == "--create":
        # A new branch changes no file, so it needs no hook, and without hooks it needs no approval.
        _switch(["--create", branch], _without_hooks())
    elif request.get("step") == "changes":
        print(json.dumps(_changes(branch)))
    elif request.get("step") == "diff":
        print(json.dumps(_diff(request["commit"], request["paths"])))
    elif request:
        _switch_as_approved(branch, request["commit"], request["digests"], request["is_confined"])
    else:
        _switch([branch])


def _changes(branch: str) -> dict[str, object]:
    """The commit that the branch is at, and the paths that differ there."""
    top = _top()
    commit = _commit_of(branch)
    head = read("rev-parse", "--quiet", "--verify", "HEAD", may_fail=True).strip()
    listing = ["ls-tree"]  # Before the first commit, every path differs.
    if head:
        listing = ["diff-tree", "--no-renames", "--ignore-submodules=none", head]
    paths = read("-C", top, *listing, "-r", "-z", "--name-only", commit).split("\0")[:-1]
    return {"top": top, "commit": commit, "paths": paths}


def _diff(commit: str, paths: Sequence[str]) -> dict[str, object]:
    """It starts from what is on disk, since the model may have written HEAD and the index."""
    os.chdir(_top())
    lines = []
    digests = {}
    for path in paths:
        new = _version_in(commit, path)
        lines += new.diff_from(FileVersion.on_disk(path), path)
        digests[path] = new.digest()
    return {"lines": lines, "digests": digests}


def _switch_as_approved(branch: str, commit: str, digests: dict[str, str], is_confined: bool) -> None:
    if _commit_of(branch) != commit:
        sys.exit(f"{branch} has moved since the user was asked. Nothing was changed.")
    options = []
    is_untracked = is_confined and not _commits_in(["heads"], branch)
    if is_untracked:
        options = ["-c", "branch.autoSetupMerge=false"]
    if digests:
        _switch_with_open_files(branch, options, digests)
    else:
        _switch([branch], options)
    if is_untracked:
        print("It has no upstream, since git's config is protected. The user can run `git branch -u`.")


def _switch_with_open_files(branch: str, options: list[str], digests: dict[str, str]) -> None:
    os.chdir(_top())
    before = {path: FileVersion.on_disk(path) for path in digests}
    try:
        # A hook could write the opened files with something that the person never saw.
        _switch([branch], options + _without_hooks())
    finally:
        _undo_unapproved(before, digests)
    print("No hook ran, since protected files were open.")


def _undo_unapproved(before: dict[str, FileVersion], digests: dict[str, str]) -> None:
    """A filter, an attribute or a swapped object can make git write other bytes than were shown."""
    undone = []
    for path, old in before.items():
        if FileVersion.on_disk(path).digest() not in (digests[path], old.digest()):
            old.write_to(path)
            undone.append(path)
    if undone:
        names = ", ".join(undone)
        _fail_halfway(f"git wrote other bytes than the user approved, so {names} was put back")


def _switch(arguments: Sequence[str], options: Sequence[str] = ()) -> None:
    command = ["git", *PLAIN_NAMES, *options, "switch", "--no-overwrite-ignore", *arguments]
    env = {**os.environ, "BLANK": "", "LANGUAGE": "en"}
    done = subprocess.run(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    sys.stdout.buffer.write(done.stdout)
    sys.stdout.buffer.flush()
    if _LEFT_BEHIND.search(done.stdout):
        _fail_halfway("git could not change every file")
    if done.returncode:
        sys.exit(done.returncode)


def _fail_halfway(reason: str) -> NoReturn:
    sys.exit(f"The checkout is incomplete: {reason}. Commit nothing, and tell the user.")


def _without_hooks() -> list[str]:
    return [*NO_HOOKS, *blanking(HOOK_KEYS)]


def _top() -> str:
    return read("rev-parse", "--show-toplevel").removesuffix("\n")


def _commit_of(branch: str) -> str:
    """As `git switch` finds it: a local branch, or else the one remote branch of that name."""
    preferred = read("config", "checkout.defaultRemote", may_fail=True).strip()
    remotes = [f"remotes/{remote}" for remote in read("remote").split()]
    for folders in (["heads"], [f"remotes/{preferred}"], remotes):
        commits = _commits_in(folders, branch)
        if len(commits) == 1:
            return commits[0]
    sys.exit(f"{branch} is neither a local branch nor a branch of exactly one remote.")


def _commits_in(folders: Sequence[str], branch: str) -> list[str]:
    commits = []
    for folder in folders:
        ref = f"refs/{folder}/{branch}"
        commits += read("show-ref", "--verify", "--hash", ref, may_fail=True).split()
    return commits


def _version_in(commit: str, path: str) -> FileVersion:
    entry = read("--literal-pathspecs", "ls-tree", "-z", commit, "--", path).split()
    if not entry or entry[0] not in _KINDS:
        return ABSENT
    return FileVersion(_KINDS[entry[0]], output_of(["cat-file", "blob", entry[2]]))
