"""Secrets that a command prints, such as `gh auth token`."""

import os
import time
from collections import defaultdict

import anyio

from customtools_mcp.calls.outside import Outside
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.plan import CredentialCommand
from customtools_mcp.state.host import Host

_KEPT_SECONDS = 300


class SecretCommands:
    """One connection's answers. A failure isn't kept, so a new login counts at once."""

    def __init__(self) -> None:
        self._answers: dict[CredentialCommand, tuple[float, str]] = {}
        # Calls that come together must not each have the person unlock a password manager.
        self._asking: defaultdict[CredentialCommand, anyio.Lock] = defaultdict(anyio.Lock)

    async def answer(self, name: str, command: CredentialCommand, host: Host, seconds: float) -> str:
        async with self._asking[command]:
            given_at, answer = self._answers.get(command, (0, ""))
            # By the wall clock, which goes on while the machine sleeps.
            if answer and 0 <= time.time() - given_at < _KEPT_SECONDS:
                return answer
            try:
                answer = await _printed_by(command, host, seconds)
            except Failure as failure:
                message = f"{name} could not be had from its command: {failure.message}"
                hint = "Ask the user to run that command in their own terminal, and see what it says."
                raise Failure(Code.CREDENTIAL_UNAVAILABLE, message, hint) from None
            self._answers[command] = time.time(), answer
            return answer


async def _printed_by(command: CredentialCommand, host: Host, seconds: float) -> str:
    """A failure quotes neither stream, since either may hold a secret that nothing knows to hide."""
    outside = Outside(host._replace(environ={**host.environ, "PATH": command.path}))
    finished = await outside.run(command.argv, seconds=seconds)
    answer = os.fsdecode(finished.stdout).removeprefix("\ufeff").rstrip("\r\n")
    if finished.exit_code:
        problem = f"exited with code {finished.exit_code}"
    elif not answer.strip():
        problem = "printed nothing"
    elif "\0" in answer:
        problem = "printed a NUL, which no variable can hold"
    else:
        return answer
    raise Failure(Code.CREDENTIAL_UNAVAILABLE, f"`{command.argv[0]}` {problem}")
