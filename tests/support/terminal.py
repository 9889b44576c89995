"""The command line on a pseudo-terminal, as a person has it."""

import os
import subprocess

from tests.support.project import COMMAND


def answer_at_terminal(project, *arguments, answer, command=COMMAND):
    import pty

    person, program = pty.openpty()
    try:
        os.write(person, f"{answer}\n".encode())
        return subprocess.run(
            [*command, *map(str, arguments)],
            stdin=program,
            capture_output=True,
            encoding="utf-8",
            cwd=project.workspace,
            env=project.environment(),
        )
    finally:
        os.close(person)
        os.close(program)
