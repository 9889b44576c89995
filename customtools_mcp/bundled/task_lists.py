"""The program behind `make_targets` and `npm_scripts`."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from customtools_mcp.projects import makefile, package_json

_RULE = re.compile(r"(?m)^(?<!# Not a target:\n)(\w[^\s:=%]*):(?!=)")


def main(action: str, *arguments: str) -> None:
    if action == "make":
        list_targets(*arguments)
    else:
        list_scripts(*arguments)


def list_targets(make: str) -> None:
    """make itself gives the names, since a Makefile may compute them."""
    # The goal "." always exists and builds nothing. Exit code 1 only says that it is out of date.
    command = [make, "--print-data-base", "--question", "--no-builtin-rules", "."]
    done = subprocess.run(command, stdout=subprocess.PIPE, env={**os.environ, "LC_ALL": "C"})
    if done.returncode > 1:
        sys.exit(done.returncode)
    database = done.stdout.decode(errors="replace").replace("\r\n", "\n")
    names = set(_RULE.findall(database.partition("\n# Files\n")[2]))
    file = makefile.found_in(Path.cwd())
    if file is None:
        sys.exit("There is no Makefile here.")
    targets = makefile.read(file).targets
    for name in sorted(names):
        comment = targets[name].comment if name in targets else ""
        print(f"{name}: {comment}" if comment else name)


def list_scripts(folder: str = ".") -> None:
    try:
        scripts = package_json.read(Path(folder, "package.json")).scripts
    except ValueError as error:
        sys.exit(str(error))
    print(json.dumps(scripts, indent=0, ensure_ascii=False))
