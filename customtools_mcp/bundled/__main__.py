"""Started by path, as `python -I -S __main__.py PROGRAM ARGUMENTS`, so that nothing in the project can be imported."""

import importlib
import os
import sys

sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))

# Or Windows would look for git in the project before it looks on PATH.
os.environ["NoDefaultCurrentDirectoryInExePath"] = "1"  # noqa: SIM112

program = importlib.import_module(f"customtools_mcp.bundled.{sys.argv[1].replace('-', '_')}")
try:
    program.main(*sys.argv[2:])
except OSError as error:
    sys.exit(f"{error.filename}: {error.strerror}" if error.filename else str(error))
