"""From a clearance to a program that has run: starting it, watching it, and judging how it ended."""

import math
import os
import signal
from contextlib import ExitStack

import anyio

from customtools_mcp import process
from customtools_mcp.calls.call import Call, Phase
from customtools_mcp.calls.caller import Waiter
from customtools_mcp.calls.clearance import Clearance
from customtools_mcp.failures import Code, Failure
from customtools_mcp.plans.environment import spelled
from customtools_mcp.process.child import Child, Command
from customtools_mcp.process.scratch import scratch_folder
from customtools_mcp.results.capture import Capture
from customtools_mcp.results.outcome import Outcome
from customtools_mcp.sandbox.backend import Sandbox
from customtools_mcp.state.host import Host


class Run:
    def __init__(self, call: Call, clearance: Clearance, sandbox: Sandbox, host: Host) -> None:
        self.call = call
        self.plan = clearance.plan
        self.capture: Capture | None = None  # Once its program has started.
        self.notices = list(clearance.notices)
        self._clearance = clearance
        self._sandbox = sandbox
        self._host = host
        self._exit_code: int | None = None
        self._signal: str | None = None

    def outcome(self) -> Outcome:
        """How it ended, or stands."""
        call, secrets = self.call, self._clearance.secrets
        return Outcome(
            call.id, call.failure, self.capture, self._exit_code, self._signal, call.elapsed_ms, self.notices, secrets
        )

    async def to_end(
        self, waiter: Waiter | None, *, has_timeout: bool, has_company: bool, started: anyio.Event | None = None
    ) -> None:
        """Start the program and see it to its end. Raises Failure if it can't be started."""
        with ExitStack() as leftovers:
            child = await process.spawn(self._command(leftovers), has_company=has_company)
            plan = self.plan
            capture = Capture(plan.tool, self._clearance.secrets, background=plan.background, on_limit=self._overflowed)
            child.attend(capture.stdout.write, capture.stderr.write)
            self.capture = capture
            self.call.enter(Phase.RUNNING)
            if started:
                started.set()
            await self._supervise(child, capture, waiter, has_timeout=has_timeout)

    def _command(self, leftovers: ExitStack) -> Command:
        plan, invocation = self.plan, self.plan.invocation
        credentials, fence = self._clearance.credentials, self._clearance.fence
        argv, env = invocation.argv, plan.env
        if credentials:
            env = {**env, **{spelled(each.env): credentials[each.ref] for each in plan.tool.credentials}}
        try:
            if invocation.batch:
                file = os.path.join(leftovers.enter_context(scratch_folder(invocation.batch.folder)), "command.cmd")
                with open(file, "xb") as batch:
                    batch.write(invocation.batch.content)
                argv = (*argv[:-1], file)
            command = Command(argv, plan.cwd, env, plan.stdin, invocation.quoting, yields=plan.background)
            return leftovers.enter_context(self._sandbox.confining(command, fence)) if fence else command
        except OSError as error:
            message = f"the call's private folder could not be written: {error}"
            raise Failure(Code.SPAWN_FAILED, message, "Check the temp folder's free space and permissions.") from None

    def _overflowed(self, what: str) -> None:
        self.call.stop(Failure(Code.OUTPUT_LIMIT, f"{self.call.name} was stopped: its {what}"))

    async def _supervise(self, child: Child, capture: Capture, waiter: Waiter | None, *, has_timeout: bool) -> None:
        """If this is cut short, even by cancellation, the whole tree is stopped first."""
        call, tool = self.call, self.plan.tool
        grace, is_settled = tool.grace_ms / 1000, False
        try:
            with call.stoppable(tool.timeout_ms / 1000 if has_timeout else math.inf) as scope:
                await (waiter.wait(child.exited.wait, capture.latest_line) if waiter else child.exited.wait())
                scope.deadline = math.inf  # It ended in time, and what follows is bounded by the grace.
                if not (tool.keep_children and child.returncode in tool.success_codes) and await child.settle(grace):
                    self.notices.append(f"[processes that it left running were stopped after {tool.grace_ms} ms]")
                is_settled = True
            if not is_settled:
                hint = "Ask for less work, or call it with run_in_background." if tool.background is True else None
                call.stop(Failure(Code.TIMED_OUT, f"{call.name} was stopped after {tool.timeout_ms} ms", hint))
        finally:
            if not is_settled:
                call.cancel()
                await child.stop(grace)
            await child.release()
            capture.close(interrupted=not is_settled or (child.returncode or 0) < 0)
            self._judge(child.returncode, capture)

    def _judge(self, returncode: int | None, capture: Capture) -> None:
        call = self.call
        if returncode is not None and returncode < 0:
            self._signal = next((each.name for each in signal.Signals if each == -returncode), str(-returncode))
            call.stop(Failure(Code.PROCESS_SIGNALED, f"{call.name} was killed by signal {self._signal}"))
        elif returncode is not None:
            self._exit_code = returncode
            if returncode not in self.plan.tool.success_codes:
                call.stop(Failure(Code.PROCESS_EXIT, f"{call.name} exited with code {returncode}"))
        if self._clearance.fence and self.plan.policy:
            streams = [capture.stderr, capture.stdout] if call.failure else [capture.stderr]
            ends = [stream.store.tail(8192) for stream in streams]
            self.notices += self._sandbox.notices(self.plan.policy, ends, has_failed=call.failure is not None)
