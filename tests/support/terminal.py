"""The command line on a pseudo-terminal, as a person has it."""

import os


def answer_at_terminal(project, *arguments, answer):
    import pty

    person, program = pty.openpty()
    try:
        os.write(person, f"{answer}\n".encode())
        return project.run(*arguments, stdin=program)
    finally:
        os.close(person)
        os.close(program)
