"""One call, from its arrival to its end. A job is a call that nobody is waiting for."""

import asyncio
import math
import os
import signal
import time
from collections.abc import Mapping
from contextlib import ExitStack

import anyio

from customtools_mcp import process
from customtools_mcp.calls.caller import Waiter
from customtools_mcp.definitions.documents import Definition
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.environment import spelled
from customtools_mcp.plans.plan import Plan
from customtools_mcp.process.child import Child, Command
from customtools_mcp.process.scratch import scratch_folder
from customtools_mcp.results.capture import Capture
from customtools_mcp.results.wording import Outcome
from customtools_mcp.sandbox.backend import BACKEND, Sandbox
from customtools_mcp.sandbox.fence import Fence


class Call:
    # Known once it is admitted.
    plan: Plan
    # Known once it has started.
    capture: Capture
    _child: Child

    def __init__(self, definition: Definition, arguments: Mapping[str, object]) -> None:
        self.definition = definition
        self.name = definition.tool.name
        self.arguments = arguments
        self.outcome = Outcome(os.urandom(10).hex())
        self.fence: Fence | None = None
        self.credentials: Mapping[str, str] = {}
        self.is_job = False
        self.granted = asyncio.Event()  # Its turn has come.
        self.ended = asyncio.Event()
        self._began = time.monotonic()
        self._scope: anyio.CancelScope | None = None
        self._leftovers = ExitStack()

    @property
    def elapsed_ms(self) -> int:
        return self.outcome.duration_ms if self.ended.is_set() else round((time.monotonic() - self._began) * 1000)

    def stop(self, reason: Failure) -> None:
        """End it, wherever it is. The first reason stands."""
        if self.outcome.failure is None and not self.ended.is_set():
            self.outcome.failure = reason
            if self._scope:
                self._scope.cancel()

    def cancel(self) -> None:
        self.stop(Failure(Code.ABORTED, f"{self.name} was cancelled"))

    def is_unguarded(self) -> bool:
        """Whether it has started, and could now write what its sandbox had frozen."""
        return bool(self.outcome.capture and self.fence and self.fence.has_slipped())

    def stoppable(self, seconds: float = math.inf) -> anyio.CancelScope:
        """A scope that `stop` cancels."""
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + seconds if seconds < math.inf else seconds)
        if self.outcome.failure:
            self._scope.cancel()
        return self._scope

    async def start(self, sandbox: Sandbox, *, has_company: bool) -> None:
        plan = self.plan
        try:
            command = self._command()
            if self.fence:
                command = sandbox.confine(command, self.fence, self._leftovers.enter_context(scratch_folder()))
        except OSError as error:
            message = f"the call's private folder could not be written: {error}"
            raise Failure(Code.SPAWN_FAILED, message, "Check the temp folder's free space and permissions.") from None
        self._child = await process.spawn(command, has_company=has_company)
        self.capture = Capture(plan.tool, self.outcome.secrets, background=plan.background, on_limit=self._overflowed)
        self._child.attend(self.capture.stdout.write, self.capture.stderr.write)
        self.outcome.capture = self.capture

    def _command(self) -> Command:
        plan, invocation = self.plan, self.plan.invocation
        argv, env = invocation.argv, plan.env
        if self.credentials:
            env = {**env, **{spelled(each.env): self.credentials[each.ref] for each in plan.tool.credentials}}
        if invocation.batch:
            file = os.path.join(self._leftovers.enter_context(scratch_folder(invocation.batch.folder)), "command.cmd")
            with open(file, "xb") as batch:
                batch.write(invocation.batch.content)
            argv = (*argv[:-1], file)
        return Command(argv, plan.cwd, env, plan.stdin, invocation.quoting, yields=plan.background)

    def _overflowed(self, what: str) -> None:
        self.stop(Failure(Code.OUTPUT_LIMIT, f"{self.name} was stopped: its {what}"))

    async def supervise(self, waiter: Waiter | None, *, has_timeout: bool) -> None:
        """See the program to its end. If that is cut short, even by cancellation, its whole tree is stopped first."""
        tool, child, outcome = self.plan.tool, self._child, self.outcome
        grace, is_settled = tool.grace_ms / 1000, False
        try:
            with self.stoppable(tool.timeout_ms / 1000 if has_timeout else math.inf) as scope:
                await (waiter.wait(child.exited.wait, self.capture.latest_line) if waiter else child.exited.wait())
                scope.deadline = math.inf  # It ended in time, and what follows is bounded by the grace.
                if not (tool.keep_children and child.returncode in tool.success_codes) and await child.settle(grace):
                    outcome.notices.append(f"[processes that it left running were stopped after {tool.grace_ms} ms]")
                is_settled = True
            if not is_settled:
                hint = "Ask for less work, or call it with run_in_background." if tool.background is True else None
                self.stop(Failure(Code.TIMED_OUT, f"{self.name} was stopped after {tool.timeout_ms} ms", hint))
        finally:
            if not is_settled:
                self.cancel()
                await child.stop(0 if self.is_unguarded() else grace)
            await child.release()
            self.capture.close(interrupted=not is_settled or (child.returncode or 0) < 0)
            self._judge(child.returncode)

    def _judge(self, returncode: int | None) -> None:
        outcome = self.outcome
        if returncode is not None and returncode < 0:
            outcome.signal = next((each.name for each in signal.Signals if each == -returncode), str(-returncode))
            self.stop(Failure(Code.PROCESS_SIGNALED, f"{self.name} was killed by signal {outcome.signal}"))
        elif returncode is not None:
            outcome.exit_code = returncode
            if returncode not in self.plan.tool.success_codes:
                self.stop(Failure(Code.PROCESS_EXIT, f"{self.name} exited with code {returncode}"))
        if self.fence and self.plan.policy:
            streams = [self.capture.stderr, *([self.capture.stdout] if outcome.failure else [])]
            if any(denial in stream.store.tail(8192) for stream in streams for denial in BACKEND.DENIALS):
                outcome.notices.append(f"[sandbox: file access denied under {self.plan.policy.mode} mode]")

    def end(self) -> None:
        self._leftovers.close()
        self.outcome.duration_ms = self.elapsed_ms
        self.ended.set()

    def forget_input(self) -> None:
        """A finished call may be kept for its output. Its input can be megabytes."""
        self.arguments = {}
        vars(self).pop("plan", None)
        vars(self).pop("_child", None)
