"""Running one of the person's own programs outside the sandbox: a signer, or a secret's command."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import anyio

from customtools_mcp import process
from customtools_mcp.failures import Code, Failure
from customtools_mcp.paths import is_inside, steps_to
from customtools_mcp.policy.programs import first_found, search_path
from customtools_mcp.process.child import LAST_OUTPUT_SECONDS, Command
from customtools_mcp.sandbox.fence import Fence
from customtools_mcp.state.host import Host

UNLOCK_SECONDS = 60  # A keyring, an agent or a password manager may be asking the user.
_MOST_BYTES = 65_536


class Finished(NamedTuple):
    exit_code: int
    stdout: bytes
    stderr: bytes


class Outside(NamedTuple):
    """A program gets the variables of this host, and none that a call sets."""

    host: Host
    exposed: tuple[str, ...] = ()  # Real folders that no program may come from.

    async def run(self, argv: Sequence[str], stdin: bytes | None = None, seconds: float = UNLOCK_SECONDS) -> Finished:
        """Raise Failure if it can't start, takes too long or prints too much."""
        command = self._command(argv, stdin)
        stdout, stderr = bytearray(), bytearray()
        async with process.child_for(command, grace=LAST_OUTPUT_SECONDS, has_company=True) as child:
            with anyio.move_on_after(seconds) as waiting:
                child.read_into(partial(_keep, stdout, waiting), partial(_keep, stderr, waiting))
                await child.exited.wait()
                await child.settle()  # An agent that it started as a daemon lives on.
        if max(len(stdout), len(stderr)) > _MOST_BYTES:
            raise Failure(Code.OUTPUT_LIMIT, f"`{argv[0]}` printed more than {_MOST_BYTES} bytes")
        if waiting.cancelled_caught or child.returncode is None:
            raise Failure(Code.TIMED_OUT, f"`{argv[0]}` gave no answer in {seconds:g} seconds")
        return Finished(child.returncode, bytes(stdout), bytes(stderr))

    def _command(self, argv: Sequence[str], stdin: bytes | None) -> Command:
        env = dict(self.host.environ)
        env["PATH"] = trusted_path(env, self.exposed)
        program = argv[0]
        if not os.path.dirname(program):
            program = first_found((program,), env)
        if not os.path.isabs(program) or is_exposed(program, self.exposed):
            message = f"{program} lies where the agent can write, so it can't run unconfined"
            raise Failure(Code.SPAWN_FAILED, message)
        # Many programs read settings or code from their folder, and the root is no project's.
        root = os.path.abspath(os.sep)
        return Command([program, *argv[1:]], root, env, stdin, umask=self.host.umask)


def exposed_by(fence: Fence) -> tuple[str, ...]:
    return (*fence.policy.exposed, fence.policy.workspace)


def is_exposed(path: str, exposed: Sequence[str]) -> bool:
    return any(is_inside(step, exposed) for step in steps_to(path))


def trusted_path(env: Mapping[str, str], exposed: Sequence[str]) -> str:
    """Return PATH without the folders in which the model could plant a program."""
    folders = [folder for folder in search_path(env) if not is_exposed(folder, exposed)]
    return os.pathsep.join(folders) or os.defpath


def _keep(kept: bytearray, waiting: anyio.CancelScope, data: bytes) -> None:
    if len(kept) <= _MOST_BYTES:
        kept += data
    if len(kept) > _MOST_BYTES:
        waiting.cancel()
