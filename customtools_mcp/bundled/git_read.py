"""Runs git for a tool that only reads, in a repository whose config may name programs."""

import os
import subprocess
import sys

from customtools_mcp.bundled.git import filters_among, own_programs, read, switch_off


def main(*arguments: str) -> None:
    read("rev-parse", "--git-dir")  # Outside a repository, this is the clearest error.
    programs = own_programs()
    command = ["git", *switch_off(programs), *arguments]
    done = subprocess.run(command, env={**os.environ, "BLANK": ""})
    filters = filters_among(programs)
    if filters and not {"status", "diff"}.isdisjoint(arguments):
        note = "A file that goes through one may show as changed when it isn't."
        print(f"The repository's own filters were not run: {filters}. {note}", file=sys.stderr)
    sys.exit(done.returncode)
