"""Started by path, with `-I -S`, so that nothing of the project's can be imported."""

import os
import sys

# ruff: noqa: E402
assert sys.platform == "linux"

sys.path.append(os.path.normpath(os.path.join(__file__, *[os.pardir] * 5)))

from customtools_mcp.sandbox.linux.gate.supervisor import main

sys.path.pop()
main(*map(int, sys.argv[1:]))
