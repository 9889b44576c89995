"""Started by path, as `python -I -S __main__.py PROGRAM ARGUMENTS`, so that nothing in the project can be imported."""

import os
import sys

sys.path.append(os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__)))))

if sys.argv[1] == "files":
    from customtools_mcp.bundled.files import main
elif sys.argv[1] == "git-switch":
    from customtools_mcp.bundled.git_switch import main
else:
    from customtools_mcp.bundled.tasks import main

try:
    main(*sys.argv[2:])
except OSError as error:
    sys.exit(f"{error.filename}: {error.strerror}" if error.filename else str(error))
