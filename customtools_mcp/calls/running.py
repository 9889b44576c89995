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
        grace = self.plan.tool.grace_ms / 1000
        with ExitStack() as leftovers:
            child = process.child_for(self._command(leftovers), grace=grace, has_company=has_company)
            is_whole = False
            try:
                async with child:
                    capture = self._read(child)
                    self.call.enter(Phase.RUNNING)
                    if started:
                        started.set()
                    is_whole = await self._supervise(child, capture, waiter, has_timeout=has_timeout)
            finally:
                if self.capture:
                    self.capture.close(interrupted=not is_whole or (child.returncode or 0) < 0)
                    self._judge(child.returncode, self.capture)

    def _read(self, child: Child) -> Capture:
        """The capture is made while the program loads, where it costs the call nothing."""
        plan = self.plan
        capture = Capture(plan.tool, self._clearance.secrets, background=plan.background, on_limit=self._overflowed)
        child.read_into(capture.stdout.write, capture.stderr.write)
        self.capture = capture
        return capture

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
            command = Command(
                argv, plan.cwd, env, plan.stdin, invocation.quoting, yields=plan.background, umask=self._host.umask
            )
            return leftovers.enter_context(self._sandbox.confining(command, fence)) if fence else command
        except OSError as error:
            message = f"the call's private folder could not be written: {error}"
            raise Failure(Code.SPAWN_FAILED, message, "Check the temp folder's free space and permissions.") from None

    def _overflowed(self, what: str) -> None:
        self.call.stop(Failure(Code.OUTPUT_LIMIT, f"{self.call.name} was stopped: its {what}"))

    async def _supervise(self, child: Child, capture: Capture, waiter: Waiter | None, *, has_timeout: bool) -> bool:
        """True if the program ended by itself. Otherwise the call has the reason why it is being stopped."""
        call, tool = self.call, self.plan.tool
        try:
            with call.stoppable(tool.timeout_ms / 1000 if has_timeout else math.inf):
                if waiter:
                    await waiter.wait(child.exited.wait, capture.latest_line)
                else:
                    await child.exited.wait()
            # A server that was suspended wakes to the deadline before it hears of the exit.
            if call.failure is None and child.has_exited():
                await self._settle(child)
                return call.failure is None
        except anyio.get_cancelled_exc_class():
            call.cancel()
            raise
        hint = "Ask for less work, or call it with run_in_background." if tool.background is True else None
        call.stop(Failure(Code.TIMED_OUT, f"{call.name} was stopped after {tool.timeout_ms} ms", hint))
        return False

    async def _settle(self, child: Child) -> None:
        """Deal with what the program left running. Nothing may outlive its fence."""
        tool = self.plan.tool
        may_keep = tool.keep_children and self._clearance.fence is None
        if child.left_nothing() or (may_keep and child.returncode in tool.success_codes):
            child.spare()
            return
        with self.call.stoppable():
            if await child.settle():
                self.notices.append(f"[processes that it left running were stopped after {tool.grace_ms} ms]")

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
