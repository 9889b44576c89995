"""A program whose grandchild has lost its parent, its console and its process group, and says when it is ready."""

import sys

_SOURCE = """\
import os, subprocess, sys, time
file, *generations = sys.argv[1:]
if len(generations) < 2:
    flags = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
    subprocess.Popen([sys.executable, "-IS", *sys.argv, "next"], creationflags=flags)
else:
    with open(file, "w") as ready:
        ready.write(str(os.getpid()))
if len(generations) != 1:
    time.sleep(600)
"""


def family_command(folder, pid_file, python=sys.executable):
    """As a line for cmd.exe."""
    script = folder / "family.py"
    script.write_text(_SOURCE)
    return f'"{python}" -IS "{script}" "{pid_file}"'
