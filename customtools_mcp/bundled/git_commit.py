"""The program behind `git_commit`. It, its git and the hooks run in the tool's sandbox.

If the commit is to be signed, the server runs the `describe` step before the question. After a
yes it runs the `signed` step, with the commit's text and the signature that it got outside.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from customtools_mcp.bundled.git import PLAIN_NAMES, PROGRAM_KEYS, blanking, read

# Git runs this in place of gpg. It has one signature, and gives it only for the commit it fits.
_STAND_IN = r"""#!/bin/sh
cat >"$0.made"
cmp -s "$0.made" "$0.approved" || exit 1
printf '\n[GNUPG:] SIG_CREATED \n' >&2
cat "$0.signature"
"""


def main(step: str = "") -> None:
    _require_something_staged()
    if step == "describe":
        print(json.dumps(_describe()))
    elif step == "signed":
        request = json.load(sys.stdin)
        _commit_signed(os.fsencode(request["commit"]), os.fsencode(request["signature"]))
    else:
        sys.exit(subprocess.run(["git", *PLAIN_NAMES, "commit", "--file=-"]).returncode)


def _require_something_staged() -> None:
    """With nothing staged, git would look into the submodules, under their own config."""
    read("rev-parse", "--git-dir")
    staged = read("diff", "--cached", "--name-only", "--no-relative", "--ignore-submodules=none")
    if not staged and not _commit_at("MERGE_HEAD"):
        sys.exit("Nothing is staged: call git_add first.")


def _describe() -> dict[str, object]:
    """Return the header of the commit that git would make now, and the files that it changes."""
    tree = read(*blanking(PROGRAM_KEYS), "write-tree").strip()
    head = _commit_at("HEAD")
    header = [f"tree {tree}"]
    for parent in filter(None, [head, *_merged_commits()]):
        header.append(f"parent {parent}")
    header.append(f"author {_author()}")
    header.append(f"committer {read('var', 'GIT_COMMITTER_IDENT').strip()}")
    encoding = read("config", "i18n.commitEncoding", may_fail=True).strip()
    if encoding.lower() not in ("", "utf-8", "utf8"):
        header.append(f"encoding {encoding}")

    before = head or read("hash-object", "-t", "tree", "--stdin").strip()
    top = read("rev-parse", "--show-toplevel").removesuffix("\n")
    options = ["-C", top, "--no-replace-objects", *PLAIN_NAMES]
    listing = ["diff-tree", "-r", "--no-renames", "--abbrev=12", "--ignore-submodules=none"]
    files = read(*options, *listing, before, tree).split("\n")[:-1]
    return {"header": "\n".join(header), "files": files}


def _commit_at(name: str) -> str:
    return read("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", may_fail=True).strip()


def _merged_commits() -> list[str]:
    if not _commit_at("MERGE_HEAD"):
        return []
    file = read("rev-parse", "--git-path", "MERGE_HEAD").removesuffix("\n")
    return [_commit_at(name) for name in Path(file).read_text("ascii").split()]


def _author() -> str:
    """A cherry-pick keeps the author of the commit that it copies."""
    picked = _commit_at("CHERRY_PICK_HEAD")
    if picked:
        return _field(read("cat-file", "commit", picked), "author")
    return read("var", "GIT_AUTHOR_IDENT").strip()


def _field(commit: str, name: str) -> str:
    return commit.partition(f"\n{name} ")[2].partition("\n")[0]


def _commit_signed(commit: bytes, signature: bytes) -> None:
    env = dict(os.environ)
    for role in ("author", "committer"):
        date = _field(os.fsdecode(commit), role).rpartition("> ")[2]
        env[f"GIT_{role.upper()}_DATE"] = f"@{date}"
    with tempfile.TemporaryDirectory() as folder:
        stand_in = Path(folder, "gpg")
        stand_in.write_bytes(_STAND_IN.encode())
        stand_in.chmod(0o700)
        stand_in.with_suffix(".approved").write_bytes(commit)
        stand_in.with_suffix(".signature").write_bytes(signature)
        options = [*PLAIN_NAMES, "-c", "gpg.format=openpgp", "-c", f"gpg.program={stand_in}"]
        command = ["git", *options, "commit", "--gpg-sign", "--cleanup=whitespace", "--file=-"]
        done = subprocess.run(command, env=env, input=commit.partition(b"\n\n")[2])
        made = stand_in.with_suffix(".made")
        if done.returncode and made.exists() and made.read_bytes() != commit:
            sys.exit(_what_changed(commit, made.read_bytes()))
    sys.exit(done.returncode)


def _what_changed(approved: bytes, made: bytes) -> str:
    header, _, message = made.partition(b"\n\n")
    advice = "Its files or parents changed, perhaps by a hook. See git_status, and call again."
    if approved.startswith(header + b"\n\n"):
        advice = f"A hook changed the message. Call again with:\n{message.decode(errors='replace')}"
    elif b"\nmergetag " in header:
        advice = "It merges a signed tag. Ask the user to commit it in their own terminal."
    return f"Nothing was committed: only the very commit that the user approved is signed. {advice}"
